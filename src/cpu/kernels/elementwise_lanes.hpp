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

template <class Value>
inline constexpr bool is_complex_lane = requires(Value z) { z.im; };

template <class Value>
struct Unguarded : std::type_identity<Value> {};
template <class Value, class R>
struct Unguarded<math::Guarded<Value, R>> : std::type_identity<Value> {};

/// Where a block's operands and result are, and how they are laid out.
struct Block {
  const std::byte* in[engine::max_arity];
  std::byte* out;
  Layout in_layout[engine::max_arity];
  Layout out_layout;
};

template <class Value>
using ElementOf = typename Memory<Value>::Element;

/// Stores `fast`, with the elements in the bitset `unusual` recomputed one at a time.
template <class Result, class... Operand>
[[gnu::noinline]] void store_repaired(const Result& fast, const Block& block, std::uint64_t unusual,
                                      ElementOf<Result> (*careful)(ElementOf<Operand>...)) {
  // The result may be an operand, so it is written last.
  alignas(64) std::byte repaired[Memory<Result>::bytes];
  Memory<Result>::store(repaired, fast, block.out_layout);
  for (; unusual != 0; unusual &= unusual - 1) {
    const auto i = static_cast<std::size_t>(__builtin_ctzll(unusual));
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      const auto value = careful(Memory<Operand>::get(block.in[I], i, block.in_layout[I])...);
      Memory<Result>::set(repaired, i, value, block.out_layout);
    }(std::index_sequence_for<Operand...>{});
  }
  std::memcpy(block.out, repaired, sizeof repaired);
}

/// Whether an op treats real and imaginary parts alike, so that any one layout can pass for split.
constexpr bool is_partwise(engine::Op op) {
  using engine::Op;
  return op == Op::add || op == Op::subtract || op == Op::negative || op == Op::positive ||
         op == Op::round;
}

/// Whether an op is so short, and so common in chains, that testing layouts in its loop would show.
constexpr bool is_brief(engine::Op op) {
  using engine::Op;
  return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::multiply_conj ||
         op == Op::add_scaled || op == Op::subtract_scaled || op == Op::abs2;
}

template <engine::Op op, class... Operand>
using OutcomeOf = decltype(Formula<op>::fast(std::declval<Operand>()...));

/// The arrays with a bit in `interleaved`, numbered as in `TileCall`, have the layout `shared`.
template <engine::Op op, class R, class... Operand, std::size_t... I>
ARGAND_INLINE void run_lanes(const TileCall& call, unsigned interleaved, Layout shared,
                             std::index_sequence<I...> /*operands*/) {
  using Outcome = OutcomeOf<op, Operand...>;
  using Result = typename Unguarded<Outcome>::type;
  constexpr auto size = static_cast<std::int64_t>(R::size);
  static_assert(max_block % size == 0);

  const Layout in_layout[]{((interleaved >> I & 1) != 0 ? shared : Layout::split)...};
  const Layout out_layout = (interleaved & result_bit) != 0 ? shared : Layout::split;
  const std::size_t step[]{((call.uniform >> I & 1) != 0 ? 0 : Memory<Operand>::bytes)...};
  const std::byte* in[]{call.in[I]...};
  std::byte* out = call.out;

  std::int64_t left = call.count;
  for (std::int64_t row = 0;;) {
    Outcome outcome = Formula<op>::fast(Memory<Operand>::load(in[I], in_layout[I])...);
    if constexpr (std::is_same_v<Outcome, Result>) {
      Memory<Result>::store(out, outcome, out_layout);
    } else if (all(outcome.usual)) [[likely]] {
      Memory<Result>::store(out, outcome.value, out_layout);
    } else {
      // What lies past the end is not worth repairing. Unordered, an element moves by under a
      // vector.
      const std::int64_t reach = left + (shared == Layout::unordered ? R::Vector::size : 0);
      const std::uint64_t wanted = reach < 64 ? (std::uint64_t{1} << reach) - 1 : ~std::uint64_t{0};
      store_repaired<Result, Operand...>(Result(outcome.value),
                                         {{in[I]...}, out, {in_layout[I]...}, out_layout},
                                         to_bitset(!outcome.usual) & wanted, Formula<op>::careful);
    }
    ((in[I] += step[I]), ...);
    out += Memory<Result>::bytes;
    left -= size;
    if (left > 0) [[likely]]
      continue;
    if (++row == call.rows) return;
    ((in[I] = call.in[I] + row * call.row_steps[I]), ...);
    out = call.out + row * call.row_steps[engine::max_arity];
    left = call.count;
  }
}

