#include "argand/statistics.hpp"

#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

std::int64_t term_count(const Tensor& x, const Axes& axes) {
  std::int64_t count = 1;
  for (const std::int64_t axis : axes) count *= x.shape()[axis];
  return count;
}

/// Rounds a result whose reduced axes have length 1, and drops them unless `keepdims`.
Tensor finish(const Tensor& kept, const Axes& axes, bool keepdims, DType dtype) {
  return to_dtype(keepdims ? kept : squeeze(kept, axes), dtype);
}

/// Whether sums of squares neither overflowed nor lost digits to underflow.
bool is_in_safe_range(const Tensor& squares) {
  const FloatFormat& format = float_format(squares.dtype());
  const double least = format.smallest_normal / format.eps;
  return all((squares > least) & isfinite(squares)).item<bool>();
}

/// The variance or its root, from deviations that are scaled to at most 1.
Tensor scaled_spread(const Tensor& x, const Axes& axes, double divisor, bool root) {
  // Huge values are quartered first, so that their differences and moduli are finite.
  const Tensor shrink =
      to_dtype(where(max(abs(x.detach()), axes, true) > 1, 0.25, 1), real_type(x.dtype()));
  const Tensor shrunk = x * shrink;
  const Tensor deviations = shrunk - mean(shrunk, axes, true);
  const Tensor largest = max(abs(deviations.detach()), axes, true);
  const Tensor scale = where(largest == 0, 1, largest);
  const Tensor ratio = sum(abs2(deviations / scale), axes, true) / divisor;
  if (!root) return ratio * scale * scale / square(shrink);
  return where(ratio == 0, 0, sqrt(where(ratio == 0, 1, ratio))) * scale / shrink;
}

Tensor spread(std::string_view op, const Tensor& x, const std::optional<Axes>& given, bool keepdims,
              double correction, bool root) {
  const Axes axes = normalize_axes(op, given, x.ndim());
  const double divisor = static_cast<double>(term_count(x, axes)) - correction;
  const Tensor kept = fuse([&] {
    const Tensor wide = widened(x);
    const Tensor squares = sum(abs2(wide - mean(wide, axes, true)), axes, true);
    if (x.size() == 0 || divisor <= 0) return squares * NAN;
    const Tensor variance = squares / divisor;
    if (!is_in_safe_range(variance)) return scaled_spread(wide, axes, divisor, root);
    return root ? sqrt(variance) : variance;
  });
  return finish(kept, axes, keepdims, real_type(floating_type(x.dtype())));
}

}  // namespace

Tensor var(const Tensor& x, const std::optional<Axes>& axes, bool keepdims, double correction) {
  return spread("var", x, axes, keepdims, correction, false);
}

Tensor std(const Tensor& x, const std::optional<Axes>& axes, bool keepdims, double correction) {
  return spread("std", x, axes, keepdims, correction, true);
}

Tensor logsumexp(const Tensor& x, const std::optional<Axes>& given, bool keepdims) {
  const Axes axes = normalize_axes("logsumexp", given, x.ndim());
  const Tensor kept = fuse([&] {
    const Tensor wide = widened(x);
    if (x.size() == 0) return log(sum(wide, axes, true));
    const Tensor peak = max(real(wide.detach()), axes, true);
    const Tensor shift = where(isfinite(peak), peak, 0);
    return log(sum(exp(wide - shift), axes, true)) + shift;
  });
  return finish(kept, axes, keepdims, floating_type(x.dtype()));
}

}  // namespace argand
