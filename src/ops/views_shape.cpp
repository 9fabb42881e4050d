#include <algorithm>
#include <bitset>
#include <utility>

#include "argand/cast.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/alias.hpp"

namespace argand {
namespace {

using autograd::Backward;

Shape resolve_unknown_length(const Tensor& x, const Shape& requested) {
  Shape shape;
  int unknown = -1;
  for (const std::int64_t length : requested) {
    if (length == -1 && std::exchange(unknown, shape.size()) >= 0)
      fail("reshape", "only one length may be -1, but the shape is ", requested);
    shape.push_back(length == -1 ? 1 : length);
  }
  checked_nbytes("reshape", shape, x.dtype());
  const std::int64_t size = x.size();
  const std::int64_t known = shape.product();
  if (unknown < 0 ? known != size : known == 0 || size % known != 0)
    fail("reshape", "shape ", x.shape(), " cannot become ", requested);
  if (unknown >= 0) shape[unknown] = size / known;
  return shape;
}

/// `view` shows the elements of `x` in the same row-major order.
Tensor reshaped(const Tensor& x, View&& view) {
  return alias("reshape", x, std::move(view),
               [](Backward& pass) { pass.give(0, reshape(pass.grad(), pass.shape(0))); });
}

/// A view whose axis i is axis `source_axis(i)` of `x`.
template <class SourceAxis>
Tensor permuted(const Tensor& x, SourceAxis source_axis) {
  const View& source = view_of(x);
  View view{source.storage, source.offset, source.dtype, {}, {}};
  for (int axis = 0; axis < source.shape.size(); ++axis) {
    view.shape.push_back(source.shape[source_axis(axis)]);
    view.strides.push_back(source.strides[source_axis(axis)]);
  }
  if (!x.impl().requires_grad()) return alias(x, std::move(view));
  Axes inverse = source.shape;
  for (int axis = 0; axis < inverse.size(); ++axis) inverse[source_axis(axis)] = axis;
  return alias("permute_dims", x, std::move(view),
               [inverse](Backward& pass) { pass.give(0, permute_dims(pass.grad(), inverse)); });
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape, std::optional<bool> copy) {
  const View& source = view_of(x);
  View view{source.storage, source.offset, source.dtype, resolve_unknown_length(x, shape), {}};
  const auto strides =
      copy == true ? std::nullopt : reshaped_strides(source.shape, source.strides, view.shape);
  if (!strides) {
    if (copy == false) {
      fail("reshape", "shape ", x.shape(), " with strides ", x.strides(), " cannot become ",
           view.shape, " without a copy");
    }
    return reshape(argand::copy(x), view.shape);
  }
  view.strides = *strides;
  return reshaped(x, std::move(view));
}

Tensor expand_dims(const Tensor& x, const Axes& axes) {
  const int ndim = x.ndim() + axes.size();
  const Axes added = normalize_axes("expand_dims", axes, ndim);
  Shape shape;
  const auto* length = x.shape().begin();
  for (int axis = 0; axis < ndim; ++axis) shape.push_back(added.contains(axis) ? 1 : *length++);
  return reshape(x, shape);
}

Tensor squeeze(const Tensor& x, const std::optional<Axes>& axes) {
  const View& source = view_of(x);
  const Axes chosen = axes ? normalize_axes("squeeze", axes, x.ndim()) : Axes();
  View view{source.storage, source.offset, source.dtype, {}, {}};
  for (int axis = 0; axis < source.shape.size(); ++axis) {
    const std::int64_t length = source.shape[axis];
    if (axes ? !chosen.contains(axis) : length != 1) {
      view.shape.push_back(length);
      view.strides.push_back(source.strides[axis]);
    } else if (length != 1) {
      fail("squeeze", "axis ", axis, " of shape ", x.shape(), " does not have length 1");
    }
  }
  return reshaped(x, std::move(view));
}

Tensor permute_dims(const Tensor& x, const Axes& axes) {
  const int ndim = x.ndim();
  if (axes.size() != ndim) fail("permute_dims", "axes ", axes, " do not match shape ", x.shape());
  std::bitset<max_rank> seen;
  for (const std::int64_t given : axes) {
    const int axis = normalize_axis("permute_dims", given, ndim);
    if (seen[axis]) fail("permute_dims", "axis ", axis, " is repeated in ", axes);
    seen[axis] = true;
  }
  return permuted(x, [&](int i) { return axes[i] < 0 ? axes[i] + ndim : axes[i]; });
}

Tensor moveaxis(const Tensor& x, const Axes& source, const Axes& destination) {
  if (source.size() != destination.size()) {
    fail("moveaxis", "source ", source, " and destination ", destination, " differ in length");
  }
  const Axes from = normalize_axes("moveaxis", source, x.ndim());
  const Axes to = normalize_axes("moveaxis", destination, x.ndim());
  Axes order = Axes::filled(x.ndim(), -1);
  for (int i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (!from.contains(axis)) *std::ranges::find(order, -1) = axis;
  }
  return permuted(x, [&](int i) { return order[i]; });
}

Tensor swapaxes(const Tensor& x, std::int64_t axis1, std::int64_t axis2) {
  const int first = normalize_axis("swapaxes", axis1, x.ndim());
  const int second = normalize_axis("swapaxes", axis2, x.ndim());
  return permuted(x, [=](int i) { return i == first || i == second ? first + second - i : i; });
}

Tensor matrix_transpose(const Tensor& x) {
  if (x.ndim() < 2)
    fail("matrix_transpose", "it needs at least 2 axes, but the shape is ", x.shape());
  return swapaxes(x, -2, -1);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  checked_nbytes("broadcast_to", shape, x.dtype());
  if (!broadcasts_to(x.shape(), shape))
    fail("broadcast_to", "shape ", x.shape(), " does not broadcast to ", shape);
  const View& view = view_of(x);
  return alias(
      "broadcast_to", x,
      {view.storage, view.offset, view.dtype, shape,
       broadcast_strides(view.shape, view.strides, shape)},
      [](Backward& pass) { pass.give(0, pass.grad()); }, shape.product() <= x.size());
}

}  // namespace argand
