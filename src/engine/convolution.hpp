#pragma once

#include <cstdint>

#include "core/view.hpp"

namespace argand::engine {

/// Along each spatial axis, output o and tap t meet the input at o stride + t dilation - padding.
/// Positions outside the input hold zero, so the shapes imply the padding at the far end.
struct ConvolutionGeometry {
  Dims stride, dilation, padding;
  std::int64_t groups;
};

/// A convolution in 1 to 3 dimensions, and its two transposes. x is (batch, inputs, ...), w is
/// (outputs, inputs / groups, taps...) and y is (batch, outputs, ...). The views of a call are
/// contiguous, not empty, and of one inexact compute type. `bias` may be null, and otherwise has a
/// value to add to each channel of the result.
class Convolver {
 public:
  virtual ~Convolver() = default;

  /// Writes y, the sums of w x.
  virtual void forward(const View& x, const View& w, const View* bias,
                       const ConvolutionGeometry& geometry, const View& y) const = 0;
  /// Writes x, the sums of w y. Nothing is conjugated.
  virtual void transposed(const View& y, const View& w, const View* bias,
                          const ConvolutionGeometry& geometry, const View& x) const = 0;
  /// Writes w, the sums of conj(x) y.
  virtual void weight_gradient(const View& x, const View& y, const ConvolutionGeometry& geometry,
                               const View& w) const = 0;
};

}  // namespace argand::engine
