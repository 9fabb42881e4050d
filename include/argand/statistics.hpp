#pragma once

#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

// Reductions, with axes as in reduce.hpp. Integers give float64.

namespace argand {

/// The squared distances from the mean, summed and divided by their number less `correction`. It is
/// real, and nothing overflows or underflows on the way to a result that the dtype holds.
Tensor var(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
           double correction = 0);
/// The square root of `var`. Its gradient at 0 is 0.
Tensor std(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
           double correction = 0);

/// The middle value, or the mean of the middle two. NaN if any value is.
Tensor median(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);

/// log(sum(exp(x))), without overflow.
Tensor logsumexp(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);

/// NumPy's methods. The first five are at position q (n - 1) among n sorted values.
enum class QuantileMethod : std::uint8_t {
  linear,
  lower,
  higher,
  nearest,
  midpoint,
  inverted_cdf,
  averaged_inverted_cdf,
  closest_observation,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
};

/// The values below which fractions `q` of them lie, with the axes of `q` first. NaN if any is.
Tensor quantile(const Tensor& x, const Operand& q, const std::optional<Axes>& axes = {},
                bool keepdims = false, QuantileMethod method = QuantileMethod::linear);
/// The same, leaving NaNs out.
Tensor nanquantile(const Tensor& x, const Operand& q, const std::optional<Axes>& axes = {},
                   bool keepdims = false, QuantileMethod method = QuantileMethod::linear);

struct Average {
  Tensor value;
  Tensor weight;  ///< The sum of the weights, read-only.
};
/// The weighted mean. The weights have the shape of `x`, or of the given axes alone.
Average average(const Tensor& x, const std::optional<Tensor>& weights = {},
                const std::optional<Axes>& axes = {}, bool keepdims = false);

/// The covariances of the rows, with the second of each pair conjugated. Each column counts
/// `fweights` times, and is trusted in proportion to `aweights`. One row gives a scalar.
Tensor cov(const Tensor& x, double correction = 1, const std::optional<Tensor>& fweights = {},
           const std::optional<Tensor>& aweights = {});
/// The covariances divided by both deviations.
Tensor corrcoef(const Tensor& x);

}  // namespace argand
