#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "argand/shape.hpp"

namespace argand {

/// Contracts two tensors into a new one, which takes the next number after those that exist.
struct ContractionStep {
  std::size_t left, right;
  Dims labels;  ///< Of the new tensor.
};

/// An order in which to contract `operands` down to `output`: the one of least work for a few
/// operands, and a greedy one for more. Labels index `lengths`.
std::vector<ContractionStep> contraction_order(std::vector<Dims> operands, const Dims& output,
                                               const std::vector<std::int64_t>& lengths);

}  // namespace argand
