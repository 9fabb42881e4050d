#pragma once

#include <cstdint>
#include <utility>

#include "cpu/kernels/shuffle.hpp"
#include "cpu/nufft/kernels.hpp"
#include "math/lane.hpp"

// Moves tiles out of the grids and back.

namespace argand::cpu::ARGAND_TARGET::gridding {

using generic::lanes;
using generic::load_unaligned;
using generic::store_unaligned;
using generic::Vector;
using nufft::Region;
using nufft::Tile;

/// The complex numbers in a vector.
template <class T>
inline constexpr int stack = generic::register_bytes / (2 * sizeof(T));
template <class T>
using Pair = Vector<T, 2 * sizeof(T)>;

template <class T>
ARGAND_INLINE T smaller(T a, T b) {
  return a < b ? a : b;
}

/// Swaps the complex numbers of `a` whose position has the bit `k` with those of `b` that lack it.
template <int k, class V, int... I>
ARGAND_INLINE void exchange(V& a, V& b, std::integer_sequence<int, I...> /*lanes*/) {
  constexpr int n = sizeof...(I);
  const V first = __builtin_shufflevector(a, b, ((I & 2 * k) != 0 ? n + I - 2 * k : I)...);
  b = __builtin_shufflevector(a, b, ((I & 2 * k) != 0 ? n + I : I + 2 * k)...);
  a = first;
}

/// Transposes a square of complex numbers.
template <class V, int n, int k = 1>
ARGAND_INLINE void transpose(V (&rows)[n]) {
  if constexpr (k < n) {
#pragma GCC unroll 8
    for (int i = 0; i < n; ++i) {
      if ((i & k) == 0) exchange<k>(rows[i], rows[i | k], std::make_integer_sequence<int, 2 * n>{});
    }
    transpose<V, n, 2 * k>(rows);
  }
}

template <bool deposits, class V>
ARGAND_INLINE void move_one(void* grid, void* tile) {
  if constexpr (deposits) {
    store_unaligned(grid, load_unaligned<V>(grid) + load_unaligned<V>(tile));
  } else {
    store_unaligned(tile, load_unaligned<V>(grid));
  }
}

template <bool deposits, class T>
ARGAND_INLINE void move_plain(T* grid, T* tile, int cells) {
  int x = 0;
  for (; x + stack<T> <= cells; x += stack<T>) {
    move_one<deposits, Vector<T>>(grid + 2 * x, tile + 2 * x);
  }
  for (; x < cells; ++x) move_one<deposits, Pair<T>>(grid + 2 * x, tile + 2 * x);
}

/// A stack that is short of channels repeats the last.
template <bool deposits, class T>
ARGAND_INLINE void move_stacked(T* grid, std::int64_t pitch, int channels, T* tile, int cells) {
  using V = Vector<T>;
  constexpr int n = stack<T>;
  int x = 0;
  for (; x + n <= cells; x += n, grid += 2 * n, tile += 2 * n * n) {
    V square[n];
#pragma GCC unroll 8
    for (int i = 0; i < n; ++i) {
      square[i] =
          load_unaligned<V>(deposits ? tile + 2 * n * i : grid + smaller(i, channels - 1) * pitch);
    }
    transpose(square);
#pragma GCC unroll 8
    for (int i = 0; i < n; ++i) {
      if constexpr (deposits) {
        T* to = grid + i * pitch;
        if (i < channels) store_unaligned(to, load_unaligned<V>(to) + square[i]);
      } else {
        store_unaligned(tile + 2 * n * i, square[i]);
      }
    }
  }
  for (; x < cells; ++x, grid += 2, tile += 2 * n) {
    for (int i = 0; i < (deposits ? channels : n); ++i) {
      move_one<deposits, Pair<T>>(grid + smaller(i, channels - 1) * pitch, tile + 2 * i);
    }
  }
}

ARGAND_INLINE std::int64_t next_around(std::int64_t position, std::int64_t length) {
  return position + 1 == length ? 0 : position + 1;
}

template <bool deposits, class T>
void move_tile(const Region<T>& region, const Tile<T>& tile) {
  const auto [depth, height, length] = region.length;
  const std::int64_t pitch = 2 * depth * height * length;
  const int per_cell = tile.stacked ? stack<T> : 1;
  // Rows are too short for the hardware to see them coming.
  const std::int64_t ahead = height == 1 ? 0 : 2 * length * (depth > 1 ? height : 3);
  const auto [first_z, first_y, first_x] = region.first;
  T* plane =
      tile.cells + 2 * per_cell * (first_z * tile.slice_cells + first_y * tile.row_cells + first_x);
  for (int first = 0; first < tile.channels; first += per_cell, plane += tile.plane_scalars) {
    const int channels = smaller(per_cell, tile.channels - first);
    std::int64_t z = region.origin[0];
    for (int i = 0; i < region.span[0]; ++i, z = next_around(z, depth)) {
      std::int64_t y = region.origin[1];
      for (int j = 0; j < region.span[1]; ++j, y = next_around(y, height)) {
        T* row = region.grid + first * pitch + 2 * (z * height + y) * length;
        T* cells = plane + 2 * per_cell * (i * tile.slice_cells + j * tile.row_cells);
        std::int64_t x = region.origin[2];
        for (int c = 0; ahead != 0 && c < channels; ++c) {
          for (int k = 0; k < 2 * region.span[2]; k += 64 / sizeof(T)) {
            __builtin_prefetch(row + c * pitch + ahead + 2 * x + k);
          }
        }
        for (int left = region.span[2]; left > 0; x = 0) {
          const auto count = static_cast<int>(smaller<std::int64_t>(left, length - x));
          if (tile.stacked) {
            move_stacked<deposits>(row + 2 * x, pitch, channels, cells, count);
          } else {
            move_plain<deposits>(row + 2 * x, cells, count);
          }
          cells += 2 * per_cell * count;
          left -= count;
        }
      }
    }
  }
}

template <class T>
void carry(T* total, T* part, std::int64_t scalars) {
  using V = Vector<T>;
  for (std::int64_t i = 0; i < scalars; i += lanes<V>) {
    const V before = load_unaligned<V>(total + i);
    const V added = load_unaligned<V>(part + i);
    const V after = before + added;
    store_unaligned(total + i, after);
    store_unaligned(part + i, added - (after - before));
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::gridding
