#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/convolution/boxes.hpp"

// Overlap-save with small tiles: the DFT of a tile turns a complex correlation into one matrix
// product per frequency. The DFT is unitary and the sums are shorter, so it rounds less than the
// direct sum does, and unlike Winograd's real transforms it stays so at any size.

namespace argand::cpu::convolution {

/// A tap's element in a filter, the output and input that it joins, and its place in a tile.
struct TileTap {
  std::int64_t index, phase, piece, place;
};

/// How one axis is tiled. A tile has `size` inputs and gives `valid` positions, which are `lattice`
/// apart. So that many tiles interleave, and together they are a cell.
struct TileAxis {
  std::int64_t size, valid, lattice;
  /// Each tile reads the input once from each of these offsets, as if from channels of its own.
  /// That takes care of strides, and of filters longer than a tile.
  std::vector<std::int64_t> pieces;

  std::vector<TileTap> taps;

  /// The inputs that a cell spans.
  std::int64_t reach;

  std::int64_t cell() const { return lattice * valid; }
};

using Tiling = std::array<TileAxis, 4>;

/// The quickest tiling, or nothing if direct sums are quicker.
std::optional<Tiling> choose_tiling(const Correlation& task, int lanes);

/// The DFT of one tile, between two layouts.
class TileTransform {
 public:
  /// In packets. Places from `counts` on are zero, or are not wanted.
  struct Layout {
    Point counts, steps;
  };

  TileTransform() = default;
  TileTransform(const TileKernels& kernels, const Point& sizes, const Layout& source,
                const Layout& target, bool inverse);

  /// `scratch` holds a tile.
  void operator()(const std::byte* source, std::byte* scratch, std::byte* target) const {
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      passes_[i].run(passes_[i].lines, i == 0 ? source : scratch,
                     i + 1 == passes_.size() ? target : scratch);
    }
  }

 private:
  struct Pass {
    void (*run)(const TileLines&, const std::byte*, std::byte*);
    TileLines lines;
  };
  std::vector<Pass> passes_;
};

struct TilePlan {
  TilePlan(const Correlation& task, const TileKernels& kernels, Tiling tiling);

  /// The input or the output of a box. It passes through a staging area, one block of channels at a
  /// time, and its spectra are (frequency, block of channels, copy, tile).
  struct Side {
    Footprint footprint;
    Point slot_steps;
    std::int64_t channels, area;
    /// The first slot of each piece of the input, or phase of the output.
    std::vector<std::int64_t> copies;
    /// The slots between positions.
    Point position_steps;
    TileTransform::Layout staged, spectral;
    std::int64_t blocks;
  };

  const Correlation& task;
  TileKernels kernels;
  Tiling axes;
  Point sizes;
  std::int64_t frequencies, packet_bytes;
  /// Of cells.
  Boxes boxes;
  std::int64_t tile_capacity;
  Side input, output;
  std::vector<int> widths;
  std::vector<TileTap> taps;
  /// The spectra of one group's filters.
  TileTransform::Layout filters;
  /// The slots that the first position's taps read.
  std::vector<std::int64_t> window;

 private:
  void choose_boxes();
  Side side_of(bool is_input) const;
  TileTransform::Layout spectral_layout(std::int64_t packets) const;
  void list_taps();
};

}  // namespace argand::cpu::convolution
