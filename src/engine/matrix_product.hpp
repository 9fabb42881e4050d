#pragma once

#include "core/view.hpp"

namespace argand::engine {

/// An operand, which is conjugated as it is read if `conjugate`.
struct Factor {
  const View& view;
  bool conjugate;
};

/// Products of matrices. The views of a call share one dtype, and none is empty.
class MatrixProduct {
 public:
  virtual ~MatrixProduct() = default;

  /// c (..., m, n) = a (..., m, k) b (..., k, n), in a 32- or 64-bit integer, real or complex
  /// dtype. `c` is row-major. The operands have any strides, and their batch axes broadcast to its.
  virtual void multiply(Factor a, Factor b, const View& c) const = 0;

  /// Applies a small floating matrix along some axes of a large tensor, wherever they lie in
  /// memory: y (..., m1..mr) = matrix (m1..mr, k1..kr) x (..., k1..kr). Returns false, having done
  /// nothing, if the back end has no kernel for these strides.
  virtual bool transform(Factor matrix, Factor x, const View& y) const = 0;

  /// c () = the sum of a (k) b (k), in a 32- or 64-bit real or complex dtype, at any strides and as
  /// accurately as a pairwise sum. Returns false, having done nothing, if there is no such kernel.
  virtual bool dot(Factor /*a*/, Factor /*b*/, const View& /*c*/) const { return false; }
};

}  // namespace argand::engine
