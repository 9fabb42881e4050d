#pragma once

#include "cuda/kernels/apply.hpp"
#include "cuda/kernels/convert.hpp"
#include "cuda/kernels/geometry.hpp"

// The state of a reduction, and how the threads of a block combine theirs.

namespace argand::gpu {

/// `of(x)` holds one term and `none()` none. The host knows its size as `total_bytes`.
template <class Op, class T>
struct Total {
  ARGAND_INLINE static Total none() {
    constexpr bool is_minimum = is_same<Op, op::minimum>;
    if constexpr (is_same<Op, op::add> || is_same<T, bool>) {
      return {static_cast<T>(is_minimum)};
    } else if constexpr (Floating<T>) {
      const T infinity = math::infinity<Lane<T>>().value;
      return {is_minimum ? infinity : -infinity};
    } else {
      return {is_minimum ? greatest_integer<T>() : least_integer<T>()};
    }
  }
  ARGAND_INLINE static Total of(T x) { return {x}; }

  ARGAND_INLINE void merge(Total other) { value = apply<Op>(value, other.value); }
  ARGAND_INLINE T result(double /*divisor*/) const { return value; }

  T value;
};

/// A sum can overflow on its way to a finite result, and a mean's sum can itself. Terms that are
/// scaled down cannot. That loses the smallest ones, so it only stands in for an overflow.
template <Floating T>
struct Total<op::add, T> {
  static constexpr T scale = 0x1p-48;

  ARGAND_INLINE static Total none() { return {-T{0}, -T{0}}; }
  ARGAND_INLINE static Total of(T x) { return {x, x * scale}; }

  ARGAND_INLINE void merge(Total other) {
    plain += other.plain;
    scaled += other.scaled;
  }
  ARGAND_INLINE T result(double divisor) const {
    const auto count = static_cast<T>(divisor);
    return apply<op::isfinite>(plain) ? plain / count : scaled / (count * scale);
  }

  T plain, scaled;
};

template <class T>
struct Total<op::add, Complex<T>> {
  using Part = Total<op::add, T>;

  ARGAND_INLINE static Total none() { return {Part::none(), Part::none()}; }
  ARGAND_INLINE static Total of(Complex<T> z) { return {Part::of(z.re), Part::of(z.im)}; }

  ARGAND_INLINE void merge(Total other) {
    real.merge(other.real);
    imaginary.merge(other.imaginary);
  }
  ARGAND_INLINE Complex<T> result(double divisor) const {
    return {real.result(divisor), imaginary.result(divisor)};
  }

  Part real, imaginary;
};

/// The value of the thread whose index differs from this one's in the bit `distance`. Every thread
/// of the block must call it.
template <class T>
ARGAND_INLINE T from_partner(T value, int distance) {
  constexpr int warp_threads = 32;
  if (distance >= warp_threads) {
    __shared__ T values[block_threads];
    __syncthreads();
    values[threadIdx.x] = value;
    __syncthreads();
    return values[threadIdx.x ^ distance];
  }
  uint32 words[(sizeof(T) + 3) / 4]{};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (uint32& word : words) word = __shfl_xor_sync(~0U, word, distance);
  memcpy(&value, words, sizeof value);
  return value;
}

/// The totals of one reduction, which goes to `Arguments::ports[slot]`: one for each place in a
/// pack.
template <int slot, class Op, class T, int width, bool averages>
struct Reducer {
  using State = Total<Op, T>;

  ARGAND_INLINE Reducer() {
#pragma unroll
    for (State& total : totals) total = State::none();
  }

  ARGAND_INLINE void add(int j, T term) { totals[j].merge(State::of(term)); }
  ARGAND_INLINE void add(int j, State partial) { totals[j].merge(partial); }

  /// Leaves all in `totals[0]`.
  ARGAND_INLINE void merge_pack() {
#pragma unroll
    for (int half = width / 2; half > 0; half /= 2) {
#pragma unroll
      for (int j = 0; j < half; ++j) totals[j].merge(totals[j + half]);
    }
  }

  /// Merges pairwise among the threads whose indices differ only in the bits [low, high).
  ARGAND_INLINE void merge_team(int j, int low, int high) {
#pragma unroll 1
    for (int bit = low; bit < high; ++bit) totals[j].merge(from_partner(totals[j], 1 << bit));
  }

  /// A result if there is only one chunk, and otherwise a partial one for a further pass.
  template <class Arguments, class Position>
  ARGAND_INLINE void write(int j, const Arguments& arguments, const Position& result,
                           int64 partial) const {
    const auto& port = arguments.ports[slot];
    if (arguments.geometry.chunks > 1) {
      static_cast<State*>(port.first)[partial] = totals[j];
    } else {
      static_cast<T*>(port.first)[result.offset(port.strides)] =
          totals[j].result(averages ? arguments.geometry.divisor : 1);
    }
  }

  State totals[width];
};

}  // namespace argand::gpu
