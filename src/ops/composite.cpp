#include "ops/composite.hpp"

#include "argand/views.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "ops/write.hpp"

namespace argand {

AxisLines::AxisLines(const Tensor& x, int axis, DType dtype) : values_(x), axis_(axis) {
  if (!x.is_contiguous()) {
    const Axes order = memory_order(x.strides());
    const Tensor permuted = permute_dims(x, order);
    if (permuted.is_contiguous()) {
      values_ = permuted;
      inverse_order_ = order;
      for (int i = 0; i < order.size(); ++i) inverse_order_[order[i]] = i;
      axis_ = static_cast<int>(inverse_order_[axis]);
    }
  }
  values_ = dense(values_, dtype);
}

engine::Lines AxisLines::lines() const {
  const Shape& shape = values_.shape();
  engine::Lines lines{1, shape[axis_], 1};
  for (int i = 0; i < shape.size(); ++i) {
    if (i != axis_) (i < axis_ ? lines.outer : lines.inner) *= shape[i];
  }
  return lines;
}

Tensor AxisLines::restore(const Tensor& result) const {
  return is_reordered() ? permute_dims(result, inverse_order_) : result;
}

Tensor dense(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype && x.is_contiguous()) return x;
  Tensor result = make_tensor(new_view("copy", x.shape(), dtype, x.device()));
  submit_conversion(x, view_of(result), true);
  return result;
}

}  // namespace argand
