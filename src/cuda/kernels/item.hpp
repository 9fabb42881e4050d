#pragma once

#include "math/lane.hpp"

// An item kernel is a struct of its arguments, which the host fills in, and a function
// `at(i)`, which the device calls once for each item, in any order. No item waits for another, and
// only integers are combined atomically, so that every result is reproducible.
//
// The library includes these headers too, for the structs. ARGAND_ITEM_KERNELS is defined only
// where they are compiled for the device.

#ifdef ARGAND_ITEM_KERNELS
#include "cuda/kernels/types.hpp"
#else
// The host reads the kernels' functions, but never calls them.
unsigned long long atomicAdd(unsigned long long* place, unsigned long long value);
unsigned long long atomicMin(unsigned long long* place, unsigned long long value);
unsigned long long atomicMax(unsigned long long* place, unsigned long long value);
#endif

namespace argand::gpu::items {

using Index = long long;
using Word = unsigned long long;

/// Where the run-time compiler finds a kernel.
struct Name {
  const char* file;
  const char* type;
};

#ifdef ARGAND_ITEM_KERNELS
template <class Kernel, class... Types>
__global__ void for_each_item(const __grid_constant__ Kernel kernel, const Index count) {
  const Index threads = static_cast<Index>(gridDim.x) * blockDim.x;
  for (Index i = static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
       i += threads) {
    if constexpr (sizeof...(Types) == 0) {
      kernel.at(i);
    } else {
      kernel.template at<Types...>(i);
    }
  }
}
#endif

template <class T>
ARGAND_INLINE T least(T a, T b) {
  return b < a ? b : a;
}

/// The length of the prefix of [0, count) on which `holds` is true.
template <class Predicate>
ARGAND_INLINE Index partition_point(Index count, Predicate holds) {
  Index low = 0;
  while (low < count) {
    const Index middle = low + (count - low) / 2;
    if (holds(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

/// An item's place in a row-major array of shape (outer, middle, inner).
struct Place {
  ARGAND_INLINE Place(Index i, Index middle_length, Index inner_length) {
    const Index line = i / inner_length;
    outer = line / middle_length;
    middle = line - outer * middle_length;
    inner = i - line * inner_length;
  }

  Index outer, middle, inner;
};

/// No loop with more axes, each at least 2 long, could finish.
inline constexpr int max_walk_rank = 48;

/// A row-major loop over `operands` strided arrays at once. Its axes are listed fastest first.
template <int operands>
struct Walk {
  struct Offsets {
    Index of[operands];
  };

  ARGAND_INLINE Offsets offsets(Index i) const {
    Offsets found{};
    for (int axis = 0; axis < rank; ++axis) {
      const Index rest = axis + 1 < rank ? i / lengths[axis] : 0;
      const Index along = i - rest * lengths[axis];
      for (int k = 0; k < operands; ++k) found.of[k] += along * steps[axis][k];
      i = rest;
    }
    return found;
  }

  int rank;
  Index lengths[max_walk_rank];
  Index steps[max_walk_rank][operands];
};

struct alignas(16) WordPair {
  Word low, high;
};

template <class Unit>
ARGAND_INLINE void copy_units(char* to, const char* from, int bytes) {
  for (int done = 0; done < bytes; done += sizeof(Unit)) {
    *reinterpret_cast<Unit*>(to + done) = *reinterpret_cast<const Unit*>(from + done);
  }
}

/// Copies a few bytes, in the widest units that their alignment allows.
ARGAND_INLINE void copy_item(char* to, const char* from, int bytes) {
  const Word misfit = reinterpret_cast<Word>(to) | reinterpret_cast<Word>(from) | bytes;
  if (misfit % 16 == 0) return copy_units<WordPair>(to, from, bytes);
  if (misfit % 8 == 0) return copy_units<Word>(to, from, bytes);
  if (misfit % 4 == 0) return copy_units<unsigned>(to, from, bytes);
  if (misfit % 2 == 0) return copy_units<unsigned short>(to, from, bytes);
  copy_units<char>(to, from, bytes);
}

}  // namespace argand::gpu::items
