#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "argand/dtype.hpp"
#include "core/layout.hpp"

namespace argand::cpu::convolution {

/// The one form of a convolution and of its transpose. Along an axis, output
/// `position * output_step + phase` is the sum, over that phase's taps, of the weight at `index`
/// times input `position * input_step + offset`.
struct Correlation {
  struct Tap {
    std::int64_t index, offset;
  };
  struct Axis {
    std::int64_t inputs = 1, outputs = 1, taps = 1;
    std::int64_t input_step = 1, output_step = 1;
    std::vector<std::vector<Tap>> phases = {{{0, 0}}};

    std::int64_t positions() const { return ceil_div(outputs, output_step); }
    /// Of all phases, in order and without repeats.
    std::vector<std::int64_t> offsets() const;
  };

  /// The batch, and three spatial axes.
  std::array<Axis, 4> axes;
  DType dtype;
  /// The channels are those of one group.
  std::int64_t groups, input_channels, output_channels;
  bool is_transposed;
  std::byte* input;
  std::byte* weights;
  std::byte* output;
  const std::byte* bias;

  std::int64_t input_area() const { return axes[1].inputs * axes[2].inputs * axes[3].inputs; }
  std::int64_t output_area() const { return axes[1].outputs * axes[2].outputs * axes[3].outputs; }
  std::int64_t taps() const { return axes[1].taps * axes[2].taps * axes[3].taps; }

  /// The element at which the taps between two channels begin.
  std::int64_t filter(std::int64_t group, std::int64_t to, std::int64_t from) const {
    const std::int64_t pair =
        is_transposed ? from * output_channels + to : to * input_channels + from;
    return (group * input_channels * output_channels + pair) * taps();
  }
  std::byte* input_channel(std::int64_t group, std::int64_t channel) const {
    return input + (group * input_channels + channel) * input_area() * itemsize(dtype);
  }
  std::byte* output_channel(std::int64_t group, std::int64_t channel) const {
    return output + (group * output_channels + channel) * output_area() * itemsize(dtype);
  }
};

/// Each method writes either the output, or the weights as the sums of conj(input) output.
void direct_output(const Correlation& task);
void direct_weights(const Correlation& task);

/// These return false, perhaps with part of the result written, where direct sums would be quicker
/// or more accurate.
bool try_tiled_output(const Correlation& task);
bool try_tiled_weights(const Correlation& task);

}  // namespace argand::cpu::convolution
