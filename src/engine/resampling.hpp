#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/view.hpp"

// The views of a call are contiguous and not empty. Values are of one inexact compute type, and are
// (batch, channels, ...) with 1 to 3 spatial axes. The tables are in host memory.

namespace argand::engine {

/// The inputs that each output reads along one axis: `count` of them, `step` apart from `first`.
struct Windows {
  struct Window {
    std::int64_t first, count;
  };
  std::vector<Window> windows;
  std::int64_t step = 1;
  /// For a weighted sum, the weights of each window in turn.
  std::vector<double> weights = {};
};

/// Pooling and interpolation, with one `Windows` for each spatial axis.
class Resampler {
 public:
  virtual ~Resampler() = default;

  /// Weighted sums along each axis in turn. Steps are 1, and an empty window gives zero.
  virtual void sum(const View& x, std::span<const Windows> axes, const View& y) const = 0;

  /// The largest value in each box, by modulus if complex: the first of equals, or any NaN. No
  /// window is empty. Unless null, `positions` gets its row-major place in its channel, as int64.
  virtual void maximum(const View& x, std::span<const Windows> axes, const View& y,
                       const View* positions) const = 0;
};

/// As the options of PyTorch's `grid_sample`.
struct GridRule {
  enum class Mode : std::uint8_t { linear, nearest, cubic };
  enum class Outside : std::uint8_t { zeros, border, reflection };

  Mode mode;
  Outside outside;
  bool align_corners;
  /// How many times the interpolant is differentiated by each of the grid's coordinates.
  Dims derivatives;
};

/// Interpolation at scattered points. `grid` is (batch, points..., coordinates), real and of the
/// values' precision. Its first coordinate runs along the last axis of x, from -1 to 1.
class GridSampler {
 public:
  virtual ~GridSampler() = default;

  /// Writes y, which is (batch, channels, points...).
  virtual void sample(const View& x, const View& grid, const GridRule& rule,
                      const View& y) const = 0;
  /// The transpose, which writes x.
  virtual void spread(const View& y, const View& grid, const GridRule& rule,
                      const View& x) const = 0;
};

}  // namespace argand::engine
