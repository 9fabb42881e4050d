#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "argand/tensor.hpp"

// These functions share their argument's memory: writing to the result writes to it.

namespace argand {

/// Python's `start:stop:step`.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};
struct NewAxis {};
struct Ellipsis {};
using Index = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

/// Python's `x[0, 1:5, None, ...]` is `index(x, {0, Slice{1, 5}, NewAxis{}, Ellipsis{}})`.
Tensor index(const Tensor& x, const std::vector<Index>& indices);
/// A slice along one axis.
Tensor slice(const Tensor& x, std::int64_t axis, const Slice& range);
/// One position along an axis, without that axis.
Tensor select(const Tensor& x, std::int64_t axis, std::int64_t position);

/// The same elements in a shape of which one length may be -1. Copies where no view has the shape,
/// unless `copy` is false.
Tensor reshape(const Tensor& x, const Shape& shape, std::optional<bool> copy = {});
/// Adds axes of length 1, at the given positions of the result.
Tensor expand_dims(const Tensor& x, const Axes& axes = {0});
/// Drops the given axes of length 1, or all of them.
Tensor squeeze(const Tensor& x, const std::optional<Axes>& axes = {});
/// The axes in the given order.
Tensor permute_dims(const Tensor& x, const Axes& axes);
/// Moves some axes, and keeps the order of the rest.
Tensor moveaxis(const Tensor& x, const Axes& source, const Axes& destination);
/// Swaps two axes.
Tensor swapaxes(const Tensor& x, std::int64_t axis1, std::int64_t axis2);
/// Swaps the last two axes.
Tensor matrix_transpose(const Tensor& x);
/// Reverses the given axes, or all of them.
Tensor flip(const Tensor& x, const std::optional<Axes>& axes = {});
/// Drops two axes and appends their diagonal, which is above the main one if `offset` is positive.
Tensor diagonal(const Tensor& x, std::int64_t offset = 0, std::int64_t axis1 = -2,
                std::int64_t axis2 = -1);
/// Stretches axes of length 1 and adds leading ones. The result is read-only if it repeats
/// elements.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// The real parts.
Tensor real(const Tensor& x);
/// The imaginary parts: for a real tensor, read-only zeros.
Tensor imag(const Tensor& x);
/// A complex tensor as real, with a last axis of length 2.
Tensor view_as_real(const Tensor& x);
/// The inverse of `view_as_real`.
Tensor view_as_complex(const Tensor& x);
/// The same bytes as another dtype. If the sizes differ, the last axis must be contiguous and
/// changes length. A gradient flows only between a complex dtype and its parts.
Tensor view(const Tensor& x, DType dtype);

}  // namespace argand
