#pragma once

#include "argand/quantize.hpp"
#include "argand/tensor.hpp"

// Products with a quantised matrix, or a batch of them. It is decoded a few rows at a time, and
// never whole. Gradients flow to the other operand.

namespace argand {

/// The weights times `x`.
Tensor matmul(const QuantizedTensor& weights, const Tensor& x);
/// With `transpose`, x times the transpose of the weights, as in a linear layer.
Tensor matmul(const Tensor& x, const QuantizedTensor& weights, bool transpose = false);

}  // namespace argand
