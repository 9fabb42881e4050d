#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"
#include "ops/signal/convolution_methods.hpp"

namespace argand {
namespace signal {
namespace {

Tensor convolve_over(Method method, const Tensor& a, const Tensor& b, const Extent& extent) {
  if (!autograd::records({a, b})) return convolve_by(method, a, b, extent);
  Tensor result = convolve_by(method, a.detach(), b.detach(), extent).detach();
  autograd::record(
      "convolve", {a, b}, {result}, {autograd::if_needed_by(b, a), autograd::if_needed_by(a, b)},
      [method, extent](autograd::Backward& pass) {
        for (const int input : {0, 1}) {
          if (!pass.needs(input)) continue;
          const Tensor other = pass.saved(1 - input);
          Extent back = extent;
          for (int i = 0; i < extent.axes.size(); ++i) {
            back.first[i] = other.shape(extent.axes[i]) - 1 - extent.first[i];
            back.count[i] = pass.shape(input)[extent.axes[i]];
          }
          pass.give(input,
                    convolve_over(method, pass.grad(), conj(flip(other, extent.axes)), back));
        }
      });
  return result;
}

/// An axis along which an operand has one value only broadcasts, and is left out.
Extent extent_of(std::string_view op, const Shape& a, const Shape& b,
                 const ConvolveOptions& options) {
  const Axes axes = normalize_axes(op, options.axes, a.size());
  Extent extent;
  bool a_covers = true;
  bool b_covers = true;
  for (int axis = 0; axis < a.size(); ++axis) {
    const auto [shorter, longer] = std::minmax({a[axis], b[axis]});
    if (!axes.contains(axis)) {
      if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1)
        fail(op, "shapes ", a, " and ", b, " do not broadcast along axis ", axis);
      continue;
    }
    if (shorter == 0) fail(op, "shapes ", a, " and ", b, " leave no values along axis ", axis);
    if (b[axis] == 1 || (a[axis] == 1 && options.mode != Mode::same)) continue;
    a_covers &= a[axis] == longer;
    b_covers &= b[axis] == longer;
    const std::int64_t full = longer + shorter - 1;
    const std::int64_t count = options.mode == Mode::full
                                   ? full
                                   : (options.mode == Mode::same ? a[axis] : longer - shorter + 1);
    extent.axes.push_back(axis);
    extent.first.push_back((full - count) / 2);
    extent.count.push_back(count);
  }
  if (options.mode == Mode::valid && !a_covers && !b_covers)
    fail(op, "for mode 'valid', one of shapes ", a, " and ", b, " must cover the other");
  return extent;
}

Tensor checked_convolution(std::string_view op, const Tensor& a, const Tensor& b,
                           const ConvolveOptions& options) {
  if (a.ndim() != b.ndim())
    fail(op, "shapes ", a.shape(), " and ", b.shape(), " differ in their number of axes");
  require_same_device(op, a.device(), b.device());
  const Extent extent = extent_of(op, a.shape(), b.shape(), options);
  const DType common = common_type({a, b});
  const DType dtype = options.method == Method::fft ? floating_type(common) : common;
  const DType wide = is_inexact(dtype) ? compute_type(dtype) : dtype;
  const Tensor x = to_dtype(a, a.is_complex() ? wide : real_type(wide));
  const Tensor y = to_dtype(b, b.is_complex() ? wide : real_type(wide));
  if (extent.axes.empty()) return to_dtype(x * y, dtype);
  if (x.size() > 0 && y.size() > 0)
    return to_dtype(convolve_over(options.method, x, y, extent), dtype);
  // An empty batch: the product of empty tensors has the right history.
  Tensor none = x;
  Tensor other = y;
  for (const std::int64_t axis : extent.axes) {
    none = slice(none, axis, {0, 1});
    other = slice(other, axis, {0, 1});
  }
  none = none * other;
  Shape shape = none.shape();
  for (int i = 0; i < extent.axes.size(); ++i) shape[extent.axes[i]] = extent.count[i];
  return astype(reshape(none, shape), dtype);
}

Tensor as_vector(std::string_view op, const Tensor& x) {
  if (x.ndim() > 1)
    fail(op, "it takes vectors, not shape ", x.shape(), "; signal.", op, " takes any shape");
  return x.ndim() == 1 ? x : ravel(x);
}

}  // namespace

Tensor convolve(const Tensor& a, const Tensor& b, const ConvolveOptions& options) {
  return checked_convolution("convolve", a, b, options);
}

Tensor correlate(const Tensor& a, const Tensor& b, const ConvolveOptions& options) {
  const Axes axes = normalize_axes("correlate", options.axes, b.ndim());
  return checked_convolution("correlate", a, flip(b.is_complex() ? conj(b) : b, axes), options);
}

}  // namespace signal

Tensor convolve(const Tensor& a, const Tensor& v, signal::Mode mode) {
  Tensor longer = signal::as_vector("convolve", a);
  Tensor shorter = signal::as_vector("convolve", v);
  if (shorter.size() > longer.size()) std::swap(longer, shorter);
  return signal::convolve(longer, shorter, {mode, signal::Method::direct});
}

Tensor correlate(const Tensor& a, const Tensor& v, signal::Mode mode) {
  const Tensor x = signal::as_vector("correlate", a);
  const Tensor y = signal::as_vector("correlate", v);
  const signal::ConvolveOptions options{mode, signal::Method::direct};
  // NumPy swaps the operands in this way, which moves the middle that `same` keeps.
  return y.size() > x.size() ? conj(flip(signal::correlate(y, x, options)))
                             : signal::correlate(x, y, options);
}

}  // namespace argand
