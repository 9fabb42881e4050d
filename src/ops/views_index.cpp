#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/alias.hpp"
#include "ops/view_picker.hpp"

namespace argand {
namespace {

using autograd::Backward;

/// A view of some of the elements of `x`. `take` picks the same ones from another tensor. Adding to
/// just those makes a loop over the rows of a tensor cost no more than one pass over it.
template <class Take>
Tensor part(std::string_view op, const Tensor& x, View&& view, const Take& take) {
  if (!x.impl().requires_grad()) return alias(x, std::move(view));
  return alias(op, x, std::move(view),
               [take](Backward& pass) { pass.give_part(0, take, pass.grad()); });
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

  ViewPicker picker(view_of(x));
  for (const Index& item : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&item)) {
      picker.select(*position);
    } else if (const auto* range = std::get_if<Slice>(&item)) {
      picker.slice(*range);
    } else if (std::holds_alternative<NewAxis>(item)) {
      picker.add_axis();
    } else {
      picker.keep(x.ndim() - named);
    }
  }
  View&& view = picker.finish();
  if (!autograd::records({x})) return alias(x, std::move(view));
  // New axes alone move nothing, and their gradient stays in registers as a reshape.
  if (view.offset == view_of(x).offset && view.shape.product() == x.size() && x.is_contiguous())
    return reshape(x, view.shape);
  return part("index", x, std::move(view),
              [indices](const Tensor& t) { return index(t, indices); });
}

Tensor slice(const Tensor& x, std::int64_t axis, const Slice& range) {
  ViewPicker picker(view_of(x));
  picker.keep(normalize_axis("slice", axis, x.ndim()));
  picker.slice(range);
  return part("slice", x, picker.finish(), [=](const Tensor& t) { return slice(t, axis, range); });
}

Tensor select(const Tensor& x, std::int64_t axis, std::int64_t position) {
  ViewPicker picker(view_of(x));
  picker.keep(normalize_axis("select", axis, x.ndim()));
  picker.select(position);
  return part("select", x, picker.finish(),
              [=](const Tensor& t) { return select(t, axis, position); });
}

Tensor flip(const Tensor& x, const std::optional<Axes>& axes) {
  const Axes flipped = normalize_axes("flip", axes, x.ndim());
  ViewPicker picker(view_of(x));
  for (int axis = 0; axis < x.ndim(); ++axis)
    flipped.contains(axis) ? picker.slice({.step = -1}) : picker.keep(1);
  return alias("flip", x, picker.finish(),
               [axes](Backward& pass) { pass.give(0, flip(pass.grad(), axes)); });
}

Tensor diagonal(const Tensor& x, std::int64_t offset, std::int64_t axis1, std::int64_t axis2) {
  const Axes axes = normalize_axes("diagonal", Axes{axis1, axis2}, x.ndim());
  ViewPicker picker(view_of(x));
  picker.keep(static_cast<int>(axes[offset < 0 ? 0 : 1]));
  picker.slice({std::abs(std::max(offset, -INT64_MAX))});
  const View& corner = picker.finish();
  View view{corner.storage, corner.offset, corner.dtype, {}, {}};
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (axes.contains(axis)) continue;
    view.shape.push_back(corner.shape[axis]);
    view.strides.push_back(corner.strides[axis]);
  }
  view.shape.push_back(std::min(corner.shape[axes[0]], corner.shape[axes[1]]));
  view.strides.push_back(corner.strides[axes[0]] + corner.strides[axes[1]]);
  return part("diagonal", x, std::move(view),
              [=](const Tensor& t) { return diagonal(t, offset, axis1, axis2); });
}

}  // namespace argand
