#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "argand/tensor.hpp"

// Positions and counts are int64. Complex values have no order.

namespace argand {

/// The position of the first NaN, or else of the first greatest or least value. With no axis, `x`
/// is flattened.
Tensor argmax(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Tensor argmin(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);

/// The coordinates of the non-zero elements in row-major order, as one vector for each axis.
std::vector<Tensor> nonzero(const Tensor& x);
/// The number of non-zero elements along the given axes, or all.
Tensor count_nonzero(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);

/// Where a value goes among its equals.
enum class Side : std::uint8_t { left, right };

/// Where each value would be inserted to keep a vector ascending. `sorter`, if given, holds the
/// positions that sort the vector.
Tensor searchsorted(const Tensor& sorted, const Operand& values, Side side = Side::left,
                    const std::optional<Tensor>& sorter = {});

}  // namespace argand
