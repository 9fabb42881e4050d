#pragma once

#include <string_view>

#include "argand/linalg.hpp"
#include "engine/factorisation.hpp"

namespace argand::linalg {

/// The checks, dtypes and errors that calls on a batch of matrices share.
class Call {
 public:
  /// A Hermitian matrix is made from its lower triangle.
  enum class Takes : std::uint8_t { any_matrix, square, hermitian };

  /// `name` must be a literal. Results take the precision that `x` and `other` promote to.
  Call(std::string_view name, const Tensor& x, Takes takes, const Tensor& other = {});

  /// `x` in the precision that the kernels compute in.
  Tensor widen(const Tensor& x) const;
  /// A result in the precision of the operands. An undefined one stays so.
  Tensor narrow(const Tensor& result) const;

  /// Uninitialised, with the batch axes and then `last`.
  Tensor allocate(const Shape& last, DType dtype) const;
  const engine::Factorisation& kernels() const;
  /// Throws `LinAlgError` if a matrix of the batch failed: "the matrix at index (i, j) <problem>".
  void require_success(engine::Failure failure, std::string_view problem) const;

  std::string_view op;
  Tensor a;  ///< `x`, widened.
  Shape batch;
  std::int64_t rows, columns;
  bool is_hermitian;

 private:
  DType dtype_;
};

inline Call::Takes hermitian_if(bool hermitian) {
  return hermitian ? Call::Takes::hermitian : Call::Takes::any_matrix;
}

/// Throws unless `x` has two axes or more, the last two of one length if it must be square.
void require_matrices(std::string_view op, const Tensor& x, Call::Takes takes);

/// `b` as columns beside the matrices of `call`, whose batch it broadcasts.
Tensor right_hand_sides(Call& call, const Tensor& b);

/// The view of a tensor that may be undefined.
const View* view_or_null(const Tensor& x);

// What compositions and derivatives are written in.

double epsilon(DType dtype);
/// For each matrix, as (..., 1, 1), a power of two that brings its largest part near 1 if that is
/// near the ends of the range, and otherwise 1. Undefined if all would be 1.
Tensor factor_into_range(const Tensor& x);
Tensor identity(std::int64_t n, const Tensor& like);
/// The conjugate transpose, as a new tensor if it is complex.
Tensor adjoint(const Tensor& x);
/// The Hermitian matrix that has the lower triangle of `x`.
Tensor hermitian_from_lower(const Tensor& x);
/// Vectors as (..., 1, n), which scales columns, and as (..., n, 1), which scales rows.
Tensor as_row(const Tensor& x);
Tensor as_column(const Tensor& x);
/// The first `count` positions along an axis.
Tensor leading(const Tensor& x, std::int64_t axis, std::int64_t count);

}  // namespace argand::linalg
