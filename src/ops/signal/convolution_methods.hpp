#pragma once

#include "argand/signal.hpp"

namespace argand::signal {

/// Which results of a full convolution are wanted along each of its axes. Any past its ends are 0.
struct Extent {
  Axes axes;
  Dims first;
  Dims count;
};

/// Convolves along at least one axis, with no derivative. The operands are not empty and have as
/// many axes. They are of one integer dtype, or else of one precision, single or double.
Tensor convolve_by(Method method, const Tensor& a, const Tensor& b, const Extent& extent);

}  // namespace argand::signal
