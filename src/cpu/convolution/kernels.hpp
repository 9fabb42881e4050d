#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "cpu/isa.hpp"

namespace argand::cpu::convolution {

/// `count` elements of one channel of a tensor, and the slots of scratch that they go to or come
/// from. The next `zeros` slots are padding.
struct Run {
  std::int64_t element, slot, count, zeros;
};

/// The same runs, in the order of their slots, for each of some channels.
struct Transfer {
  std::byte* tensor;
  std::byte* scratch;
  const Run* runs;
  std::int64_t run_count, channels;
  /// In elements: between channels, and within a run.
  std::int64_t channel_step, step = 1;
};

/// total += term, over aligned vectors.
using AddVectors = void(std::byte* total, const std::byte* term, std::int64_t vectors);

/// A few rows of a real matrix, whose columns multiply shifted copies of packed planes.
struct Panel {
  const std::byte* planes;
  /// In bytes from `planes`: the sum of a position and a shift is where a vector is loaded. Both
  /// lists can be read up to a multiple of `panel_padding`.
  const std::int64_t* positions;
  const std::int64_t* shifts;
  std::int64_t position_count, shift_count;
  /// For each row, a vector for each position. Rows are `row_slots` apart.
  std::byte* rows;
  std::int64_t row_slots;
};
inline constexpr std::int64_t panel_padding = 6;
inline constexpr int most_panel_rows = 8;

constexpr int shifts_per_block(int rows) { return rows >= 4 ? 3 : 6; }

/// Kernels with neighbouring positions in their lanes. A complex channel is two real planes.
struct DirectKernels {
  int lanes, most_rows;
  /// Planes are `plane_slots` apart. `pack` may write a vector past the end of the last run.
  void (*pack)(const Transfer&, std::int64_t plane_slots);
  void (*unpack)(const Transfer&, std::int64_t plane_slots);
  AddVectors* add;

  /// For 1, 2, 4 and 8 rows.
  struct ByRows {
    /// Writes the rows. `weights` has a value for each row, for the bias and then for each shift.
    void (*sums)(const Panel&, const std::byte* weights);
    /// Adds each row's dot product with each shifted copy to `totals`. A block of shifts takes
    /// whole vectors there, and is in the order (row, shift).
    void (*dots)(const Panel&, std::byte* totals);
  } by_rows[4];
};

/// DFTs of a grid of lines of packets. Steps are in packets.
struct TileLines {
  struct Axis {
    std::int64_t count, source_step, target_step;
  };
  /// Later inputs are zero, and later outputs are dropped. Both are over a quarter of the size.
  std::int64_t inputs, outputs;
  std::int64_t source_step, target_step;
  Axis outer, inner;
  bool inverse;
};
inline constexpr int tile_sizes[] = {4, 6, 8, 10, 12, 16, 32};
inline constexpr int tile_size_count = sizeof tile_sizes / sizeof tile_sizes[0];

/// The matrices of one frequency, in packets. Inputs and outputs are (block, tile), with
/// room for `tile_capacity` tiles. Weights are (output block, input block, input lane).
struct TileProduct {
  std::byte* inputs;
  std::byte* weights;
  std::byte* outputs;
  std::int64_t input_blocks, output_blocks, tiles, tile_capacity;
  /// How many lanes of each input block hold a channel.
  const int* widths;
};

/// Kernels with channels in their lanes. A packet is a vector of real and one of imaginary parts.
struct TileKernels {
  int lanes;
  /// Unless null, `energies` has two values for each slot. The first rises to the slot's sum of
  /// squares, each times the real gain of its channel, or becomes NaN.
  void (*to_lanes)(const Transfer&, const std::byte* gains, std::byte* energies);
  /// Unless null, `bias` has an element for each channel.
  void (*from_lanes)(const Transfer&, const std::byte* bias);
  void (*dft[tile_size_count])(const TileLines&, const std::byte* source, std::byte* target);
  /// outputs = inputs weights.
  void (*multiply)(const TileProduct&);
  /// weights = adjoint(inputs) outputs, and the same with +=.
  void (*correlate[2])(const TileProduct&);
  AddVectors* add;
};

}  // namespace argand::cpu::convolution

namespace argand::cpu {
ARGAND_PER_TARGET(convolution::DirectKernels find_direct_kernels(DType dtype))
ARGAND_PER_TARGET(convolution::TileKernels find_tile_kernels(DType dtype))
}  // namespace argand::cpu