/// Picks among loops that each have one setting of the bits `open` of `interleaved` built in.
template <unsigned open, unsigned settled, Layout shared, engine::Op op, class R, class... Operand>
ARGAND_INLINE void run_with_fixed_layouts(const TileCall& call, unsigned interleaved) {
  constexpr unsigned bit = open & (0U - open);
  if constexpr (open == 0) {
    run_lanes<op, R, Operand...>(call, settled, shared, std::index_sequence_for<Operand...>{});
  } else if ((interleaved & bit) != 0) {
    run_with_fixed_layouts<open - bit, settled | bit, shared, op, R, Operand...>(call, interleaved);
  } else {
    run_with_fixed_layouts<open - bit, settled, shared, op, R, Operand...>(call, interleaved);
  }
}

/// A bit for each array of a call that holds complex values, numbered as in `TileCall`.
template <class Result, class... Operand>
constexpr unsigned complex_arrays() {
  unsigned bits = is_complex_lane<Result> ? result_bit : 0;
  unsigned bit = 1;
  ((bits |= is_complex_lane<Operand> ? bit : 0, bit *= 2), ...);
  return bits;
}

template <engine::Op op, class R, class... Operand>
[[gnu::flatten]] void lane_kernel(const TileCall& call) {
  using Result = typename Unguarded<OutcomeOf<op, Operand...>>::type;
  constexpr unsigned arrays = result_bit | ((1U << sizeof...(Operand)) - 1);
  constexpr unsigned complex = complex_arrays<Result, Operand...>();
  constexpr bool partwise = is_partwise(op);
  unsigned interleaved = call.interleaved & complex;
  const bool any_order =
      gains_from_any_order && (call.any_order || ((interleaved | call.uniform) & arrays) == arrays);
  if (partwise && interleaved == arrays) interleaved = 0;
  if constexpr (!is_brief(op)) {
    run_lanes<op, R, Operand...>(call, interleaved,
                                 any_order ? Layout::unordered : Layout::interleaved,
                                 std::index_sequence_for<Operand...>{});
  } else if (complex != 0 && any_order) {
    run_with_fixed_layouts<complex, 0, Layout::unordered, op, R, Operand...>(call, interleaved);
  } else {
    run_with_fixed_layouts<complex, 0, Layout::interleaved, op, R, Operand...>(call, interleaved);
  }
}

/// The kernels of `D`, on `Value`s that are the lane `R` or complex numbers of it.
template <DType D, class R, class Value>
struct LaneKernels {
  static constexpr DType dtype = D;

  template <engine::Op op>
  static TileKernel find([[maybe_unused]] RealOperand real_operand) {
    if constexpr (engine::info(op).kinds.mixed && is_complex(D)) {
      if (real_operand == RealOperand::first) return with_operands<op, R, Value>();
      if (real_operand == RealOperand::second) return with_operands<op, Value, R>();
    }
    return with_operands<op, Value, Value>();
  }

 private:
  template <engine::Op op, class First, class Last>
  static TileKernel with_operands() {
    if constexpr (engine::info(op).arity == 1) {
      return lane_kernel<op, R, First>;
    } else if constexpr (engine::info(op).arity == 2) {
      return lane_kernel<op, R, First, Last>;
    } else if constexpr (op == engine::Op::where) {
      return lane_kernel<op, R, typename R::Mask, First, Last>;
    } else {
      return lane_kernel<op, R, First, R, Last>;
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
