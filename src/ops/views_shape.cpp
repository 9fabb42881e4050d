#include <algorithm>

#include "argand/cast.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/alias.hpp"

namespace argand {
namespace {

using autograd::Backward;

Shape resolve_unknown_length(const Tensor& x, const Shape& requested) {
  Shape shape = requested;
  auto* unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  if (shape.contains(-1))
    fail("reshape", "only one length may be -1, but the shape is ", requested);
  checked_nbytes("reshape", shape, x.dtype());
  const bool determined = unknown == shape.end() || shape.product() != 0;
  if (unknown != shape.end() && determined) *unknown = x.size() / shape.product();
  if (!determined || shape.product() != x.size()) {
    fail("reshape", "shape ", x.shape(), " cannot become ", requested);
  }
  return shape;
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape, std::optional<bool> copy) {
  const Shape target = resolve_unknown_length(x, shape);
  const auto strides =
      copy == true ? std::nullopt : reshaped_strides(x.shape(), x.strides(), target);
  if (!strides) {
    if (copy == false) {
      fail("reshape", "shape ", x.shape(), " with strides ", x.strides(), " cannot become ", target,
           " without a copy");
    }
    return reshape(argand::copy(x), target);
  }
  const View& view = view_of(x);
  return alias("reshape", x, {view.storage, view.offset, view.dtype, target, *strides},
               [](Backward& pass) { pass.give(0, reshape(pass.grad(), pass.shape(0))); });
}

Tensor expand_dims(const Tensor& x, const Axes& axes) {
  Axes added = normalize_axes("expand_dims", axes, x.ndim() + axes.size());
  std::ranges::sort(added);
  Shape shape = x.shape();
  for (const std::int64_t axis : added) shape.insert(axis, 1);
  return reshape(x, shape);
}

Tensor squeeze(const Tensor& x, const std::optional<Axes>& axes) {
  const Axes candidates = normalize_axes("squeeze", axes, x.ndim());
  Shape shape;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t length = x.shape()[axis];
    if (axes && candidates.contains(axis) && length != 1) {
      fail("squeeze", "axis ", axis, " of shape ", x.shape(), " does not have length 1");
    }
    if (length != 1 || !candidates.contains(axis)) shape.push_back(length);
  }
  return reshape(x, shape);
}

Tensor permute_dims(const Tensor& x, const Axes& axes) {
  if (axes.size() != x.ndim())
    fail("permute_dims", "axes ", axes, " do not match shape ", x.shape());
  const Axes order = normalize_axes("permute_dims", axes, x.ndim());
  View view = view_of(x);
  for (int axis = 0; axis < order.size(); ++axis) {
    view.shape[axis] = x.shape()[order[axis]];
    view.strides[axis] = x.strides()[order[axis]];
  }
  return alias("permute_dims", x, std::move(view), [order](Backward& pass) {
    pass.give(0, moveaxis(pass.grad(), normalize_axes("permute_dims", {}, order.size()), order));
  });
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
  return permute_dims(x, order);
}

Tensor swapaxes(const Tensor& x, std::int64_t axis1, std::int64_t axis2) {
  Axes order = normalize_axes("swapaxes", {}, x.ndim());
  std::swap(order[normalize_axis("swapaxes", axis1, x.ndim())],
            order[normalize_axis("swapaxes", axis2, x.ndim())]);
  return permute_dims(x, order);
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
