#pragma once

#include "argand/tensor.hpp"

namespace argand {

struct CastOptions {
  /// Copy even if the dtype is already the one asked for.
  bool copy = true;
  /// Clamp values beyond the dtype's range to its largest and lowest finite ones.
  bool saturate = false;
  /// Throw `OverflowError` if a value does not fit.
  bool checked = false;
};

/// Converts each value, rounding once. Complex to real is an error: use `real` or `abs`.
Tensor astype(const Tensor& x, DType dtype, const CastOptions& options = {});

/// `x` itself if it has the dtype, and otherwise `astype(x, dtype)`.
Tensor to_dtype(const Tensor& x, DType dtype);

/// `x` itself if it is on the device, and otherwise a copy there, through which gradients flow.
Tensor to_device(const Tensor& x, Device device);

/// A row-major copy.
Tensor copy(const Tensor& x);

/// `x` itself if it is contiguous, and otherwise a copy.
Tensor ascontiguousarray(const Tensor& x);

/// Python's `target[...] = source`: broadcasts and converts. The two may overlap.
void assign(const Tensor& target, const Operand& source);

}  // namespace argand
