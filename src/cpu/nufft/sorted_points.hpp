#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/allocator.hpp"
#include "cpu/nufft/kernels.hpp"
#include "engine/nufft.hpp"

namespace argand::cpu::nufft {

/// One axis of the grid, cut into tiles. An axis that the problem lacks has one cell.
struct TiledAxis {
  std::int64_t length = 1;
  int shift = 0;  ///< A tile has 2^shift cells, but the last may be short.
  int halo = 0;
  /// The halo and every span are multiples of this.
  int granule = 1;

  std::int64_t tiles() const { return ((length - 1) >> shift) + 1; }
  /// The cells that a tile's points may reach.
  int span(std::int64_t tile) const;
  /// From 0 to 2. Tiles of one colour reach no common cell.
  int colour(std::int64_t tile) const;
};

/// Cells along one axis of a tile.
struct Extent {
  std::int16_t first;
  std::int16_t span;
};

/// Consecutive points of one tile: one thread's work.
struct Task {
  std::array<std::int32_t, 3> tile;
  /// Holds every cell that the tile's points reach.
  std::array<Extent, 3> reach;
  std::int32_t begin;
  std::int32_t end;
  /// Where in `breaks` its own begin. One that is `end` closes them.
  std::int32_t first_break;
  /// If its tile has several tasks, its place in `crowded`, and otherwise -1.
  std::int32_t crowded;
  /// For the first task of a tile, how many the tile has, and for the others 0.
  std::int32_t siblings;
};

/// Points in the order of their tiles, and within a tile in their own. Nothing here depends on the
/// number of threads.
struct SortedPoints {
  /// `stack` is the number of complex numbers in a vector.
  SortedPoints(const engine::NufftProblem& problem, const View& angles, int stack);

  const std::byte* at(std::int64_t position) const {
    return records.data() + position * point_bytes;
  }

  const Point& point(std::int64_t position) const {
    return *reinterpret_cast<const Point*>(at(position));
  }

  std::array<TiledAxis, 3> axes;
  std::int64_t count;
  int point_bytes;
  Buffer records;
  std::vector<Task> tasks;
  /// The positions at which a running sum must be put by, lest it grow too long.
  std::vector<std::int32_t> breaks;
  /// The tasks that share a tile.
  std::vector<std::int32_t> crowded;
  /// For each mix of the axes' colours, the first tasks of its tiles.
  std::array<std::vector<std::int32_t>, 27> by_colour;
};

}  // namespace argand::cpu::nufft
