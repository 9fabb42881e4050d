#include "argand/assembly.hpp"

#include <algorithm>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/manipulation.hpp"
#include "argand/searching.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/along_axis.hpp"

namespace argand {

Tensor atleast_nd(const Tensor& x, int ndim) {
  if (x.ndim() >= ndim) return x;
  if (ndim > max_rank) fail("atleast_nd", ndim, " axes are more than the limit of ", max_rank);
  Shape shape = Shape::filled(ndim - x.ndim(), 1);
  for (const std::int64_t length : x.shape()) shape.push_back(length);
  return reshape(x, shape);
}

Tensor atleast_3d(const Tensor& x) {
  if (x.ndim() >= 3) return x;
  return x.ndim() == 2 ? reshape(x, {x.shape()[0], x.shape()[1], 1}) : along_axis(x, 1, 3);
}

Tensor vstack(std::vector<Tensor> tensors) {
  for (Tensor& x : tensors) x = atleast_nd(x, 2);
  return concat(tensors);
}

Tensor hstack(std::vector<Tensor> tensors) {
  for (Tensor& x : tensors) x = atleast_nd(x, 1);
  return concat(tensors, !tensors.empty() && tensors[0].ndim() > 1 ? 1 : 0);
}

Tensor dstack(std::vector<Tensor> tensors) {
  for (Tensor& x : tensors) x = atleast_3d(x);
  return concat(tensors, 2);
}

Tensor column_stack(std::vector<Tensor> tensors) {
  for (Tensor& x : tensors) {
    if (x.ndim() < 2) x = along_axis(x, 0, 2);
  }
  return concat(tensors, 1);
}

std::vector<Tensor> array_split(const Tensor& x, std::int64_t count, std::int64_t axis) {
  const std::int64_t length = x.shape()[normalize_axis("split", axis, x.ndim())];
  if (count < 1) fail("split", "the number of parts must be positive, but is ", count);
  const auto start = [&](std::int64_t i) {
    return i * (length / count) + std::min(i, length % count);
  };
  std::vector<Tensor> parts(count);
  for (std::int64_t i = 0; i < count; ++i) parts[i] = slice(x, axis, {start(i), start(i + 1)});
  return parts;
}

std::vector<Tensor> split(const Tensor& x, std::int64_t count, std::int64_t axis) {
  if (count > 0 && x.shape()[normalize_axis("split", axis, x.ndim())] % count != 0)
    fail("split", count, " does not divide axis ", axis, " of shape ", x.shape());
  return array_split(x, count, axis);
}

std::vector<Tensor> split_at(const Tensor& x, const Dims& positions, std::int64_t axis) {
  const int along = normalize_axis("split", axis, x.ndim());
  std::vector<Tensor> parts;
  parts.reserve(positions.size() + 1);
  std::int64_t start = 0;
  for (const std::int64_t stop : positions)
    parts.push_back(slice(x, along, {std::exchange(start, stop), stop}));
  parts.push_back(slice(x, along, {start}));
  return parts;
}

Tensor rot90(const Tensor& x, std::int64_t k, std::int64_t axis1, std::int64_t axis2) {
  const Axes plane = normalize_axes("rot90", Axes{axis1, axis2}, x.ndim());
  const std::int64_t turns = k & 3;
  if (turns % 2 == 0) return flip(x, turns == 0 ? Axes{} : plane);
  return swapaxes(flip(x, Axes{turns == 1 ? axis2 : axis1}), axis1, axis2);
}

Tensor resize(const Tensor& x, const Shape& shape) {
  const std::int64_t count = checked_nbytes("resize", shape, DType::bool_);
  if (x.size() == 0) return zeros(shape, x.dtype(), x.device());
  const Tensor flat = ravel(x);
  const Tensor result = empty({count}, x.dtype(), x.device());
  const std::int64_t copies = count / x.size();
  const std::int64_t whole = copies * x.size();
  if (copies > 0) assign(reshape(slice(result, 0, {0, whole}), {copies, x.size()}), flat);
  if (whole < count || copies == 0)
    assign(slice(result, 0, {whole}), slice(flat, 0, {0, count - whole}));
  return reshape(result, shape);
}

Tensor indices(const Shape& shape, DType dtype, Device device) {
  Shape stacked = shape;
  stacked.insert(0, shape.size());
  Tensor result = empty(stacked, dtype, device);
  for (int axis = 0; axis < shape.size() && result.size() > 0; ++axis) {
    const Tensor positions = arange(0, shape[axis], 1, dtype, device);
    assign(select(result, 0, axis), along_axis(positions, axis, shape.size()));
  }
  return result;
}

std::vector<Tensor> open_mesh(std::vector<Tensor> vectors) {
  const auto ndim = static_cast<int>(vectors.size());
  for (int axis = 0; axis < ndim; ++axis) {
    Tensor& vector = vectors[axis];
    if (vector.ndim() != 1) fail("ix_", "it takes vectors, not shape ", vector.shape());
    const bool is_mask = vector.dtype() == DType::bool_ || vector.size() == 0;
    vector = along_axis(is_mask ? nonzero(vector)[0] : vector, axis, ndim);
  }
  return vectors;
}

}  // namespace argand
