#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/alias.hpp"

namespace argand {
namespace {

using autograd::Backward;

/// A view of some of the elements of `x`. `take` picks the same ones from another tensor. Adding to
/// just those makes a loop over the rows of a tensor cost no more than one pass over it.
template <class Take>
Tensor part(std::string_view op, const Tensor& x, View view, Take take) {
  return alias(op, x, std::move(view),
               [take = std::move(take)](Backward& pass) { pass.give_part(0, take, pass.grad()); });
}

void slice_axis(View& view, int axis, const Slice& range) {
  if (range.step == 0) fail("index", "a slice's step must not be 0");
  const std::int64_t length = view.shape[axis];
  const bool forward = range.step > 0;
  const auto bound = [&](std::optional<std::int64_t> given, bool defaults_low) {
    const std::int64_t low = forward ? 0 : -1;
    if (!given) return defaults_low ? low : low + length;
    return std::clamp(*given < 0 ? *given + length : *given, low, low + length);
  };
  const std::int64_t start = bound(range.start, forward);
  const std::int64_t distance = bound(range.stop, !forward) - start;
  const std::int64_t sign = forward ? 1 : -1;
  const std::int64_t count = distance * sign > 0 ? (distance - sign) / range.step + 1 : 0;
  if (count > 0) view.offset += start * view.strides[axis] * itemsize(view.dtype);
  if (count > 1) view.strides[axis] *= range.step;
  view.shape[axis] = count;
}

/// `source_axis` is the axis's number in the tensor that the user indexed.
void select_position(View& view, int axis, std::int64_t position, int source_axis) {
  const std::int64_t length = view.shape[axis];
  if (position < -length || position >= length) {
    fail<IndexError>("index", position, " is out of range for axis ", source_axis, " of length ",
                     length);
  }
  view.offset +=
      (position < 0 ? position + length : position) * view.strides[axis] * itemsize(view.dtype);
  view.shape.erase(axis);
  view.strides.erase(axis);
}

template <class Kind>
int count_of(const std::vector<Index>& indices) {
  return static_cast<int>(std::ranges::count_if(
      indices, [](const Index& item) { return std::holds_alternative<Kind>(item); }));
}

}  // namespace

Tensor index(const Tensor& x, const std::vector<Index>& indices) {
  const int named = count_of<std::int64_t>(indices) + count_of<Slice>(indices);
  if (named > x.ndim())
    fail<IndexError>("index", named, " indices are too many for shape ", x.shape());
  if (count_of<Ellipsis>(indices) > 1) fail<IndexError>("index", "only one ellipsis is allowed");
  const int rank = x.ndim() - count_of<std::int64_t>(indices) + count_of<NewAxis>(indices);
  if (rank > max_rank)
    fail<IndexError>("index", rank, " axes are more than the limit of ", max_rank);

  View view = view_of(x);
  int axis = 0;
  for (const Index& item : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&item)) {
      select_position(view, axis, *position, x.ndim() - (view.shape.size() - axis));
    } else if (const auto* range = std::get_if<Slice>(&item)) {
      slice_axis(view, axis++, *range);
    } else if (std::holds_alternative<NewAxis>(item)) {
      view.shape.insert(axis, 1);
      view.strides.insert(axis++, 0);
    } else {
      axis += x.ndim() - named;
    }
  }
  if (!autograd::records({x})) return alias(x, std::move(view));
  // New axes alone move nothing, and their gradient stays in registers as a reshape.
  if (view.offset == view_of(x).offset && view.shape.product() == x.size() && x.is_contiguous())
    return reshape(x, view.shape);
  return part("index", x, std::move(view),
              [indices](const Tensor& t) { return index(t, indices); });
}

Tensor slice(const Tensor& x, std::int64_t axis, const Slice& range) {
  View view = view_of(x);
  slice_axis(view, normalize_axis("slice", axis, x.ndim()), range);
  return part("slice", x, std::move(view), [=](const Tensor& t) { return slice(t, axis, range); });
}

Tensor select(const Tensor& x, std::int64_t axis, std::int64_t position) {
  View view = view_of(x);
  const int selected = normalize_axis("select", axis, x.ndim());
  select_position(view, selected, position, selected);
  return part("select", x, std::move(view),
              [=](const Tensor& t) { return select(t, axis, position); });
}

Tensor flip(const Tensor& x, const std::optional<Axes>& axes) {
  View view = view_of(x);
  for (const std::int64_t axis : normalize_axes("flip", axes, x.ndim())) {
    slice_axis(view, static_cast<int>(axis), {.step = -1});
  }
  return alias("flip", x, std::move(view),
               [axes](Backward& pass) { pass.give(0, flip(pass.grad(), axes)); });
}

Tensor diagonal(const Tensor& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2) {
  const Axes axes = normalize_axes("diagonal", Axes{axis1, axis2}, x.ndim());
  View view = view_of(x);
  slice_axis(view, static_cast<int>(axes[offset < 0 ? 0 : 1]),
             {std::abs(std::max(offset, -INT64_MAX))});
  view.shape.push_back(std::min(view.shape[axes[0]], view.shape[axes[1]]));
  view.strides.push_back(view.strides[axes[0]] + view.strides[axes[1]]);
  for (const std::int64_t axis : {std::max(axes[0], axes[1]), std::min(axes[0], axes[1])}) {
    view.shape.erase(axis);
    view.strides.erase(axis);
  }
  return part("diagonal", x, std::move(view),
              [=](const Tensor& t) { return diagonal(t, offset, axis1, axis2); });
}

}  // namespace argand
