#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu/kernels/elementwise.hpp"
#include "cpu/kernels/lane.hpp"
#include "cpu/kernels/lane_memory.hpp"

// The one loop behind every real and complex kernel.

namespace argand::cpu::ARGAND_TARGET {

ARGAND_INLINE bool has_bit(unsigned flags, std::size_t bit) { return (flags >> bit & 1) != 0; }

/// A block in which the fast path left some elements unusual.
struct Repair {
  const std::byte* in[engine::max_arity];
  std::byte* out;
  std::uint64_t unusual;
  unsigned interleaved;
};

template <class Value>
using ElementOf = typename Memory<Value>::Element;

/// Stores `fast`, with the unusual elements recomputed one at a time.
template <class Result, class... Operand>
[[gnu::noinline]] void store_repaired(const Result& fast, const Repair& block,
                                      ElementOf<Result> (*careful)(ElementOf<Operand>...)) {
  // The result may be an operand, so it is written last.
  alignas(64) std::byte repaired[Memory<Result>::bytes];
  const bool interleaved = (block.interleaved & result_bit) != 0;
  Memory<Result>::store(repaired, fast, interleaved);
  for (std::uint64_t rest = block.unusual; rest != 0; rest &= rest - 1) {
    const auto i = static_cast<std::size_t>(__builtin_ctzll(rest));
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      const auto value =
          careful(Memory<Operand>::get(block.in[I], i, has_bit(block.interleaved, I))...);
      Memory<Result>::set(repaired, i, value, interleaved);
    }(std::index_sequence_for<Operand...>{});
  }
  std::memcpy(block.out, repaired, sizeof repaired);
}

/// Whether an op treats real and imaginary parts alike, so that any one layout will do.
constexpr bool is_partwise(engine::Op op) {
  using engine::Op;
  return op == Op::add || op == Op::subtract || op == Op::negative || op == Op::positive ||
         op == Op::round;
}

template <engine::Op op, class R, class... Operand, std::size_t... I>
ARGAND_INLINE void run_lanes(const TileCall& call, std::index_sequence<I...> /*operands*/) {
  constexpr auto block = static_cast<std::int64_t>(R::size);
  static_assert(max_block % block == 0);
  unsigned interleaved = call.interleaved;
  if constexpr (is_partwise(op) && (std::is_same_v<Operand, math::Complex<R>> && ...)) {
    constexpr unsigned everything = (result_bit | ... | (1U << I));
    if ((interleaved & everything) == everything) interleaved = 0;
  }
  const std::byte* in[]{call.in[I]...};
  const std::size_t step[]{(has_bit(call.uniform, I) ? 0 : Memory<Operand>::bytes)...};
  std::byte* out = call.out;

  for (std::int64_t left = call.count; left > 0; left -= block) {
    auto result = Formula<op>::fast(Memory<Operand>::load(in[I], has_bit(interleaved, I))...);
    if constexpr (requires { result.usual; }) {
      using Result = decltype(result.value);
      if (all(result.usual)) [[likely]] {
        Memory<Result>::store(out, result.value, (interleaved & result_bit) != 0);
      } else {
        const std::uint64_t wanted = left < 64 ? (std::uint64_t{1} << left) - 1 : ~std::uint64_t{0};
        store_repaired<Result, Operand...>(
            Result(result.value), {{in[I]...}, out, to_bitset(!result.usual) & wanted, interleaved},
            Formula<op>::careful);
      }
      out += Memory<Result>::bytes;
    } else {
      Memory<decltype(result)>::store(out, result, (interleaved & result_bit) != 0);
      out += Memory<decltype(result)>::bytes;
    }
    ((in[I] += step[I]), ...);
  }
}

template <engine::Op op, class R, class... Operand>
[[gnu::flatten]] void lane_kernel(const TileCall& call) {
  run_lanes<op, R, Operand...>(call, std::index_sequence_for<Operand...>{});
}

/// The kernels of `D`, on `Value`s that are the lane `R` or complex numbers of it.
template <DType D, class R, class Value>
struct LaneKernels {
  static constexpr DType dtype = D;

  template <engine::Op op>
  static TileKernel find([[maybe_unused]] RealOperand real_operand) {
    constexpr engine::OpInfo row = engine::info(op);
    if constexpr (row.kinds.mixed && is_complex(D)) {
      if (real_operand == RealOperand::first) return lane_kernel<op, R, R, Value>;
      if (real_operand == RealOperand::second) return lane_kernel<op, R, Value, R>;
    }
    if constexpr (row.arity == 1) {
      return lane_kernel<op, R, Value>;
    } else if constexpr (row.arity == 2) {
      return lane_kernel<op, R, Value, Value>;
    } else {
      return lane_kernel<op, R, typename R::Mask, Value, Value>;
    }
  }
};

// Four vectors of live values hide the latency and still fit the registers.
template <class T>
using RealKernels = LaneKernels<dtype_of<T>, Lane<T, 0, 1, 2, 3>, Lane<T, 0, 1, 2, 3>>;
template <class T>
using ComplexKernels =
    LaneKernels<dtype_of<std::complex<T>>, Lane<T, 0, 1>, math::Complex<Lane<T, 0, 1>>>;

}  // namespace argand::cpu::ARGAND_TARGET
