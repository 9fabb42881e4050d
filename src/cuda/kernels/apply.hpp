#pragma once

#include "cuda/kernels/lane.hpp"
#include "math/formulas.hpp"

// Every elementwise op on single values of compute types: `apply<op::exp>(z)`.

namespace argand::math::careful {
// Most ops need no careful form, but their struct below must be able to name it.
#define ARGAND_ROW(name) \
  template <class Never> \
  void name() = delete;
ARGAND_OP_NAMES(ARGAND_ROW)
#undef ARGAND_ROW
}  // namespace argand::math::careful

namespace argand::gpu {

namespace op {
#define ARGAND_ROW(name)                                                               \
  struct name {                                                                        \
    ARGAND_INLINE static auto fast(auto... x) { return math::name(x...); }             \
    ARGAND_INLINE static auto careful(auto... x) { return math::careful::name(x...); } \
  };
ARGAND_OP_NAMES(ARGAND_ROW)
#undef ARGAND_ROW
}  // namespace op

template <class T>
ARGAND_INLINE auto to_lane(T x) {
  if constexpr (ComplexNumber<T>) {
    return math::Complex<Lane<decltype(x.re)>>{x.re, x.im};
  } else if constexpr (Floating<T>) {
    return Lane<T>(x);
  } else {
    return x;
  }
}

template <class T>
ARGAND_INLINE auto from_lane(T x) {
  if constexpr (ComplexNumber<T>) {
    return Complex<decltype(x.re.value)>{x.re.value, x.im.value};
  } else if constexpr (requires { x.value; }) {
    return x.value;
  } else {
    return x;
  }
}

template <class T>
ARGAND_INLINE auto to_double(T x) {
  if constexpr (ComplexNumber<T>) {
    return math::careful::Number{x.re, x.im};
  } else {
    return static_cast<double>(x);
  }
}

/// Out of line, so that what is rare costs the usual path neither code nor registers.
template <class Op, class Result, class... T>
ARGAND_OUTLINE Result apply_carefully(T... x) {
  const auto exact = Op::careful(to_double(x)...);
  if constexpr (ComplexNumber<Result>) {
    using Part = decltype(Result::re);
    return {static_cast<Part>(exact.re), static_cast<Part>(exact.im)};
  } else {
    return static_cast<Result>(exact);
  }
}

template <class Op, class... T>
ARGAND_INLINE auto apply(T... x) {
  const auto outcome = Op::fast(to_lane(x)...);
  if constexpr (requires { outcome.usual; }) {
    auto value = from_lane(outcome.value);
    if (!all(outcome.usual)) [[unlikely]]
      value = apply_carefully<Op, decltype(value)>(x...);
    return value;
  } else {
    return from_lane(outcome);
  }
}

}  // namespace argand::gpu
