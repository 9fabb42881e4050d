#include "argand/reduce.hpp"

#include <algorithm>
#include <cmath>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/step.hpp"
#include "ops/direct_fold.hpp"
#include "ops/signature.hpp"

namespace argand {
namespace {

using engine::Op;

/// Which axes a call reduces, and the shapes that follow.
struct Reduction {
  Reduction(std::string_view op, const Tensor& x, const std::optional<Axes>& given, bool keepdims)
      : name(op), axes(normalize_axes(op, given, x.ndim())) {
    for (int axis = 0; axis < x.ndim(); ++axis) {
      const bool reduced = axes.contains(axis);
      const std::int64_t length = x.shape()[axis];
      if (reduced) terms *= length;
      kept_shape.push_back(reduced ? 1 : length);
      if (keepdims || !reduced) shape.push_back(kept_shape.back());
    }
  }

  std::string_view name;
  Axes axes;
  Shape shape;
  Shape kept_shape;  ///< With the reduced axes at length 1.
  std::int64_t terms = 1;
};

void record_sum(const Reduction& reduction, const Tensor& x, const Tensor& total, bool average) {
  autograd::record(reduction.name, {x}, {total}, {},
                   [kept = reduction.kept_shape,
                    divisor = average ? reduction.terms : 1](autograd::Backward& pass) {
                     const Tensor g = reshape(pass.grad(), kept);
                     pass.give(0, divisor > 1 ? g / divisor : g);
                   });
}

/// Ties share the gradient equally.
void record_extreme(const Reduction& reduction, const Tensor& x, const Tensor& extreme) {
  autograd::record(reduction.name, {x}, {extreme}, {x, extreme},
                   [kept = reduction.kept_shape, axes = reduction.axes](autograd::Backward& pass) {
                     const Tensor values = pass.saved(0);
                     const Tensor g = reshape(pass.grad(), kept);
                     const Tensor chosen = (values == reshape(pass.saved(1), kept)) | isnan(values);
                     pass.give(0, where(chosen, g / sum(chosen, axes, true, g.dtype()), 0));
                   });
}

/// `value`, which is the result of reducing no terms, as a function of `x`.
Tensor of_no_terms(const Reduction& reduction, const Tensor& x, Tensor value) {
  if (autograd::records({x})) record_sum(reduction, x, value, false);
  return value;
}

Tensor fold(const Reduction& reduction, Op op, const Tensor& x, DType compute,
            bool average = false) {
  Tensor result = make_tensor(new_view(reduction.name, reduction.shape, compute, x.device()));
  engine::Step step(engine::StepKind::reduce, x.shape());
  step.op = op;
  step.compute = compute;
  step.average = average;
  step.add_input(view_of(x));
  const Shape& kept = reduction.kept_shape;
  step.set_output({view_of(result).storage, 0, compute, kept, contiguous_strides(kept)}, true);
  engine::submit(step);
  if (autograd::records({x}) && is_inexact(compute)) {
    op == Op::add ? record_sum(reduction, x, result, average)
                  : record_extreme(reduction, x, result);
  }
  return result;
}

/// The dtype of a sum or a product, as the Array API has it.
DType total_type(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return kind(dtype) == DTypeKind::unsigned_int ? DType::uint64 : DType::int64;
}

Tensor extreme(std::string_view name, Op op, const Tensor& x, const std::optional<Axes>& axes,
               bool keepdims) {
  const Reduction reduction(name, x, axes, keepdims);
  if (x.is_complex()) fail_unordered(name, x.dtype());
  if (reduction.terms == 0)
    fail(name, "axes ", reduction.axes, " of shape ", x.shape(), " hold no values");
  return to_dtype(fold(reduction, op, x, compute_type(x.dtype())), x.dtype());
}

/// The product of `count` slices of an axis, each `length` long, from `first` on.
Tensor multiply_slices(const Tensor& x, std::int64_t axis, std::int64_t first, std::int64_t count,
                       std::int64_t length) {
  if (count == 1) return slice(x, axis, {first, first + length});
  const std::int64_t half = count / 2;
  return multiply_slices(x, axis, first, half, length) *
         multiply_slices(x, axis, first + half * length, count - half, length);
}

/// Multiplies slices of an axis until one element is left. The derivative is then right beside
/// zeros too.
Tensor multiply_along(Tensor x, std::int64_t axis) {
  constexpr std::int64_t short_row = 256;
  constexpr std::int64_t small = 4096;
  Tensor leftovers;
  for (std::int64_t length = x.shape(axis); length > 1; length = x.shape(axis)) {
    const bool is_small = x.size() <= small;
    if (!is_small && length <= short_row && x.strides()[axis] == 1) {
      x = moveaxis(copy(moveaxis(x, {axis}, {0})), {0}, {axis});
    }
    // More slices at once make fewer passes over memory, but more calls.
    const std::int64_t count = is_small ? 2 : std::min<std::int64_t>(length, 4);
    if (const std::int64_t spare = length % count; spare > 0) {
      const Tensor last = multiply_slices(x, axis, length - spare, spare, 1);
      leftovers = leftovers.defined() ? leftovers * last : last;
    }
    x = fuse([&] { return multiply_slices(x, axis, 0, count, length / count); });
  }
  return leftovers.defined() ? x * leftovers : x;
}

/// Whether every product is finite and not 0. If not, a partial one may have left the range
/// needlessly, or a complex one lost an infinity.
bool is_in_range(const Tensor& products) {
  const auto total =
      (products.size() == 1 ? products : sum(products / products)).item<complex128>();
  return total != 0.0 && std::isfinite(total.real() + total.imag());
}

}  // namespace

Tensor direct_fold(std::string_view name, Op op, const Tensor& x, const std::optional<Axes>& axes,
                   bool keepdims) {
  if (x.device() != Device::cpu || !is_inexact(x.dtype()) || x.size() == 0 ||
      autograd::records({x})) {
    return {};
  }
  return fold(Reduction(name, x, axes, keepdims), op, x, compute_type(x.dtype()));
}

Tensor sum(const Tensor& x, const std::optional<Axes>& axes, bool keepdims,
           std::optional<DType> dtype) {
  if (dtype && dtype != x.dtype()) {
    return fuse([&] { return sum(to_dtype(x, *dtype), axes, keepdims, dtype); });
  }
  const Reduction reduction("sum", x, axes, keepdims);
  const DType total = total_type(x.dtype());
  if (reduction.terms == 0)
    return of_no_terms(reduction, x, zeros(reduction.shape, dtype.value_or(total), x.device()));
  return to_dtype(fold(reduction, Op::add, x, compute_type(total)), dtype.value_or(total));
}

Tensor mean(const Tensor& x, const std::optional<Axes>& axes, bool keepdims) {
  const Reduction reduction("mean", x, axes, keepdims);
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : DType::float64;
  if (reduction.terms == 0)
    return of_no_terms(reduction, x, zeros(reduction.shape, dtype, x.device()) / 0);
  return to_dtype(fold(reduction, Op::add, x, compute_type(dtype), true), dtype);
}

Tensor prod(const Tensor& x, const std::optional<Axes>& axes, bool keepdims,
            std::optional<DType> dtype) {
  const DType total = dtype.value_or(total_type(x.dtype()));
  const Tensor factors = to_dtype(x, total);
  const Tensor direct = direct_fold("prod", Op::multiply, factors, axes, keepdims);
  if (direct.defined() && is_in_range(direct)) return to_dtype(direct, total);
  const Reduction reduction("prod", x, axes, keepdims);
  if (reduction.terms == 0)
    return of_no_terms(reduction, x, ones(reduction.shape, total, x.device()));
  Tensor product = to_dtype(factors, compute_type(total));
  for (const std::int64_t axis : reduction.axes) product = multiply_along(product, axis);
  return astype(reshape(product, reduction.shape), total);
}

Tensor max(const Tensor& x, const std::optional<Axes>& axes, bool keepdims) {
  return extreme("max", Op::maximum, x, axes, keepdims);
}

Tensor min(const Tensor& x, const std::optional<Axes>& axes, bool keepdims) {
  return extreme("min", Op::minimum, x, axes, keepdims);
}

Tensor any(const Tensor& x, const std::optional<Axes>& axes, bool keepdims) {
  const Reduction reduction("any", x, axes, keepdims);
  if (reduction.terms == 0) return zeros(reduction.shape, DType::bool_, x.device());
  return fold(reduction, Op::maximum, x, DType::bool_);
}

Tensor all(const Tensor& x, const std::optional<Axes>& axes, bool keepdims) {
  const Reduction reduction("all", x, axes, keepdims);
  if (reduction.terms == 0) return ones(reduction.shape, DType::bool_, x.device());
  return fold(reduction, Op::minimum, x, DType::bool_);
}

}  // namespace argand
