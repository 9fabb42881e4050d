#pragma once

#include <initializer_list>
#include <span>

#include "argand/op.hpp"
#include "argand/tensor.hpp"

// Elementwise ops by their row in the table.

namespace argand {

using Operands = std::span<const Operand>;

Tensor apply(engine::Op op, Operands operands);
inline Tensor apply(engine::Op op, std::initializer_list<Operand> operands) {
  return apply(op, Operands(operands.begin(), operands.size()));
}

/// `target[...] = op(operands...)`, with no temporary.
void apply_into(engine::Op op, Operands operands, const Tensor& target);

/// `target = op(target, x)`, in the target's memory.
void apply_in_place(engine::Op op, const Tensor& target, const Operand& x);

}  // namespace argand
