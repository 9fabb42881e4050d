#pragma once

#include <optional>
#include <string_view>

#include "argand/tensor.hpp"

// NumPy's `order`: "C" for row-major, "F" for column-major, "A" for the one of those that a tensor
// already has, and "K" for the order of its memory.

namespace argand::python {

using Order = std::optional<std::string_view>;

/// A view with the axes reversed.
Tensor reversed_axes(const Tensor& x);

/// For the functions that take only "C", which is the default, and "F".
bool is_column_major(std::string_view op, const Order& order);

/// The axes of `x`, from the slowest to the fastest.
Axes axes_in_order(std::string_view op, const Tensor& x, std::string_view order);

/// `x` itself if it is laid out in `order` and need not be copied, and otherwise such a copy.
Tensor in_order(std::string_view op, const Tensor& x, std::string_view order, bool must_copy);

}  // namespace argand::python
