#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/grids.hpp"
#include "argand/numeric.hpp"
#include "argand/reduce.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

Tensor as_int64_positions(std::string_view op, const Tensor& x) {
  if (is_inexact(x.dtype()) && x.size() > 0)
    fail<TypeError>(op, "positions must be integers, not ", x.dtype());
  return to_dtype(x, DType::int64);
}

void require_below(std::string_view op, const Tensor& positions, std::int64_t end,
                   const Shape& shape) {
  if (fuse([&] { return any((positions < 0) | (positions >= end)); }).item<bool>())
    fail(op, "a position is out of range for shape ", shape);
}

}  // namespace

std::vector<Tensor> unravel_index(const Tensor& flat, const Shape& shape) {
  Tensor rest = as_int64_positions("unravel_index", flat);
  require_below("unravel_index", rest, checked_nbytes("unravel_index", shape, DType::bool_), shape);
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

Tensor ravel_multi_index(const std::vector<Tensor>& coordinates, const Shape& shape,
                         OutOfRange mode) {
  constexpr std::string_view op = "ravel_multi_index";
  if (shape.empty() || std::ssize(coordinates) != shape.size())
    fail(op, coordinates.size(), " coordinates do not match shape ", shape);
  if (checked_nbytes(op, shape, DType::bool_) == 0) mode = OutOfRange::raise;
  for (int axis = 0; axis < shape.size() && mode == OutOfRange::raise; ++axis)
    require_below(op, as_int64_positions(op, coordinates[axis]), shape[axis], shape);
  return fuse([&] {
    Tensor flat;
    for (int axis = 0; axis < shape.size(); ++axis) {
      Tensor position = as_int64_positions(op, coordinates[axis]);
      if (mode == OutOfRange::wrap) position = position % shape[axis];
      if (mode == OutOfRange::clip) position = clip(position, 0, shape[axis] - 1);
      flat = axis == 0 ? +position : flat * shape[axis] + position;
    }
    return flat;
  });
}

}  // namespace argand
