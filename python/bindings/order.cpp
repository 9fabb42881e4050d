#include "order.hpp"

#include "argand/cast.hpp"
#include "argand/views.hpp"
#include "arguments.hpp"
#include "core/layout.hpp"

namespace argand::python {
namespace {

Axes last_to_first(int ndim) {
  Axes axes;
  while (ndim > 0) axes.push_back(--ndim);
  return axes;
}

bool is_dense_in(const Axes& order, const Tensor& x) {
  Shape shape;
  Strides strides;
  for (const std::int64_t axis : order) {
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
  }
  return is_contiguous(shape, strides);
}

}  // namespace

Tensor reversed_axes(const Tensor& x) {
  return x.ndim() == 2 ? swapaxes(x, 0, 1) : permute_dims(x, last_to_first(x.ndim()));
}

bool is_column_major(std::string_view op, const Order& order) {
  return order && option_from<bool>(op, *order, {"C", "F"});
}

Axes axes_in_order(std::string_view op, const Tensor& x, std::string_view order) {
  option_from<int>(op, order, {"C", "F", "A", "K"});
  if (order == "K" && !may_self_overlap(x.shape(), x.strides())) return memory_order(x.strides());
  const bool is_reversed = order == "F" || (order == "A" && !x.is_contiguous() &&
                                            is_dense_in(last_to_first(x.ndim()), x));
  return is_reversed ? last_to_first(x.ndim()) : normalize_axes(op, {}, x.ndim());
}

Tensor in_order(std::string_view op, const Tensor& x, std::string_view order, bool must_copy) {
  if (!must_copy && (order == "K" || order == "A")) return x;
  if (order == "K") return x.is_contiguous() ? copy(x) : astype(x, x.dtype());
  const Axes axes = axes_in_order(op, x, order);
  if (!must_copy && is_dense_in(axes, x)) return x;
  if (std::ranges::is_sorted(axes)) return copy(x);
  const Tensor result = reversed_axes(copy(reversed_axes(x)));
  return result.requires_grad() ? result : result.detach();
}

}  // namespace argand::python
