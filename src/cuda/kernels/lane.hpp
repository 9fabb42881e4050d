#pragma once

#include "cuda/kernels/types.hpp"
#include "math/libm.hpp"

// The GPU's lane for the formulas in src/math: one number.

namespace argand::gpu {

#define ARGAND_LANE_OPERATOR(Result, Operand, symbol)                 \
  ARGAND_INLINE friend Result operator symbol(Operand a, Operand b) { \
    return Result(a.value symbol b.value);                            \
  }

struct LaneMask {
  ARGAND_INLINE LaneMask(bool is_set) : value(is_set) {}

  ARGAND_LANE_OPERATOR(LaneMask, LaneMask, &)
  ARGAND_LANE_OPERATOR(LaneMask, LaneMask, |)
  ARGAND_LANE_OPERATOR(LaneMask, LaneMask, ^)
  ARGAND_INLINE friend LaneMask operator!(LaneMask m) { return !m.value; }
  ARGAND_INLINE friend bool any(LaneMask m) { return m.value; }
  ARGAND_INLINE friend bool all(LaneMask m) { return m.value; }

  bool value;
};

template <class Word>
struct LaneBits {
  ARGAND_INLINE LaneBits(uint64 bits) : value(static_cast<Word>(bits)) {}

  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, +)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, -)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, &)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, |)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, ^)
  ARGAND_INLINE friend LaneBits operator<<(LaneBits a, int n) { return a.value << n; }
  ARGAND_INLINE friend LaneBits operator>>(LaneBits a, int n) { return a.value >> n; }

  Word value;
};

/// The C function of that name for the lane's precision.
#define ARGAND_LANE_FUNCTION(name, ...)             \
  if constexpr (sizeof(T) == 4) {                   \
    return Lane(ARGAND_LIBM(name##f)(__VA_ARGS__)); \
  } else {                                          \
    return Lane(ARGAND_LIBM(name)(__VA_ARGS__));    \
  }

template <class T>
struct Lane {
  using Scalar = T;
  using Word = Choose<sizeof(T) == 4, uint32, uint64>;
  using Mask = LaneMask;
  using Bits = LaneBits<Word>;

  static constexpr bool has_fma = true;

  /// A template, so that a float is never widened on its way in.
  template <class Number>
    requires Floating<Number> || requires(Number n) { n % n; }
  ARGAND_INLINE Lane(Number number) : value(static_cast<T>(number)) {}

  ARGAND_LANE_OPERATOR(Lane, Lane, +)
  ARGAND_LANE_OPERATOR(Lane, Lane, -)
  ARGAND_LANE_OPERATOR(Lane, Lane, *)
  ARGAND_LANE_OPERATOR(Lane, Lane, /)
  ARGAND_LANE_OPERATOR(Mask, Lane, ==)
  ARGAND_LANE_OPERATOR(Mask, Lane, !=)
  ARGAND_LANE_OPERATOR(Mask, Lane, <)
  ARGAND_LANE_OPERATOR(Mask, Lane, <=)
  ARGAND_LANE_OPERATOR(Mask, Lane, >)
  ARGAND_LANE_OPERATOR(Mask, Lane, >=)
  ARGAND_INLINE friend Lane operator-(Lane x) { return -x.value; }

  ARGAND_INLINE friend Lane select(Mask mask, Lane a, Lane b) {
    return mask.value ? a.value : b.value;
  }
  ARGAND_INLINE friend Lane select_by_sign(Lane sign, Lane a, Lane b) {
    return select(sign_set(sign), a, b);
  }
  ARGAND_INLINE friend Lane lesser(Lane a, Lane b) { return select(a < b, a, b); }
  ARGAND_INLINE friend Lane greater_of(Lane a, Lane b) { return select(a > b, a, b); }

  // clang-format off
  ARGAND_INLINE friend Lane mul_add(Lane a, Lane b, Lane c) { ARGAND_LANE_FUNCTION(fma, a.value, b.value, c.value) }
  ARGAND_INLINE friend Lane square_root(Lane x) { ARGAND_LANE_FUNCTION(sqrt, x.value) }
  ARGAND_INLINE friend Lane round_down(Lane x) { ARGAND_LANE_FUNCTION(floor, x.value) }
  ARGAND_INLINE friend Lane round_up(Lane x) { ARGAND_LANE_FUNCTION(ceil, x.value) }
  ARGAND_INLINE friend Lane round_even(Lane x) { ARGAND_LANE_FUNCTION(rint, x.value) }  // clang-format on

  ARGAND_INLINE friend Bits to_bits(Lane x) {
    return bit_cast<Word>(x.value);
  }
  ARGAND_INLINE static Lane from_bits(Bits bits) { return bit_cast<T>(bits.value); }
  ARGAND_INLINE friend Mask sign_set(Lane x) {
    return bit_cast<Choose<sizeof(T) == 4, int32, int64>>(x.value) < 0;
  }

  T value;
};

#undef ARGAND_LANE_FUNCTION
#undef ARGAND_LANE_OPERATOR

}  // namespace argand::gpu
