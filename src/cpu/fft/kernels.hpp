#pragma once

#include <cstdint>

#include "cpu/isa.hpp"

// What the FFT's planners tell its kernels.
//
// The kernels transform a *group* of lines at once, one line in each SIMD lane. A group's work area
// is an array of *slots*, each a vector of real parts followed by a vector of imaginary parts, so
// that slot s is vectors 2s and 2s + 1. Tables say which slot an element goes to or comes from.
// They make digit reversal, centring and the inverse transform free. Complex numbers outside the
// work area are interleaved, and all strides count scalars.

namespace argand::cpu::fft {

using Slot = std::int32_t;

/// Calls `RADIX` with each radix that is unrolled. The others are odd primes and run in loops.
// clang-format off
#define ARGAND_FFT_UNROLLED_RADICES(RADIX)                                          \
  RADIX(2) RADIX(3) RADIX(4) RADIX(5) RADIX(6) RADIX(7) RADIX(8) RADIX(9) RADIX(10) \
  RADIX(11) RADIX(12) RADIX(13) RADIX(15) RADIX(16) RADIX(20)
// clang-format on
inline constexpr int largest_unrolled_prime = 13;
inline constexpr int largest_radix = 127;

/// Of the pairs of outputs that a looped radix has `left`, how many it computes at once: from 4,
/// which hides the latency of a multiply-add, to 6, which fills the registers. No prime above 16
/// has 7 pairs, and any other number from 4 on splits into such sweeps.
constexpr int outputs_per_sweep(int left) {
  if (left == 8 || left == 13) return 4;
  if (left == 9) return 5;
  return left < 6 ? left : 6;
}

/// The line of its group that a lane holds. In this order, splitting interleaved complex numbers
/// moves nothing across a 16-byte boundary.
template <class T>
constexpr int line_in_lane(int lane, int lanes) {
  constexpr int half_block = 8 / sizeof(T);
  const int half = lane / half_block;
  return half % 2 * (lanes / 2) + half / 2 * half_block + lane % half_block;
}

enum class StepKind : std::uint8_t {
  butterflies,  ///< Run i of forward DFTs, in place, each of `radix` slots `leg` apart.
  multiply,     ///< Slot to[i] = slot from[i] * complex factors[i].
  add,          ///< Slot to[i] += slot from[i].
  untangle,     ///< Slots from[i] and to[i] become frequencies k and n / 2 - k of a real transform.
  copy,         ///< Vector to[i] = vector from[i] * real factors[i].
  clear,        ///< Vector to[i] = 0.
};

/// One sweep over a work area, for each i below `count`.
template <class T>
struct Step {
  StepKind kind;
  int count;
  const Slot* from = nullptr;
  const Slot* to = nullptr;
  const T* factors = nullptr;
  int radix = 0;
  int leg = 0;
  /// Run i is `span` butterflies, starting at slots from[i], from[i] + 1 and so on. Each multiplies
  /// its inputs but the first by row i of `factors`, if there are any.
  int span = 0;
  /// For a looped radix, the cosines and then the sines of each sweep, by input and output.
  const T* roots = nullptr;
};

/// Contiguous lines below this size are too short for the hardware to prefetch, and a group of them
/// stays in the first-level cache.
inline constexpr std::int64_t short_row_bytes = 4096;

/// Whether a complex number is large enough to be moved on its own, so that butterflies can read
/// short rows with no transposition.
template <class T>
inline constexpr bool moves_singly = 2 * sizeof(T) == 16;

/// How lines enter or leave the work area.
struct Port {
  bool is_complex;
  int scalars;
  /// The vector that holds each scalar of a line, in bytes from the start of the work area.
  const std::int32_t* places;
  /// If the adjoining step is butterflies over exactly the line's elements, the element on each leg
  /// of each. Otherwise null. An input's go in the order of memory, each after its number in the
  /// step, and two real samples count as one element.
  const Slot* legs;
};

template <class T>
struct LaneProgram {
  Port input;
  Port output;
  const Step<T>* steps;
  int step_count;
  int slots;
};

template <class T>
struct Lines {
  T* data;
  std::int64_t step;   ///< From one element of a line to the next.
  std::int64_t pitch;  ///< From one line to the next.
};

enum class FactorKind : std::uint8_t { none, real, complex, conjugate };

/// What a job multiplies its lines by as it reads them: a factor for each element. The lines, their
/// targets and the factors of each are then contiguous, and no shorter than there are lanes.
template <class T>
struct Factors {
  const T* data = nullptr;
  std::int64_t pitch = 0;
  FactorKind kind = FactorKind::none;
};

/// Twiddles for every element of every line, as slots: those of group g and element k are
/// coarse[g][k >> fine_bits] * fine[g][k % 2^fine_bits], or only the first if `fine_bits` is 0.
template <class T>
struct Twist {
  const T* coarse;
  const T* fine;
  int coarse_count;
  int fine_bits;
};

/// `count` lines make count / lanes whole groups, or one if that is 0. Any lines left over make one
/// more, which overlaps the last whole group and always runs with it.
template <class T>
struct LaneJob {
  Lines<const T> source;
  Lines<T> target;
  std::int64_t count;
  /// For the input, so that no sum is larger than the result needs.
  T scale;
  /// How many whole groups run together. `work` has room for one more.
  int block_groups = 1;
  /// If set, the target's lines are contiguous and at least a vector long.
  const Twist<T>* twist = nullptr;
  Factors<T> factors = {};
};

/// The rows of a `FoldJob`: whole vectors, and few enough to stay in registers.
constexpr int fold_rows(int lanes) { return lanes > 8 ? lanes : 8; }

/// One contiguous complex line, seen as a matrix of few rows. A single butterfly transforms each
/// column, and then a `LaneProgram` transforms the twiddled rows, side by side.
template <class T>
struct FoldJob {
  const T* source;
  T* target;
  /// Memory to bring into the cache meanwhile.
  const T* next_source;
  T scale;
  /// The row on each leg of the butterfly.
  const Slot* legs;
  /// As `Twist::coarse`, without fine factors.
  const T* twiddles;
  /// Their pitch leads to those of `next_source`.
  Factors<T> factors;
};

/// `StepKind::untangle` along one contiguous line, for k from `begin` to `end`.
template <class T>
struct UntangleJob {
  const T* source;
  T* target;
  std::int64_t half_length;
  std::int64_t begin;
  std::int64_t end;
  /// The factor for k is *coarse, which is 1 at the start, times the (k - begin)th in the slots of
  /// `fine`.
  const T* coarse;
  const T* fine;
  T scale;  ///< For the source.
};

template <class T>
struct Kernels {
  int lanes;
  /// Runs the whole groups from `begin` to `end`.
  void (*transform)(const LaneProgram<T>& program, const LaneJob<T>& job, std::int64_t begin,
                    std::int64_t end, void* work);
  /// `work` has room for all of the rows.
  void (*fold)(const LaneProgram<T>& program, const FoldJob<T>& job, void* work);
  void (*untangle)(const UntangleJob<T>& job);
  /// target = a * b * scale, for `count` complex numbers.
  void (*multiply)(const T* a, const T* b, T scale, T* target, std::int64_t count);
};

}  // namespace argand::cpu::fft

namespace argand::cpu {
ARGAND_PER_TARGET(const fft::Kernels<float>& fft_float32_kernels())
ARGAND_PER_TARGET(const fft::Kernels<double>& fft_float64_kernels())
}  // namespace argand::cpu
