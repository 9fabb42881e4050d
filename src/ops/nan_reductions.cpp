#include "argand/nan_reductions.hpp"

#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/scans.hpp"
#include "argand/searching.hpp"
#include "argand/statistics.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/apply.hpp"
#include "ops/composite.hpp"
#include "ops/direct_fold.hpp"

namespace argand {
namespace {

using engine::Op;
using MaybeAxes = std::optional<Axes>;
using MaybeAxis = std::optional<std::int64_t>;

Tensor nans_as(const Tensor& x, const Operand& value) {
  if (!is_inexact(x.dtype())) return x;
  return x.is_complex() ? where(isnan(x), value, x) : apply(Op::nan_to_num, {x, value, HUGE_VAL});
}

/// A float, so that it is summed in the same pass as the values.
Tensor count_numbers(const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  const DType dtype = real_type(x.dtype());
  return sum(where(isnan(x), full({}, 0, dtype, x.device()), 1), axes, keepdims);
}

Tensor nan_spread(std::string_view op, const Tensor& x, const MaybeAxes& given, bool keepdims,
                  double correction, bool root) {
  const Axes axes = normalize_axes(op, given, x.ndim());
  const Tensor wide = widened(x);
  // Values that equal the mean add nothing but their number.
  const Tensor filled = fuse([&] { return nans_as(wide, nanmean(wide, axes, true)); });
  const Tensor spread = root ? std(filled, axes, keepdims) : var(filled, axes, keepdims);
  return fuse([&] {
    const Tensor divisor = count_numbers(wide, axes, keepdims) - correction;
    const Tensor ratio =
        (x.size() / std::max<std::int64_t>(spread.size(), 1)) / where(divisor > 0, divisor, NAN);
    return to_dtype(spread * (root ? sqrt(ratio) : ratio), real_type(floating_type(x.dtype())));
  });
}

/// `op` is `fmax` or `fmin`.
Tensor nan_extreme(Op op, const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  const auto extreme = op == Op::fmax ? max : min;
  if (!is_inexact(x.dtype()) || x.is_complex()) return extreme(x, axes, keepdims);
  const Tensor direct = direct_fold(op == Op::fmax ? "nanmax" : "nanmin", op, x, axes, keepdims);
  if (direct.defined()) return to_dtype(direct, x.dtype());
  const double worst = op == Op::fmax ? -HUGE_VAL : HUGE_VAL;
  Tensor best = fuse([&] { return extreme(nans_as(widened(x), worst), axes, keepdims); });
  if (any(best == worst).item<bool>()) best = where(all(isnan(x), axes, keepdims), NAN, best);
  return to_dtype(best, x.dtype());
}

Tensor nan_position(std::string_view op, decltype(&nanmax) extreme, const Tensor& x, MaybeAxis axis,
                    bool keepdims) {
  const Tensor best = extreme(x.detach(), axis ? MaybeAxes({*axis}) : std::nullopt, true);
  if (any(isnan(best)).item<bool>()) fail(op, "all the values to choose from are NaN");
  return argmax(x == best, axis, keepdims);
}

}  // namespace

Tensor nansum(const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  return fuse([&] { return sum(nans_as(x, 0), axes, keepdims); });
}

Tensor nanprod(const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  return fuse([&] { return prod(nans_as(x, 1), axes, keepdims); });
}

Tensor nanmean(const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  if (!is_inexact(x.dtype())) return mean(x, axes, keepdims);
  return fuse([&] {
    const Tensor wide = widened(x);
    return to_dtype(nansum(wide, axes, keepdims) / count_numbers(wide, axes, keepdims), x.dtype());
  });
}

Tensor nanmax(const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  return nan_extreme(Op::fmax, x, axes, keepdims);
}

Tensor nanmin(const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  return nan_extreme(Op::fmin, x, axes, keepdims);
}

Tensor nanmedian(const Tensor& x, const MaybeAxes& axes, bool keepdims) {
  return nanquantile(x, 0.5, axes, keepdims);
}

Tensor nanvar(const Tensor& x, const MaybeAxes& axes, bool keepdims, double correction) {
  return nan_spread("nanvar", x, axes, keepdims, correction, false);
}

Tensor nanstd(const Tensor& x, const MaybeAxes& axes, bool keepdims, double correction) {
  return nan_spread("nanstd", x, axes, keepdims, correction, true);
}

Tensor nanargmax(const Tensor& x, MaybeAxis axis, bool keepdims) {
  return nan_position("nanargmax", nanmax, x, axis, keepdims);
}

Tensor nanargmin(const Tensor& x, MaybeAxis axis, bool keepdims) {
  return nan_position("nanargmin", nanmin, x, axis, keepdims);
}

Tensor nancumsum(const Tensor& x, MaybeAxis axis, std::optional<DType> dtype) {
  return cumsum(fuse([&] { return nans_as(x, 0); }), axis, dtype);
}

Tensor nancumprod(const Tensor& x, MaybeAxis axis, std::optional<DType> dtype) {
  return cumprod(fuse([&] { return nans_as(x, 1); }), axis, dtype);
}

}  // namespace argand
