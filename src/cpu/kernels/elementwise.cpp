// The kernels for bool and the integers, and the way to all the others.

#include "cpu/kernels/elementwise.hpp"

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#ifdef __clang__
#pragma clang diagnostic ignored \
    "-Wpass-failed"  // Powers and 64-bit division cannot be vectorised.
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

/// Whether an op on signed integers gives other bits than on unsigned ones.
constexpr bool heeds_sign(Op op) {
  return op == Op::abs || op == Op::sign || op == Op::pow || op == Op::floor_divide ||
         op == Op::remainder || op == Op::maximum || op == Op::minimum || op == Op::less ||
         op == Op::less_equal || op == Op::greater || op == Op::greater_equal ||
         op == Op::bitwise_right_shift;
}

template <class T>
struct IntegerKernels {
  static constexpr DType dtype = dtype_of<T>;

  template <Op op>
  static TileKernel find(RealOperand real_operand) {
    constexpr int arity = engine::info(op).arity;
    if constexpr (std::is_signed_v<T> && !heeds_sign(op)) {
      return IntegerKernels<std::make_unsigned_t<T>>::template find<op>(real_operand);
    } else if constexpr (arity == 1) {
      return scalar_kernel<op, T>;
    } else if constexpr (arity == 2) {
      return scalar_kernel<op, T, T>;
    } else {
      return scalar_kernel<op, bool, T, T>;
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
