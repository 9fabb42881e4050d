#include "argand/calculus.hpp"

#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/scans.hpp"
#include "argand/searching.hpp"
#include "argand/sorting.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/interpolator.hpp"
#include "ops/along_axis.hpp"
#include "ops/at_precision.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

/// Values on straight lines between the rising `xp`, and level beyond them.
Tensor between_samples(const Tensor& x, const Tensor& xp, const Tensor& fp) {
  const Tensor first = select(xp, 0, 0);
  const Tensor last = select(xp, 0, -1);
  const Tensor next = concat({slice(fp, 0, {1}), slice(fp, 0, {-1})});
  const Tensor gaps = diff(xp, 1, 0, {}, last);
  if (any(gaps < 0).item<bool>()) fail("interp", "xp must not fall; sort it, and fp with it");
  const Tensor widths = where(gaps == 0, 1, gaps);
  const Tensor slopes = (next - fp) / widths;
  const Tensor cell = searchsorted(slice(xp, 0, {1}), x, Side::right);
  const Tensor start = take(xp, cell);
  const Tensor base = take(fp, cell);
  const auto offset = [&] { return where(x < first, first, where(x > last, last, x)) - start; };
  if (all(isfinite(slopes)).item<bool>()) {
    const Tensor slope = take(slopes, cell);
    return base + slope * offset();
  }
  const Tensor t = offset() / take(widths, cell);
  return where(t == 0, base, (1 - t) * base + t * take(next, cell));
}

/// Undefined if it takes `between_samples`.
Tensor interpolated_in_one_pass(const Tensor& x, const Tensor& xp, const Tensor& fp) {
  const auto* kernel = engine::optional_backend<engine::Interpolator>(x.device());
  if (kernel == nullptr || autograd::records({x, xp, fp})) return {};
  const auto packed = [](const Tensor& t) { return dense(t, t.dtype()); };
  Tensor y = allocate_tensor("interp", x.shape(), fp.dtype(), x.device());
  return kernel->try_interpolate(engine::read(packed(x)), engine::read(packed(xp)),
                                 engine::read(packed(fp)), view_of(y))
             ? y
             : Tensor();
}

}  // namespace

Tensor gradient(const Tensor& f, const Operand& spacing, std::int64_t given, int edge_order) {
  const int axis = normalize_axis("gradient", given, f.ndim());
  const std::int64_t length = f.shape(axis);
  if (edge_order < 1 || edge_order > 2 || length <= edge_order) {
    fail("gradient", "edge_order must be 1 or 2, and less than the axis's length, but they are ",
         edge_order, " and ", length);
  }
  const bool is_uniform = !spacing.is_tensor() || spacing.tensor().ndim() == 0;
  if (!is_uniform && spacing.tensor().shape() != Shape{length})
    fail("gradient", "positions of shape ", spacing.tensor().shape(), " do not match an axis of ",
         length);
  if (is_complex(common_type({spacing}))) fail<TypeError>("gradient", "the spacing must be real");

  const Tensor y = widened(f);
  const DType part = real_type(y.dtype());
  const Tensor steps =
      is_uniform ? to_tensor(spacing, part, f.device())
                 : along_axis(to_dtype(diff(widened(spacing.tensor())), part), axis, f.ndim());
  // Each takes `count` items from position `first` on.
  const auto step = [&](std::int64_t first, std::int64_t count) {
    return is_uniform ? steps : slice(steps, axis, {first, first + count});
  };
  const auto value = [&](std::int64_t first, std::int64_t count) {
    return slice(y, axis, {first, first + count});
  };
  const auto slope = [&](std::int64_t first, std::int64_t count) {
    return (value(first + 1, count) - value(first, count)) / step(first, count);
  };
  // A parabola's slope changes evenly from the middle of one step to that of the next.
  const auto extended = [&](std::int64_t near, std::int64_t far, std::int64_t count,
                            double towards) {
    const Tensor share = towards * step(near, count) / (step(near, count) + step(far, count));
    const Tensor own = slope(near, count);
    return own + (slope(far, count) - own) * share;
  };
  const auto at_end = [&](std::int64_t near, std::int64_t far) {
    return edge_order == 1 ? slope(near, 1) : extended(near, far, 1, -1);
  };
  Tensor result = empty_like(f, floating_type(f.dtype()));
  fuse([&] {
    assign(slice(result, axis, {1, -1}),
           is_uniform ? (value(2, length - 2) - value(0, length - 2)) / (2 * steps)
                      : extended(0, 1, length - 2, 1));
  });
  assign(slice(result, axis, {0, 1}), at_end(0, 1));
  assign(slice(result, axis, {-1}), at_end(length - 2, length - 3));
  return result;
}

Tensor trapezoid(const Tensor& y, const std::optional<Tensor>& x, const Operand& dx,
                 std::int64_t given) {
  const int axis = normalize_axis("trapezoid", given, y.ndim());
  if (x && x->ndim() == 1 && x->size() != y.shape(axis))
    fail("trapezoid", x->size(), " positions do not match axis ", axis, " of shape ", y.shape());
  const DType dtype = floating_type(common_type({y, x ? Operand(*x) : dx}));
  const DType wide = compute_type(dtype);
  return fuse([&] {
    const Tensor values = at_precision(y, wide);
    if (!x && !dx.is_tensor() && y.shape(axis) > 2) {
      const Tensor inside = sum(slice(values, axis, {1, -1}), Axes{axis});
      return to_dtype((inside + (select(values, axis, 0) + select(values, axis, -1)) * 0.5) * dx,
                      dtype);
    }
    Tensor steps;
    if (x)
      steps = x->ndim() == 1 ? along_axis(diff(at_precision(*x, wide)), axis, y.ndim())
                             : diff(at_precision(*x, wide), 1, given);
    const Tensor areas =
        (slice(values, axis, {1}) + slice(values, axis, {0, -1})) * (x ? Operand(steps) : dx);
    return to_dtype(sum(areas, Axes{axis - y.ndim()}) * 0.5, dtype);
  });
}

Tensor interp(const Tensor& x, const Tensor& xp, const Tensor& fp, const InterpOptions& options) {
  if (x.is_complex() || xp.is_complex()) fail_unordered("interp", common_type({x, xp}));
  if (xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0)
    fail("interp", "xp and fp must be vectors of one positive length, not shapes ", xp.shape(),
         " and ", fp.shape());
  const DType dtype = floating_type(common_type({x, xp, fp}));
  const DType wide = compute_type(dtype);
  Tensor points = at_precision(x, wide);
  Tensor positions = at_precision(xp, wide);
  Tensor values = at_precision(fp, wide);
  if (options.period) {
    const double period = std::abs(*options.period);
    if (!(period > 0)) fail("interp", "the period cannot be ", period);
    points = points % period;
    const Tensor order = pad(argsort(positions % period), {1}, {1}, PadMode::wrap);
    const Tensor turns = pad(zeros_like(positions), {1}, {1}, PadMode::constant,
                             linspace(-1, 1, 2, true, {}, x.device()));
    positions = take(positions % period, order) + turns * period;
    values = take(values, order);
  }
  return fuse([&] {
    Tensor y = interpolated_in_one_pass(points, positions, values);
    if (!y.defined()) y = between_samples(points, positions, values);
    if (options.left) y = where(points < select(positions, 0, 0), *options.left, y);
    if (options.right) y = where(points > select(positions, 0, -1), *options.right, y);
    return to_dtype(y, y.is_complex() ? complex_type(dtype) : dtype);
  });
}

}  // namespace argand
