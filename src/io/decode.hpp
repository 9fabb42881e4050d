#pragma once

#include <span>
#include <vector>

#include "argand/io.hpp"
#include "io/stored.hpp"

// From a file's bytes to tensors. A column-major tensor stays column-major.

namespace argand::io {

/// Whole tensors, read by all threads at once.
std::vector<Tensor> read_tensors(std::span<const StoredTensor> tensors, const LoadOptions& options);

/// What `indices` select, reading little else.
Tensor read_slice(const StoredTensor& tensor, const std::vector<Index>& indices,
                  const LoadOptions& options);

/// Fills dense memory, in either order, that has room for the tensor.
void read_into(const StoredTensor& tensor, std::byte* first, bool column_major);

}  // namespace argand::io
