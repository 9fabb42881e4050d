#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/grids.hpp"
#include "argand/manipulation.hpp"
#include "argand/numeric.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/integer_kernels.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

Tensor as_int64_positions(std::string_view op, const Tensor& x) {
  if (is_inexact(x.dtype()) && x.size() > 0)
    fail<TypeError>(op, "positions must be integers, not ", x.dtype());
  return to_dtype(x, DType::int64);
}

void require_in_shape(std::string_view op, bool is_inside, const Shape& shape) {
  if (!is_inside) fail(op, "a position is out of range for shape ", shape);
}

bool all_below(const Tensor& positions, std::int64_t end) {
  return fuse([&] { return all((positions >= 0) & (positions < end)); }).item<bool>();
}

std::vector<Tensor> composed_unravel(Tensor rest, const Shape& shape) {
  require_in_shape("unravel_index", all_below(rest, shape.product()), shape);
  std::vector<Tensor> coordinates(shape.size());
  const Fuse scope;
  for (int axis = shape.size() - 1; axis > 0; --axis) {
    const Tensor higher = floor_divide(rest, shape[axis]);
    coordinates[axis] = rest - higher * shape[axis];
    rest = higher;
  }
  if (!shape.empty()) coordinates[0] = shape.size() == 1 ? copy(rest) : rest;
  return coordinates;
}

Tensor composed_ravel(const std::vector<Tensor>& coordinates, const Shape& shape) {
  for (int axis = 0; axis < shape.size(); ++axis)
    require_in_shape("ravel_multi_index", all_below(coordinates[axis], shape[axis]), shape);
  return fuse([&] {
    Tensor flat = +coordinates[0];
    for (int axis = 1; axis < shape.size(); ++axis) flat = flat * shape[axis] + coordinates[axis];
    return flat;
  });
}

}  // namespace

std::vector<Tensor> unravel_index(const Tensor& flat, const Shape& shape) {
  constexpr std::string_view op = "unravel_index";
  const Tensor positions = as_int64_positions(op, flat);
  checked_nbytes(op, shape, DType::bool_);
  const auto* kernels = engine::optional_backend<engine::IntegerKernels>(flat.device());
  if (kernels == nullptr || shape.empty() || flat.ndim() == max_rank)
    return composed_unravel(positions, shape);
  Shape stacked = flat.shape();
  stacked.insert(0, shape.size());
  const Tensor result = allocate_tensor(op, stacked, DType::int64, flat.device());
  require_in_shape(op, kernels->unravel(engine::read(ravel(positions)), shape, view_of(result)),
                   shape);
  return unstack(result);
}

Tensor ravel_multi_index(const std::vector<Tensor>& coordinates, const Shape& shape,
                         OutOfRange mode) {
  constexpr std::string_view op = "ravel_multi_index";
  if (shape.empty() || std::ssize(coordinates) != shape.size())
    fail(op, coordinates.size(), " coordinates do not match shape ", shape);
  if (checked_nbytes(op, shape, DType::bool_) == 0) mode = OutOfRange::raise;
  std::vector<Tensor> positions = coordinates;
  Shape common;
  Device device = Device::cpu;
  for (int axis = 0; axis < shape.size(); ++axis) {
    Tensor& position = positions[axis];
    position = as_int64_positions(op, position);
    if (mode == OutOfRange::wrap) position = position % shape[axis];
    if (mode == OutOfRange::clip) position = clip(position, 0, shape[axis] - 1);
    common = broadcast_shapes(op, common, position.shape());
    if (position.device() != Device::cpu) device = position.device();
  }
  const auto* kernels = engine::optional_backend<engine::IntegerKernels>(device);
  if (kernels == nullptr) return composed_ravel(positions, shape);
  Tensor result = allocate_tensor(op, common, DType::int64, device);
  std::vector<View> lines;
  lines.reserve(positions.size());
  for (const Tensor& position : positions) {
    const bool is_whole = position.shape() == common;
    lines.push_back(engine::read(ravel(is_whole ? position : broadcast_to(position, common))));
  }
  require_in_shape(op, kernels->ravel(lines, shape, view_of(result)), shape);
  return result;
}

}  // namespace argand
