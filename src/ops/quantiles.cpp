#include <algorithm>
#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/manipulation.hpp"
#include "argand/numeric.hpp"
#include "argand/reduce.hpp"
#include "argand/searching.hpp"
#include "argand/sorting.hpp"
#include "argand/statistics.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

/// Sorts long rows only around the `fractions` of their length, unless NaNs shorten them.
Tensor sort_around(const Tensor& rows, const Operand& fractions) {
  constexpr std::int64_t long_row = 1024;
  const std::int64_t count = rows.shape(1);
  if (count < long_row) return sort(rows);
  const Tensor places = to_tensor(fractions, DType::float64, rows.device()).detach() * count;
  if (places.size() == 0 || fuse([&] { return any(isnan(rows)); }).item<bool>()) return sort(rows);
  // No method looks further from a place than the values beside it.
  const auto first = static_cast<std::int64_t>(min(places).item<double>()) - 2;
  const auto last = static_cast<std::int64_t>(max(places).item<double>()) + 2;
  return partition(rows, {std::max<std::int64_t>(first, 0), std::min(last, count - 1)});
}

/// The values of each reduction as a row of a matrix, in order around `fractions`, with NaN last.
struct SortedRows {
  SortedRows(std::string_view op, const Tensor& x, const Operand& fractions,
             const std::optional<Axes>& given, bool keepdims) {
    if (x.is_complex()) fail_unordered(op, x.dtype());
    const Axes axes = normalize_axes(op, given, x.ndim());
    Axes last;
    std::int64_t count = 1;
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (axes.contains(axis)) {
        count *= x.shape(axis);
        last.insert(0, -1 - last.size());
      }
      if (keepdims || !axes.contains(axis))
        shape.push_back(axes.contains(axis) ? 1 : x.shape(axis));
    }
    values = count > 0 ? sort_around(reshape(moveaxis(x, axes, last), {shape.product(), count}),
                                     fractions)
                       : full({shape.product(), 1}, NAN, floating_type(x.dtype()), x.device());
  }

  Tensor values;  ///< An empty row holds one NaN.
  Shape shape;    ///< Of a reduction's result.
};

/// Where fractions `q` lie among `count` sorted values. It is fractional where two are blended.
Tensor quantile_position(QuantileMethod method, const Tensor& q, const Tensor& count) {
  const auto plotted = [&](double alpha, double beta) {
    return count * q + (alpha + q * (1 - alpha - beta)) - 1;
  };
  Tensor even = (count - 1) * q;
  switch (method) {
    case QuantileMethod::linear:
      return even;
    case QuantileMethod::lower:
      return floor(even);
    case QuantileMethod::higher:
      return ceil(even);
    case QuantileMethod::nearest:
      return round(even);
    case QuantileMethod::midpoint:
      return (floor(even) + ceil(even)) / 2;
    case QuantileMethod::inverted_cdf:
      return ceil(count * q) - 1;
    case QuantileMethod::averaged_inverted_cdf:
      return (ceil(count * q) - 1 + floor(count * q)) / 2;
    case QuantileMethod::closest_observation:
      return round(count * q) - 1;
    case QuantileMethod::interpolated_inverted_cdf:
      return plotted(0, 1);
    case QuantileMethod::hazen:
      return plotted(0.5, 0.5);
    case QuantileMethod::weibull:
      return plotted(0, 0);
    case QuantileMethod::median_unbiased:
      return plotted(1.0 / 3, 1.0 / 3);
    default:
      return plotted(0.375, 0.375);
  }
}

bool picks_a_value(QuantileMethod method) {
  using enum QuantileMethod;
  return method == lower || method == higher || method == nearest || method == inverted_cdf ||
         method == closest_observation;
}

Tensor quantiles(std::string_view op, const Tensor& x, const Operand& q,
                 const std::optional<Axes>& axes, bool keepdims, QuantileMethod method,
                 bool skips_nan) {
  const Tensor fractions = to_tensor(q, DType::float64, x.device());
  if (!all((fractions >= 0) & (fractions <= 1)).item<bool>())
    fail(op, "quantiles must be from 0 to 1, and percentiles from 0 to 100");
  const SortedRows rows(op, x, fractions, axes, keepdims);
  const Tensor lacks_values = isnan(slice(rows.values, 1, {-1}));
  const bool has_nan = any(lacks_values).item<bool>();
  const Tensor count = has_nan && skips_nan
                           ? maximum(count_nonzero(~isnan(rows.values), Axes{1}, true), 1)
                           : full({1, 1}, rows.values.shape(1), {}, x.device());
  const Tensor position = clip(quantile_position(method, ravel(fractions), count), 0, count - 1);
  const auto at = [&](const Tensor& whole) {
    return take_along_axis(rows.values, to_dtype(whole, DType::int64), 1);
  };
  Tensor result = at(floor(position));
  if (!picks_a_value(method)) {
    const Tensor low = widened(result);
    // At a whole position the next value has no weight, but gives `q` its slope.
    const Tensor high = widened(at(minimum(floor(position) + 1, count - 1)));
    const Tensor t = to_dtype(position - floor(position), low.dtype());
    const Tensor blend =
        where(isfinite(low) & isfinite(high), lerp(low, high, t), where(t == 0, low, low + high));
    result = to_dtype(blend, floating_type(x.dtype()));
  }
  if (has_nan && !skips_nan) result = where(lacks_values, NAN, result);
  Shape shape = fractions.shape();
  for (const std::int64_t length : rows.shape) shape.push_back(length);
  return reshape(matrix_transpose(result), shape);
}

}  // namespace

Tensor median(const Tensor& x, const std::optional<Axes>& axes, bool keepdims) {
  const SortedRows rows("median", x, 0.5, axes, keepdims);
  const std::int64_t count = rows.values.shape(1);
  const Tensor middle =
      mean(widened(slice(rows.values, 1, {(count - 1) / 2, count / 2 + 1})), Axes{1});
  const Tensor result = where(isnan(select(rows.values, 1, -1)), NAN, middle);
  return to_dtype(reshape(result, rows.shape), floating_type(x.dtype()));
}

Tensor quantile(const Tensor& x, const Operand& q, const std::optional<Axes>& axes, bool keepdims,
                QuantileMethod method) {
  return quantiles("quantile", x, q, axes, keepdims, method, false);
}

Tensor nanquantile(const Tensor& x, const Operand& q, const std::optional<Axes>& axes,
                   bool keepdims, QuantileMethod method) {
  return quantiles("nanquantile", x, q, axes, keepdims, method, true);
}

}  // namespace argand
