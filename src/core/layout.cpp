#include "core/layout.hpp"

#include <cstdlib>
#include <numeric>

#include "core/fail.hpp"

namespace argand {

void Dims::grow() {
  auto* larger = new value_type[2 * static_cast<std::size_t>(capacity_)];
  std::copy(begin(), end(), larger);
  delete[] heap_;
  heap_ = larger;
  capacity_ *= 2;
}

void Dims::copy_heap(const Dims& other) {
  heap_ = new value_type[other.capacity_];
  capacity_ = other.capacity_;
  std::ranges::copy(other, heap_);
}

std::string to_string(const Dims& dims) {
  std::string text = "(";
  for (int i = 0; i < dims.size(); ++i) text += text_of(i == 0 ? "" : ", ", dims[i]);
  return text + (dims.size() == 1 ? ",)" : ")");
}

std::int64_t checked_nbytes(std::string_view op, const Shape& shape, DType dtype) {
  constexpr std::int64_t max_bytes = std::int64_t{1} << 62;
  if (shape.size() > max_rank)
    fail(op, shape.size(), " axes are more than the limit of ", max_rank);
  // Empty axes are left out of the product, so that an empty tensor's strides cannot overflow.
  std::int64_t bytes = itemsize(dtype);
  bool empty = false;
  for (const std::int64_t length : shape) {
    if (length < 0) fail(op, "shape ", shape, " has a negative length");
    empty |= length == 0;
    if (length != 0 && (__builtin_mul_overflow(bytes, length, &bytes) || bytes > max_bytes)) {
      fail(op, "a ", dtype, " tensor of shape ", shape, " is larger than the limit of 2^62 bytes");
    }
  }
  return empty ? 0 : bytes;
}

int normalize_axis(std::string_view op, std::int64_t axis, int ndim) {
  if (axis < -ndim || axis >= ndim) {
    fail<AxisError>(op, "axis ", axis, " is out of range for ", ndim,
                    ndim == 1 ? " axis" : " axes");
  }
  return static_cast<int>(axis < 0 ? axis + ndim : axis);
}

Axes normalize_axes(std::string_view op, const std::optional<Axes>& axes, int ndim) {
  Axes result;
  if (!axes) {
    for (int axis = 0; axis < ndim; ++axis) result.push_back(axis);
    return result;
  }
  for (const std::int64_t given : *axes) {
    const int axis = normalize_axis(op, given, ndim);
    if (result.contains(axis)) fail(op, "axis ", axis, " is repeated in ", *axes);
    result.push_back(axis);
  }
  return result;
}

Strides contiguous_strides(const Shape& shape) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

bool is_contiguous(const Shape& shape, const Strides& strides) {
  std::int64_t step = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != step) return shape.contains(0);
    step *= shape[axis];
  }
  return true;
}

Axes memory_order(const Strides& strides) {
  Axes order = strides;
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) {
    return std::pair(-std::abs(strides[a]), a) < std::pair(-std::abs(strides[b]), b);
  });
  return order;
}

Strides dense_strides(const Shape& shape, const Axes& order) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    strides[order[i]] = step;
    step *= std::max<std::int64_t>(shape[order[i]], 1);
  }
  return strides;
}

Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const int lead = result.size() - shorter.size();
  for (int axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& length = result[lead + axis];
    if (length == 1) {
      length = shorter[axis];
    } else if (shorter[axis] != 1 && shorter[axis] != length) {
      fail(op, "shapes ", a, " and ", b, " do not broadcast");
    }
  }
  return result;
}

bool broadcasts_to(const Shape& shape, const Shape& target) {
  const int lead = target.size() - shape.size();
  if (lead < 0) return false;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && shape[axis] != target[lead + axis]) return false;
  }
  return true;
}

Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  Strides result = target;
  const int lead = target.size() - shape.size();
  for (int axis = 0; axis < target.size(); ++axis) {
    result[axis] = axis < lead || shape[axis - lead] == 1 ? 0 : strides[axis - lead];
  }
  return result;
}

std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides,
                                        const Shape& target) {
  if (is_contiguous(shape, strides)) return contiguous_strides(target);
  // From the last axis on, each target axis is cut from a run of evenly spaced source elements.
  Strides result = target;
  int source = shape.size() - 1;
  std::int64_t run_length = 1;
  std::int64_t step = 1;
  for (int axis = target.size() - 1; axis >= 0; --axis) {
    for (; run_length % target[axis] != 0; --source) {
      if (run_length == 1) {
        step = strides[source];
      } else if (shape[source] != 1 && strides[source] != step * run_length) {
        return std::nullopt;
      }
      run_length *= shape[source];
    }
    result[axis] = step;
    step *= target[axis];
    run_length /= target[axis];
  }
  return result;
}

bool may_self_overlap(const Shape& shape, const Strides& strides) {
  if (shape.contains(0)) return false;
  const Axes order = memory_order(strides);
  std::int64_t reach = 0;
  for (int i = order.size() - 1; i >= 0; --i) {
    const std::int64_t step = std::abs(strides[order[i]]);
    if (shape[order[i]] > 1 && step <= reach) return true;
    reach += step * (shape[order[i]] - 1);
  }
  return false;
}

}  // namespace argand
