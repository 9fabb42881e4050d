#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "argand/views.hpp"

// Positions are integer tensors, and negative ones count from the end. One that is out of range
// throws `IndexError` before anything is written.

namespace argand {

/// As `Index`, or a tensor of positions or a bool mask.
using Key = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Tensor>;

/// NumPy's `x[keys]`: a view if no key is a tensor, and otherwise a copy.
Tensor index_get(const Tensor& x, const std::vector<Key>& keys);
/// NumPy's `x[keys] = values`. Of several values for one element, the last in row-major order
/// stays.
void index_put(const Tensor& x, const std::vector<Key>& keys, const Operand& values);
/// Adds `values` to `x[keys]` in place, in row-major order, once for each time an element is named.
void index_add(const Tensor& x, const std::vector<Key>& keys, const Operand& values);

/// The slices of `x` at `indices`, whose axes replace `axis`. With no axis, `x` is flattened.
Tensor take(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> axis = {});
/// Looks up each line of `indices` in the same line of `x`. The other axes broadcast.
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis = -1);
/// Writes to the elements that `take_along_axis` reads.
void put_along_axis(const Tensor& x, const Tensor& indices, const Operand& values,
                    std::int64_t axis = -1);

/// As `take_along_axis`, but the result has the shape of `indices`, whose other axes may be shorter
/// than those of `x`.
Tensor gather(const Tensor& x, std::int64_t axis, const Tensor& indices);
/// A copy of `x` with `values` added to the elements that `gather` reads.
Tensor scatter_add(const Tensor& x, std::int64_t axis, const Tensor& indices,
                   const Operand& values);

}  // namespace argand
