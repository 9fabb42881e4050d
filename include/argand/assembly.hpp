#pragma once

#include <cstdint>
#include <vector>

#include "argand/tensor.hpp"

// NumPy's ways of putting tensors together and taking them apart.

namespace argand {

/// `x` itself if it has `ndim` axes or more, and otherwise a view whose new axes come first.
Tensor atleast_nd(const Tensor& x, int ndim);
/// Likewise, but a vector runs along the second axis, and a matrix gains a last one.
Tensor atleast_3d(const Tensor& x);

/// Joins along the first axis. A vector is a row.
Tensor vstack(std::vector<Tensor> tensors);
/// Joins along the second axis, or vectors end to end.
Tensor hstack(std::vector<Tensor> tensors);
/// Joins along the third axis, after `atleast_3d`.
Tensor dstack(std::vector<Tensor> tensors);
/// Joins along the second axis. A vector is a column.
Tensor column_stack(std::vector<Tensor> tensors);

/// Views of `count` parts of an axis, whose lengths differ by at most 1. The longer come first.
std::vector<Tensor> array_split(const Tensor& x, std::int64_t count, std::int64_t axis = 0);
/// As `array_split`, but `count` must divide the axis.
std::vector<Tensor> split(const Tensor& x, std::int64_t count, std::int64_t axis = 0);
/// Views of the parts of an axis before, between and after `positions`.
std::vector<Tensor> split_at(const Tensor& x, const Dims& positions, std::int64_t axis = 0);

/// A view turned `k` times from `axis1` towards `axis2`.
Tensor rot90(const Tensor& x, std::int64_t k = 1, std::int64_t axis1 = 0, std::int64_t axis2 = 1);
/// A tensor filled with the elements of `x` in row-major order, over and over, or else with zeros.
Tensor resize(const Tensor& x, const Shape& shape);

/// The coordinates of each element of a shape, stacked along a first axis.
Tensor indices(const Shape& shape, DType dtype = DType::int64, Device device = Device::cpu);
/// Vectors of positions or masks, shaped to index every combination of them: NumPy's `ix_`.
std::vector<Tensor> open_mesh(std::vector<Tensor> vectors);

}  // namespace argand
