#pragma once

#include "cuda/kernels/apply.hpp"
#include "cuda/kernels/convert.hpp"
#include "cuda/kernels/geometry.hpp"
#include "cuda/kernels/port.hpp"
#include "cuda/kernels/total.hpp"

// The loops around a fused program. cuda/program_source.cpp writes the program itself, as a struct:
//
//   Index, Arguments, pattern, rank, width
//   each_load(f), each_store(f)       call f on its `Port`s
//   each_reducer(f)                   calls f on its `Reducer`s
//   compute(arguments, j, counts)     runs it on place j of the packs; `counts` if a term is there

namespace argand::gpu {

template <class T>
ARGAND_INLINE T constant(ConstantBytes bytes) {
  Stored<T> value;
  memcpy(&value, &bytes, sizeof value);
  return static_cast<T>(value);
}

/// For a value on its way to a dtype that has no NaN. `code` tells the host which.
template <class T>
ARGAND_INLINE void note_nan(T x, const Geometry& geometry, int code) {
  if (apply<op::isnan>(convert<float>(x))) *geometry.missing_nan = code;
}

/// Runs the program on `count` elements from `first` on. A short pack repeats its last element, so
/// that there is one copy of the program and it sees only real values.
template <class Program, class Index>
ARGAND_INLINE void run_pack(Program& program, const typename Program::Arguments& arguments,
                            Index first, Index count) {
  using At = Position<Index, Program::rank>;
  constexpr int width = Program::width;
  const bool is_packed = arguments.geometry.is_packed != 0 && count >= width;
  if (is_packed) {
    const At at(first, arguments.lengths);
    program.each_load([&](auto& port) { port.template move_pack<true>(arguments, at); });
  } else {
#pragma unroll
    for (int j = 0; j < width; ++j) {
      const At at(first + (j < count ? j : count - 1), arguments.lengths);
      program.each_load([&](auto& port) { port.template move_one<true>(j, arguments, at); });
    }
  }
#pragma unroll
  for (int j = 0; j < width; ++j) program.compute(arguments, j, j < count);
  if (is_packed) {
    const At at(first, arguments.lengths);
    program.each_store([&](auto& port) { port.template move_pack<false>(arguments, at); });
  } else {
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (j >= count) continue;
      const At at(first + j, arguments.lengths);
      program.each_store([&](auto& port) { port.template move_one<false>(j, arguments, at); });
    }
  }
}

template <class Index>
ARGAND_INLINE Index thread_number() {
  return static_cast<Index>(blockIdx.x) * block_threads + static_cast<Index>(threadIdx.x);
}

template <class Program, class Index = typename Program::Index>
ARGAND_INLINE void run_map(const typename Program::Arguments& arguments) {
  const Index first = thread_number<Index>() * Program::width;
  const Index left = static_cast<Index>(arguments.geometry.results) - first;
  Program program;
  if (left > 0) run_pack(program, arguments, first, left);
}

/// A team is 2^lane_bits neighbouring threads.
template <class Program, class Index = typename Program::Index>
ARGAND_INLINE void run_rows(const typename Program::Arguments& arguments) {
  const Geometry& geometry = arguments.geometry;
  const auto terms = static_cast<Index>(geometry.terms);
  const Index team = thread_number<Index>() >> geometry.lane_bits;
  const Index lane = thread_number<Index>() - (team << geometry.lane_bits);
  const Index result = geometry.across.divide(team);
  const Index chunk = team - result * static_cast<Index>(geometry.chunks);
  const bool has_result = result < static_cast<Index>(geometry.results);

  Program program;
  const Index step = Index{Program::width} << geometry.lane_bits;
  Index term = chunk * geometry.turns * step + lane * Program::width;
#pragma unroll 1
  for (int turn = 0; has_result && turn < geometry.turns && term < terms; ++turn, term += step)
    run_pack(program, arguments, result * terms + term, terms - term);

  program.each_reducer([&](auto& reducer) {
    reducer.merge_pack();
    reducer.merge_team(0, 0, geometry.lane_bits);
    if (!has_result || lane != 0) return;
    const Position<Index, Program::rank> at(result * terms, arguments.lengths);
    reducer.write(0, arguments, at, team);
  });
}

/// A block is 2^lane_bits teams, which interleave and have a pack of results each.
template <class Program, class Index = typename Program::Index>
ARGAND_INLINE void run_columns(const typename Program::Arguments& arguments) {
  constexpr int block_bits = 8;
  static_assert(block_threads == 1 << block_bits);
  const Geometry& geometry = arguments.geometry;
  const auto terms = static_cast<Index>(geometry.terms);
  const auto results = static_cast<Index>(geometry.results);
  const auto thread = static_cast<int>(threadIdx.x);
  const int member = thread >> geometry.lane_bits;
  const int lane = thread - (member << geometry.lane_bits);
  const auto block = static_cast<Index>(blockIdx.x);
  const Index chunk = geometry.across.divide(block);
  const Index tile = block - chunk * static_cast<Index>(geometry.across.value);
  const Index first = ((tile << geometry.lane_bits) + lane) * Program::width;

  Program program;
  const int step = block_threads >> geometry.lane_bits;
  Index term = chunk * geometry.turns * step + member;
#pragma unroll 1
  for (int turn = 0; first < results && turn < geometry.turns && term < terms; ++turn, term += step)
    run_pack(program, arguments, term * results + first, results - first);

  program.each_reducer([&](auto& reducer) {
#pragma unroll
    for (int j = 0; j < Program::width; ++j) {
      reducer.merge_team(j, geometry.lane_bits, block_bits);
      if (member != 0 || first + j >= results) continue;
      const Position<Index, Program::rank> at(first + j, arguments.lengths);
      reducer.write(j, arguments, at, chunk * results + first + j);
    }
  });
}

template <class Program>
__global__ void __launch_bounds__(block_threads)
    run_program(const __grid_constant__ typename Program::Arguments arguments) {
  if constexpr (Program::pattern == Pattern::map) {
    run_map<Program>(arguments);
  } else if constexpr (Program::pattern == Pattern::rows) {
    run_rows<Program>(arguments);
  } else {
    run_columns<Program>(arguments);
  }
}

}  // namespace argand::gpu
