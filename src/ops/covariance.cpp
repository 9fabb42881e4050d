#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/matmul.hpp"
#include "argand/numeric.hpp"
#include "argand/reduce.hpp"
#include "argand/statistics.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

/// Weights of the shape of `x`, or of its `axes` alone, laid out to broadcast against it.
Tensor aligned_weights(const Tensor& x, const Tensor& weights, const Axes& axes) {
  if (weights.shape() == x.shape()) return weights;
  Shape expected;
  Axes front;
  for (const std::int64_t axis : axes) {
    front.push_back(expected.size());
    expected.push_back(x.shape(axis));
  }
  if (weights.shape() != expected) {
    fail("average", "weights of shape ", weights.shape(), " match neither shape ", x.shape(),
         " nor its axes ", axes);
  }
  while (expected.size() < x.ndim()) expected.push_back(1);
  return moveaxis(reshape(weights, expected), front, axes);
}

Tensor as_variables(std::string_view op, const Tensor& x) {
  if (x.ndim() > 2) fail(op, "it takes a vector or a matrix, not shape ", x.shape());
  return widened(x.ndim() == 2 ? x : reshape(x, {1, x.size()}));
}

Tensor observation_weights(const std::optional<Tensor>& weights, const Tensor& rows) {
  if (!weights) return {};
  if (weights->shape() != Shape{rows.shape(1)} || weights->is_complex() ||
      any(*weights < 0).item<bool>()) {
    fail("cov", "it needs ", rows.shape(1), " real weights, none of them negative");
  }
  return to_dtype(*weights, real_type(rows.dtype()));
}

Tensor products_of_rows(const Tensor& a, const Tensor& b) {
  return matmul(a, matrix_transpose(b.is_complex() ? conj(b) : b));
}

}  // namespace

Average average(const Tensor& x, const std::optional<Tensor>& weights,
                const std::optional<Axes>& given, bool keepdims) {
  if (!weights) {
    const Tensor value = mean(x, given, keepdims);
    const Tensor count = full({}, x.size() / std::max<std::int64_t>(value.size(), 1),
                              compute_type(value.dtype()), x.device());
    return {value, broadcast_to(count, value.shape())};
  }
  const Axes axes = normalize_axes("average", given, x.ndim());
  const DType dtype = floating_type(common_type({x, *weights}));
  const DType wide = compute_type(dtype);
  const Average result = fuse([&] {
    const Tensor w = to_dtype(aligned_weights(x, *weights, axes),
                              weights->is_complex() ? wide : real_type(wide));
    const Tensor total = sum(w, axes, keepdims);
    return Average{to_dtype(sum(x * w, axes, keepdims) / total, dtype), total};
  });
  if (any(result.weight == 0).item<bool>()) fail("average", "the weights sum to 0");
  return {result.value, broadcast_to(to_dtype(result.weight, wide), result.value.shape())};
}

Tensor cov(const Tensor& x, double correction, const std::optional<Tensor>& fweights,
           const std::optional<Tensor>& aweights) {
  const Tensor rows = as_variables("cov", x);
  const Tensor counts = observation_weights(fweights, rows);
  const Tensor trust = observation_weights(aweights, rows);
  if (fweights && any(counts != round(counts)).item<bool>())
    fail("cov", "fweights must be whole numbers");
  const Tensor matrix = fuse([&] {
    if (!fweights && !aweights) {
      const Tensor deviations = rows - mean(rows, Axes{1}, true);
      return products_of_rows(deviations, deviations) /
             std::max(static_cast<double>(rows.shape(1)) - correction, 0.0);
    }
    const Tensor w = fweights && aweights ? counts * trust : (fweights ? counts : trust);
    const Tensor total = sum(w);
    const Tensor deviations = rows - average(rows, w, Axes{1}, true).value;
    const Tensor divisor =
        aweights ? total - correction * sum(w * trust) / total : total - correction;
    return products_of_rows(deviations * w, deviations) / maximum(divisor, 0);
  });
  return to_dtype(squeeze(matrix), floating_type(x.dtype()));
}

Tensor corrcoef(const Tensor& x) {
  const Tensor rows = as_variables("corrcoef", x);
  const Tensor matrix = fuse([&] {
    // Each variable is scaled to at most 1, so that no square leaves the range.
    const Tensor deviations = rows - mean(rows, Axes{1}, true);
    const Tensor scaled =
        rows.size() > 0 ? deviations / max(abs(deviations.detach()), Axes{1}, true) : deviations;
    const Tensor products = products_of_rows(scaled, scaled);
    const Tensor lengths = sqrt(real(diagonal(products)));
    const Tensor ratios = products / outer(lengths, lengths);
    // Rounding can take a part just past 1, which says nothing about its slope.
    const Tensor parts = ratios.is_complex() ? view_as_real(ratios) : ratios;
    const Tensor limited = parts + (clip(parts.detach(), -1, 1) - parts.detach());
    return ratios.is_complex() ? view_as_complex(ascontiguousarray(limited)) : limited;
  });
  return to_dtype(squeeze(matrix), floating_type(x.dtype()));
}

}  // namespace argand
