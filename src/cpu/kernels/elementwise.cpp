// The kernels for bool and the integers, and the way to all the others.

#include "cpu/kernels/elementwise.hpp"

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cpu/kernels/lane_memory.hpp"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // Powers cannot be vectorised.
#endif

namespace argand::cpu::ARGAND_TARGET {
namespace {

using engine::Op;

/// A bool in memory may be any byte.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

/// Applies a scalar formula in blocks of a fixed size, which the compiler vectorises.
template <Op op, class... Operand, std::size_t... I>
ARGAND_INLINE void run_blocks(const TileCall& call, std::index_sequence<I...> /*operands*/) {
  using Result = Stored<decltype(Formula<op>::fast(Operand{}...))>;
  constexpr std::size_t block = 32;
  const std::byte* in[]{call.in[I]...};
  const std::size_t step[]{((call.uniform >> I & 1) != 0 ? 0 : block * sizeof(Operand))...};
  auto* out = reinterpret_cast<Result*>(call.out);
  for (const Result* const end = out + call.count; out < end; out += block) {
    // The result may be an operand, but is never shifted against one.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (std::size_t k = 0; k < block; ++k) {
      out[k] = Formula<op>::fast(
          static_cast<Operand>(reinterpret_cast<const Stored<Operand>*>(in[I])[k])...);
    }
    ((in[I] += step[I]), ...);
  }
}

template <Op op, class... Operand>
void scalar_kernel(const TileCall& call) {
  run_blocks<op, Operand...>(call, std::index_sequence_for<Operand...>{});
}

/// 64-bit integers have no vector division, but those under 2^51 divide exactly as doubles.
template <Op op, class T>
void long_division_kernel(const TileCall& call) {
  using R = Lane<double, 0, 1, 2, 3>;
  const R rounder = math::rounder<R>;
  const auto as_doubles = [&](const T* from) {
    const R bits = Memory<R>::load(reinterpret_cast<const std::byte*>(from), Layout::split);
    return R::from_bits(to_bits(bits) + to_bits(rounder)) - rounder;
  };
  const auto is_short = [](R x) {
    return (x < 0x1p51) & (x > (std::is_signed_v<T> ? -0x1p51 : -1));
  };
  for (std::int64_t at = 0; at < call.count; at += R::size) {
    const T* a = reinterpret_cast<const T*>(call.in[0]) + ((call.uniform & 1) != 0 ? 0 : at);
    const T* b = reinterpret_cast<const T*>(call.in[1]) + ((call.uniform & 2) != 0 ? 0 : at);
    std::byte* out = call.out + at * sizeof(T);
    const R x = as_doubles(a);
    const R y = as_doubles(b);
    if (all(is_short(x) & is_short(y) & (y != 0))) {
      const R result = Formula<op>::fast(x, y).value + rounder;
      Memory<R>::store(out, R::from_bits(to_bits(result) - to_bits(rounder)), Layout::split);
    } else {
      for (std::size_t i = 0; i < R::size; ++i)
        reinterpret_cast<T*>(out)[i] = Formula<op>::fast(a[i], b[i]);
    }
  }
}

/// Ops whose kernels for unsigned integers serve signed ones too. One left out only costs code.
constexpr bool ignores_sign(Op op) {
  using enum Op;
  for (const Op listed : {negative,
                          positive,
                          conj,
                          abs2,
                          square,
                          floor,
                          ceil,
                          trunc,
                          round,
                          isnan,
                          isinf,
                          isfinite,
                          bitwise_invert,
                          add,
                          subtract,
                          multiply,
                          multiply_conj,
                          equal,
                          not_equal,
                          bitwise_and,
                          bitwise_or,
                          bitwise_xor,
                          bitwise_left_shift,
                          where}) {
    if (op == listed) return true;
  }
  return false;
}

template <class T>
struct IntegerKernels {
  static constexpr DType dtype = dtype_of<T>;

  template <Op op>
  static TileKernel find(RealOperand real_operand) {
    constexpr int arity = engine::info(op).arity;
    if constexpr (std::is_signed_v<T> && ignores_sign(op)) {
      return IntegerKernels<std::make_unsigned_t<T>>::template find<op>(real_operand);
    } else if constexpr (sizeof(T) == 8 &&
                         (op == Op::floor_divide || op == Op::remainder || op == Op::fmod)) {
      return long_division_kernel<op, T>;
    } else if constexpr (arity == 1) {
      return scalar_kernel<op, T>;
    } else if constexpr (arity == 2) {
      return scalar_kernel<op, T, T>;
    } else {
      return scalar_kernel<op, std::conditional_t<op == Op::where, bool, T>, T, T>;
    }
  }
};

}  // namespace

TileKernel find_op_kernel(Op op, DType dtype, RealOperand real_operand) {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) -> TileKernel {
    if constexpr (std::is_integral_v<T>) return find_among<IntegerKernels<T>>(op, real_operand);
    if constexpr (std::is_same_v<T, float>) return find_float32_kernel(op);
    if constexpr (std::is_same_v<T, double>) return find_float64_kernel(op);
    if constexpr (std::is_same_v<T, complex64>) return find_complex64_kernel(op, real_operand);
    if constexpr (std::is_same_v<T, complex128>) return find_complex128_kernel(op, real_operand);
    return nullptr;
  });
}

}  // namespace argand::cpu::ARGAND_TARGET
