#pragma once

#include "ops/apply.hpp"

namespace argand {

/// Records the derivative of `result`, which is `op` of `operands`.
void record_elementwise(engine::Op op, Operands operands, const Tensor& result);

}  // namespace argand
