#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/isa.hpp"

// The kernels work on a copy of one tile of the grid, with the halo that its points' windows reach.
// A tile has three axes, of which the first may have length 1. A cell is one complex number or, in
// a `stacked` tile, a vector of them: one from each of several channels.

namespace argand::cpu::nufft {

/// No instruction set has more complex numbers in a vector.
inline constexpr int max_stack = 8;
/// The kernels take at most so many points at once, and may read a few more.
inline constexpr int block_points = 256;
inline constexpr int spare_points = 16;
inline constexpr int least_width = 3;
/// The distance between the coefficients of one power and the next, which is filled with zeros.
inline constexpr int coefficient_pitch = 16;
/// Scalars of work area: for each point, three axes' weights with padding, and one cell.
inline constexpr int work_scalars = (block_points + 1) * (3 * coefficient_pitch + 4 * max_stack);

/// A point as the kernels read it. Its offset along each of the problem's axes follows it.
struct Point {
  std::uint32_t index;
  /// The window's first cell, within the tile.
  std::uint16_t x;
  std::uint8_t y;
  std::uint8_t z;
};

/// Claims a cache line for writing. Without a flag that older CPUs lack, the compiler's prefetch
/// only shares the line; those CPUs take this instruction as doing nothing.
[[gnu::always_inline]] inline void prefetch_to_write(const void* address) {
#ifdef __x86_64__
  asm("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// Copies of one tile for some channels. Each plane holds as many channels as a cell does.
template <class T>
struct Tile {
  T* cells;
  bool stacked;
  int channels;
  int row_cells;
  int slice_cells;
  std::int64_t plane_scalars;
};

/// A box of a tile, and where it lies in the first channel's grid. It wraps around the ends.
template <class T>
struct Region {
  T* grid;
  std::int64_t length[3];
  std::int64_t origin[3];
  int first[3];  ///< The cell of the tile that is at `origin`.
  int span[3];
};

/// Points of one tile, with their values in its first channel.
template <class T>
struct Block {
  const std::byte* points;
  int point_bytes;
  int count;
  int axes;
  int width;
  int terms;
  const T* coefficients;
  T* values;
  std::int64_t channel_scalars;
  T* work;
};

template <class T>
struct Kernels {
  /// The channels in a stacked cell.
  int stack;
  void (*load)(const Region<T>& region, const Tile<T>& tile);
  void (*interpolate)(const Block<T>& block, const Tile<T>& tile);
  /// Adds to the tile.
  void (*spread)(const Block<T>& block, const Tile<T>& tile);
  /// Adds `part` to `total`, and leaves in `part` what rounding lost.
  void (*carry)(T* total, T* part, std::int64_t scalars);
  /// Adds the tile to the grid.
  void (*deposit)(const Region<T>& region, const Tile<T>& tile);
};

}  // namespace argand::cpu::nufft

namespace argand::cpu {

ARGAND_PER_TARGET(nufft::Kernels<float> nufft_kernels_float32())
ARGAND_PER_TARGET(nufft::Kernels<double> nufft_kernels_float64())

/// `math::footprint` of each angle, whose offset replaces it. It may run on to a multiple of 16.
ARGAND_PER_TARGET(void nufft_footprints(double* angles, const double* lengths, int width,
                                        std::int32_t* firsts, int count))

}  // namespace argand::cpu
