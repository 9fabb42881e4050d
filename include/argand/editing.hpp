#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "argand/indexing.hpp"

// NumPy's ways of picking from and editing tensors. With no axis, `x` is flattened.

namespace argand {

/// A copy without the slices that `which` indexes: NumPy's `delete`.
Tensor erase(const Tensor& x, const Key& which, std::optional<std::int64_t> axis = {});
/// A copy with `values` before the slices that `before` indexes. The axis's length means its end.
Tensor insert(const Tensor& x, const Key& before, const Operand& values,
              std::optional<std::int64_t> axis = {});

/// For each element of `which`, that of the choice with its number. They all broadcast.
Tensor choose(const Tensor& which, const std::vector<Tensor>& choices);

/// `assign`, but only where `mask` holds.
void copyto(const Tensor& target, const Operand& source, const Tensor& mask);
/// Writes `values`, repeated as needed, to row-major `positions`.
void put(const Tensor& target, const Tensor& positions, const Operand& values);
/// Writes `values`, repeated as needed, to the elements whose coordinates are all equal.
void fill_diagonal(const Tensor& target, const Operand& values);

}  // namespace argand
