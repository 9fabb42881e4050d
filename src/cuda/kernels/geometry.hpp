#pragma once

#include "math/lane.hpp"

// What the host tells a program's kernel, and how a thread finds its elements. Both sides include
// it. The loop is flattened in row-major order, and a thread takes a pack of neighbours at a time.

namespace argand::gpu {

inline constexpr int block_threads = 256;

enum class Pattern : unsigned char {
  map,      ///< Nothing is reduced.
  rows,     ///< The loop is (results, terms).
  columns,  ///< The loop is (terms, results).
};

/// A GPU has no integer division, so indices below 2^31 are multiplied and shifted instead, as in
/// Granlund and Montgomery, "Division by invariant integers using multiplication".
struct Divisor {
  ARGAND_INLINE static Divisor of(long long value) {
    if (value > 1LL << 31) return {value, 0, 0};
    unsigned shift = 0;
    while (1LL << shift < value) ++shift;
    return {value, static_cast<unsigned>((((1LL << shift) - value) << 32) / value + 1), shift};
  }

  ARGAND_INLINE int divide(int n) const {
    const auto bits = static_cast<unsigned>(n);
    const auto high = static_cast<unsigned>(1ULL * bits * multiplier >> 32);
    return static_cast<int>((high + bits) >> shift);
  }
  ARGAND_INLINE long long divide(long long n) const { return n / value; }

  long long value;
  unsigned multiplier;
  unsigned shift;
};

/// Threads that combine their terms form a team, which reduces one chunk of a result's terms.
struct Geometry {
  long long results;  ///< For a map, the number of elements.
  long long terms;
  long long chunks;
  /// Along rows, the chunks. Along columns, the blocks that lie side by side.
  Divisor across;
  /// What a sum is divided by.
  double divisor;
  /// Where to note a dtype that was given a NaN and has none.
  int* missing_nan;
  /// 2 to this power is how many neighbouring threads take neighbouring packs.
  int lane_bits;
  /// How many packs a thread takes, at most.
  int turns;
  /// Whether every pack lies in one row and is aligned.
  long long is_packed;
};

/// The bytes of any element.
struct ConstantBytes {
  unsigned long long words[2];
};

/// The host writes this one member after another, so it must have no padding.
template <int rank, int port_count, int constant_count>
struct Arguments {
  Geometry geometry;
  Divisor lengths[rank];
  struct {
    void* first;
    long long strides[rank];
  } ports[port_count];
  ConstantBytes constants[constant_count];
};

template <class Index, int rank>
struct Position {
  ARGAND_INLINE Position(Index flat, const Divisor (&lengths)[rank]) {
    for (int axis = rank - 1; axis > 0; --axis) {
      const Index rest = lengths[axis].divide(flat);
      index[axis] = flat - rest * static_cast<Index>(lengths[axis].value);
      flat = rest;
    }
    index[0] = flat;
  }

  ARGAND_INLINE Index offset(const long long (&strides)[rank]) const {
    Index sum = 0;
    for (int axis = 0; axis < rank; ++axis) sum += index[axis] * static_cast<Index>(strides[axis]);
    return sum;
  }

  Index index[rank];
};

}  // namespace argand::gpu
