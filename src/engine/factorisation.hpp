#pragma once

#include <cstdint>
#include <optional>

#include "core/view.hpp"

namespace argand::engine {

/// The row-major batch index of the first matrix that a routine could not handle, if any.
using Failure = std::optional<std::int64_t>;

struct Triangle {
  bool upper;
  bool unit_diagonal = false;
};

/// Dense linear algebra on batches, in float32, float64, complex64 or complex128. Inputs have any
/// strides, broadcast to the outputs' batch axes and are not empty. Outputs are row-major, and a
/// null one is not wanted. A matrix that holds NaN or an infinity is no failure, but gives NaN.
class Factorisation {
 public:
  virtual ~Factorisation() = default;

  /// Solves a x = b, or inverts `a` if `b` is null. Fails where a pivot is 0, or is no more than
  /// the rounding error of the terms that cancelled to leave it.
  virtual Failure solve(const View& a, const View* b, const View& x) const = 0;
  /// Reads one triangle. Fails at a 0 on the diagonal.
  virtual Failure solve_triangular(const View& a, Triangle triangle, const View& b,
                                   const View& x) const = 0;
  /// With `log_modulus`, `value` takes only the sign.
  virtual void determinant(const View& a, const View& value, const View* log_modulus) const = 0;
  /// Reads the lower triangle. `l` may also be column-major. Fails where a pivot is negative, or as
  /// `solve` does.
  virtual Failure cholesky(const View& a, const View& l) const = 0;
  /// The outputs' shapes tell the reduced form from the complete one, here and in `svd`.
  virtual void qr(const View& a, const View* q, const View& r) const = 0;

  // These fail if they do not converge.

  /// Reads the lower triangle. The values ascend.
  virtual Failure eigh(const View& a, const View& values, const View* vectors) const = 0;
  /// The outputs are complex.
  virtual Failure eig(const View& a, const View& values, const View* vectors) const = 0;
  virtual Failure svd(const View& a, const View* u, const View& s, const View* vh) const = 0;
};

}  // namespace argand::engine
