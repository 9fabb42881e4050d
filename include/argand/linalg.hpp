#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "argand/error.hpp"
#include "argand/matmul.hpp"
#include "argand/tensor.hpp"

// Matrices lie in the last two axes, and the others are a batch. Integers compute as float64, and
// narrow floats in float32. A matrix that holds NaN or an infinity gives NaN.

namespace argand::linalg {

/// A matrix is singular or not positive definite, or an iteration did not converge. The message
/// gives the matrix's index in the batch.
class LinAlgError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// The x of a x = b. A `b` with one axis is a vector; otherwise its columns are solved for.
Tensor solve(const Tensor& a, const Tensor& b);
/// The same, reading one triangle of `a`, and not its diagonal if that is `unit_diagonal`.
Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal = false);
/// The inverse of each square matrix.
Tensor inv(const Tensor& x);
/// The x of `tensordot(a, x, x.ndim()) == b`, once `axes` of `a` have moved to the end.
Tensor tensorsolve(const Tensor& a, const Tensor& b, const std::optional<Axes>& axes = {});
/// The inverse of `a` as a matrix whose rows are its first `row_axes` axes.
Tensor tensorinv(const Tensor& a, std::int64_t row_axes = 2);
/// The determinant.
Tensor det(const Tensor& x);

struct Slogdet {
  Tensor sign;  ///< Of modulus 1, or 0.
  Tensor logabsdet;
};
/// The determinant as a sign and a logarithm, which do not overflow.
Slogdet slogdet(const Tensor& x);

/// The L of x = L L^H from the lower triangle, or the U of x = U^H U from the upper one.
Tensor cholesky(const Tensor& x, bool upper = false);

/// `reduced` gives Q as many columns as the rank can be, `complete` a square Q, and `r` none.
enum class QrMode : std::uint8_t { reduced, complete, r };
struct Qr {
  Tensor q, r;
};
/// x = q r, with orthonormal columns and an upper triangle.
Qr qr(const Tensor& x, QrMode mode = QrMode::reduced);

/// The eigenvectors are columns of length 1.
struct Eigensystem {
  Tensor eigenvalues, eigenvectors;
};
/// The eigenvalues, ascending, and eigenvectors of a Hermitian matrix, from one triangle.
Eigensystem eigh(const Tensor& x, bool upper = false);
Tensor eigvalsh(const Tensor& x, bool upper = false);
/// The same for any square matrix, in no order. The results are complex.
Eigensystem eig(const Tensor& x);
Tensor eigvals(const Tensor& x);

/// x = u diag(s) vh, with `s` descending.
struct Svd {
  Tensor u, s, vh;
};
/// The singular value decomposition. With `hermitian`, here and below, only the lower triangle is
/// read, by the quicker `eigh`.
Svd svd(const Tensor& x, bool full_matrices = true, bool hermitian = false);
Tensor svdvals(const Tensor& x, bool hermitian = false);

/// Singular values count as 0 unless they exceed both `atol` and `rtol` times the largest. Either
/// may be a tensor that broadcasts to the batch. With neither, `rtol` is max(m, n) epsilon. A
/// negative one stands for its default, as in LAPACK.
struct Tolerance {
  std::optional<Operand> rtol = {};
  std::optional<Operand> atol = {};
};

/// The first `rank` singular triplets at most, and none that a given tolerance cuts. A batch keeps
/// as many as any of its matrices needs, with zeros in `s` for those that need fewer.
Svd truncated_svd(const Tensor& x, std::optional<std::int64_t> rank,
                  const Tolerance& tolerance = {}, bool hermitian = false);
/// The number of singular values above the tolerance.
Tensor matrix_rank(const Tensor& x, const Tolerance& tolerance = {}, bool hermitian = false);
/// The Moore-Penrose inverse.
Tensor pinv(const Tensor& x, const Tolerance& tolerance = {}, bool hermitian = false);

struct Lstsq {
  Tensor solution;
  /// The squared norm for each column of `b`. Empty unless each `a` is tall and of full rank.
  Tensor residuals;
  Tensor rank, singular_values;
};
/// The least x that minimises |a x - b|, with `b` as in `solve`. The singular values are most of
/// the work. Given `triangle`, it may leave them undefined and put there a matrix that has the
/// same.
Lstsq lstsq(const Tensor& a, const Tensor& b, const Tolerance& tolerance = {},
            Tensor* triangle = nullptr);

/// sum(|x|^ord)^(1/ord) over the given axes or all, with no overflow or underflow on the way. An
/// infinite `ord` gives the greatest or least modulus, and 0 the count of non-zero values.
Tensor vector_norm(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
                   double ord = 2);

/// The greatest or least sum of moduli down a column or along a row, or singular value.
enum class MatrixNorm : std::uint8_t {
  frobenius,
  nuclear,
  max_column,
  min_column,
  max_row,
  min_row,
  max_singular,
  min_singular,
};
/// The norm of each matrix.
Tensor matrix_norm(const Tensor& x, MatrixNorm ord = MatrixNorm::frobenius, bool keepdims = false);
/// The norm of a matrix times that of its inverse, or infinity if it has none.
Tensor cond(const Tensor& x, MatrixNorm ord = MatrixNorm::max_singular);

/// The matrix exponential.
Tensor expm(const Tensor& x);
/// The product of `n` copies. Integers stay so, unless `n` is negative.
Tensor matrix_power(const Tensor& x, std::int64_t n);
/// The product of matrices, in the cheapest order. The first and the last may be vectors.
Tensor multi_dot(const std::vector<Tensor>& matrices);

/// The cross product of vectors of length 3 along an axis.
Tensor cross(const Tensor& x1, const Tensor& x2, std::int64_t axis = -1);
/// The matrix of x1[i] * x2[j], for two vectors.
Tensor outer(const Tensor& x1, const Tensor& x2);
/// The sum of each matrix's diagonal, which is above the main one if `offset` is positive.
Tensor trace(const Tensor& x, std::int64_t offset = 0, std::optional<DType> dtype = {});

}  // namespace argand::linalg
