#include "core/view.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "core/layout.hpp"

namespace argand {
namespace {

/// The greatest number of bytes that divides the distance between any two elements.
std::int64_t common_step(const View& view) {
  std::int64_t step = 0;
  for (int axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1) step = std::gcd(step, view.strides[axis]);
  }
  return step * itemsize(view.dtype);
}

}  // namespace

void fail_out_of_reach(Device holder, Device user) {
  fail("device", "a tensor on \"", name(holder), "\" was used where one on \"", name(user),
       "\" is needed; move it with to_device");
}

View new_view(std::string_view op, const Shape& shape, DType dtype, Device device) {
  return {std::make_shared<Storage>(checked_nbytes(op, shape, dtype), device), 0, dtype, shape,
          contiguous_strides(shape)};
}

ByteRange byte_range(const Shape& shape, const Strides& strides, DType dtype) {
  if (shape.contains(0)) return {0, 0};
  ByteRange range{0, itemsize(dtype)};
  for (int axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t reach = (shape[axis] - 1) * strides[axis] * itemsize(dtype);
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

bool may_overlap(const View& a, const View& b) {
  std::int64_t distance = b.offset - a.offset;
  if (a.storage != b.storage) {
    if (a.device() != b.device()) return false;
    // Two storages can hold the same bytes only by way of another library.
    if (!a.storage->is_foreign() && !b.storage->is_foreign()) return false;
    if (a.storage->data() == nullptr || b.storage->data() == nullptr) return false;
    distance =
        reinterpret_cast<std::intptr_t>(b.address()) - reinterpret_cast<std::intptr_t>(a.address());
  }
  const ByteRange first = byte_range(a.shape, a.strides, a.dtype);
  const ByteRange second = byte_range(b.shape, b.strides, b.dtype);
  if (first.end <= distance + second.begin || distance + second.end <= first.begin) return false;

  // Views that interleave, as real and imaginary parts do, lie on different points of one grid.
  const std::int64_t step = std::gcd(common_step(a), common_step(b));
  if (step == 0) return true;
  const std::int64_t phase = (distance % step + step) % step;
  return phase < itemsize(a.dtype) || step - phase < itemsize(b.dtype);
}

View part_view(const View& view, int part) {
  const DType dtype = real_type(view.dtype);
  View result{view.storage, view.offset + part * itemsize(dtype), dtype, view.shape, {}};
  for (const std::int64_t stride : view.strides) result.strides.push_back(2 * stride);
  return result;
}

}  // namespace argand
