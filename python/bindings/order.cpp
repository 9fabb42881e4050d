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

}  // namespace

Tensor reversed_axes(const Tensor& x) { return permute_dims(x, last_to_first(x.ndim())); }

bool is_column_major(std::string_view op, const Order& order) {
  return order && option_from<bool>(op, *order, {"C", "F"});
}

Axes axes_in_order(std::string_view op, const Tensor& x, std::string_view order) {
  option_from<int>(op, order, {"C", "F", "A", "K"});
  if (order == "K" && !may_self_overlap(x.shape(), x.strides())) return memory_order(x.strides());
  const bool is_reversed =
      order == "F" || (order == "A" && !x.is_contiguous() && reversed_axes(x).is_contiguous());
  return is_reversed ? last_to_first(x.ndim()) : normalize_axes(op, {}, x.ndim());
}

Tensor in_order(std::string_view op, const Tensor& x, std::string_view order, bool must_copy) {
  if (order == "K" || (order == "A" && !must_copy)) return must_copy ? astype(x, x.dtype()) : x;
  const Axes axes = axes_in_order(op, x, order);
  const Tensor lined_up = permute_dims(x, axes);
  if (lined_up.is_contiguous() && !must_copy) return x;
  if (std::ranges::is_sorted(axes)) return copy(x);
  const Tensor result = reversed_axes(copy(lined_up));
  return result.requires_grad() ? result : result.detach();
}

}  // namespace argand::python
