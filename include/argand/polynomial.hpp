#pragma once

#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

// A polynomial is a vector of coefficients, real or complex, with the highest power first.

namespace argand {

/// The values at `x`, against which any further axes of `p` broadcast.
Tensor polyval(const Tensor& p, const Operand& x);
/// The derivative of order `m`.
Tensor polyder(const Tensor& p, std::int64_t m = 1);
/// The integral whose value at 0 is `constant`.
Tensor polyint(const Tensor& p, const Operand& constant = 0);

/// The eigenvalues of the companion matrix. They are real if `p` and all of them are.
Tensor roots(const Tensor& p);
/// The monic polynomial with a vector's roots, or a matrix's eigenvalues. It is real if they come
/// in conjugate pairs and require no gradient.
Tensor poly(const Tensor& zeros);

/// Each value's powers below `count`, in a row that falls unless `increasing`.
Tensor vander(const Tensor& x, std::optional<std::int64_t> count = {}, bool increasing = false);

struct PolynomialFit {
  Tensor coefficients;
  /// As `linalg::lstsq` gives them, for the Vandermonde matrix with its columns scaled to length 1.
  Tensor residuals, rank, singular_values;
  double rcond;
  /// Of the coefficients, if asked for.
  Tensor covariance;
};

/// `unscaled` takes the weights for the reciprocals of the deviations. `scaled` estimates their
/// common factor from the residuals.
enum class FitCovariance : std::uint8_t { none, scaled, unscaled };

/// The least-squares fit to a vector `y`, or to each column of a matrix. `weights` multiply the
/// residuals, and singular values below `rcond` times the largest count as 0.
PolynomialFit polyfit(const Tensor& x, const Tensor& y, std::int64_t degree,
                      std::optional<double> rcond = {}, const std::optional<Tensor>& weights = {},
                      FitCovariance covariance = FitCovariance::none);

}  // namespace argand
