#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "argand/tensor.hpp"

// Resampling as in PyTorch. The input is (batch, channels, ...) with 1 to 3 spatial axes. Weights
// are real, so the two parts of a complex input are treated alike.

namespace argand::nn {

enum class Interpolation : std::uint8_t { nearest, nearest_exact, linear, cubic, area };

struct InterpolateOptions {
  /// Give one of these two, with a value for each spatial axis or one for all.
  Dims size = {};
  std::vector<double> scale_factor = {};
  Interpolation mode = Interpolation::nearest;
  /// For `linear` and `cubic`: the ends are the centres of the end samples, and not their edges.
  std::optional<bool> align_corners = {};
  /// Places samples by the ratio of the sizes, and not by `scale_factor` itself.
  bool recompute_scale_factor = false;
  /// For `linear` and `cubic`: widens the filter when shrinking.
  bool antialias = false;
};

/// Resizes the spatial axes.
Tensor interpolate(const Tensor& input, const InterpolateOptions& options);

enum class GridPadding : std::uint8_t { zeros, border, reflection };

struct GridSampleOptions {
  /// `nearest`, `linear` or `cubic`.
  Interpolation mode = Interpolation::linear;
  GridPadding padding_mode = GridPadding::zeros;
  bool align_corners = false;
};

/// The input at the points of `grid`, which is real and (batch, points..., coordinates). The first
/// coordinate runs along the input's last axis, from -1 to 1.
Tensor grid_sample(const Tensor& input, const Tensor& grid, const GridSampleOptions& options = {});

}  // namespace argand::nn
