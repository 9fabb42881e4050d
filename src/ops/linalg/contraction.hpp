#pragma once

#include <string_view>

#include "ops/linalg/product.hpp"

namespace argand {

/// A factor with a different label on each axis.
struct Labelled {
  Factor factor;
  Dims labels;
};

/// Multiplies two tensors, and sums over the labels that `output` lacks, which both must have. The
/// axes of one label have one length. `op` must be a literal.
Tensor contract(std::string_view op, const Labelled& a, const Labelled& b, const Dims& output);

/// Where `label` is among `labels`.
inline std::int64_t position(const Dims& labels, std::int64_t label) {
  return std::find(labels.begin(), labels.end(), label) - labels.begin();
}

/// `x`, whose axes have `labels`, with them in the order of `wanted`.
Tensor arranged(const Tensor& x, const Dims& labels, const Dims& wanted);

}  // namespace argand
