#pragma once

#include <memory>
#include <vector>

#include "argand/shape.hpp"
#include "core/view.hpp"

// The two steps of a non-uniform FFT that join scattered points to a periodic grid. Along each
// axis, `math::footprint` gives a point's first cell and its offset. The cell `i` further on,
// modulo the axis's length, has the weight `math::window_weight` of the offset and piece `i`. A
// cell's weight is the product over the axes.

namespace argand::engine {

/// A window that covers `width` cells, as one polynomial for each.
struct NufftWindow {
  static constexpr int min_width = 3;
  static constexpr int max_width = 16;
  static constexpr int max_terms = 20;

  int width;
  int terms;
  /// That of offset^k in piece i is at `k * width + i`.
  std::vector<double> coefficients;
};

struct NufftProblem {
  /// One to three even lengths, each at least the window's width and below 2^31.
  Shape grid;
  NufftWindow window;
  /// Of the grids and the values: complex64 or complex128.
  DType dtype;
  /// About how many terms a plain running sum in that precision may have, for the accuracy wanted.
  int longest_sum;
};

/// Points that are ready for use, by any number of threads at once. `grids` has the shape
/// (batch, grid...) and `values` (batch, points). Both are row-major and not empty.
class Gridder {
 public:
  virtual ~Gridder() = default;

  /// Sets each value to the weighted sum of the cells around its point.
  virtual void interpolate(const View& grids, const View& values) const = 0;
  /// The transpose: sets every cell to the weighted sum of the values around it.
  virtual void spread(const View& values, const View& grids) const = 0;
};

class NufftKernels {
 public:
  virtual ~NufftKernels() = default;

  /// `points` holds finite angles: row-major, float32 or float64 whatever the problem's dtype, and
  /// of shape (points, axes), with 1 to 2^31 - 1 rows. It never changes, so it may be kept.
  virtual std::unique_ptr<const Gridder> prepare(const NufftProblem& problem,
                                                 const View& points) const = 0;
};

}  // namespace argand::engine
