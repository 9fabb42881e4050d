#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "argand/dtype.hpp"
#include "argand/shape.hpp"

// Arithmetic on shapes and strides. `op` is the name that an error gives.

namespace argand {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// The bytes of a dense tensor. Throws for a negative length, too many axes or a size past 2^62.
std::int64_t checked_nbytes(std::string_view op, const Shape& shape, DType dtype);

/// `axis` counted from the front. Throws `AxisError` if there is no such axis.
int normalize_axis(std::string_view op, std::int64_t axis, int ndim);

/// Each axis counted from the front, in the order given; all of them if none is given.
/// Throws if one is repeated.
Axes normalize_axes(std::string_view op, const std::optional<Axes>& axes, int ndim);

Strides contiguous_strides(const Shape& shape);
bool is_contiguous(const Shape& shape, const Strides& strides);

/// The axes from the largest stride to the smallest. Ties keep their order.
Axes memory_order(const Strides& strides);

/// Strides with no gaps whose axes, slowest first, are `order`.
Strides dense_strides(const Shape& shape, const Axes& order);

Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& shape, const Shape& target);

/// The strides that show a tensor as `target`, to which it must broadcast. Axes of length 1 get 0.
Strides broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target);

/// The strides that show the same elements in row-major order as `target`, if any do.
std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides,
                                        const Shape& target);

/// False only if every index reaches an element of its own.
bool may_self_overlap(const Shape& shape, const Strides& strides);

}  // namespace argand
