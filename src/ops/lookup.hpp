#pragma once

#include <string_view>
#include <vector>

#include "argand/tensor.hpp"
#include "engine/indexing.hpp"

// The two primitives under all indexing by tensors.

namespace argand {

struct Lookup {
  engine::Selection selection;
  std::vector<Tensor> positions;  ///< From `as_positions`, one for each indexed axis.
};

/// `indices` as int64. Throws unless they are integers.
Tensor as_positions(std::string_view op, const Tensor& indices);

Tensor gather(const Lookup& lookup, const Tensor& table);

enum class Write : bool { replace, add };

/// Converts `values`, broadcasts them to the selection, and writes or adds them to `table`.
void scatter(const Lookup& lookup, const Tensor& table, const Operand& values, Write write);

}  // namespace argand
