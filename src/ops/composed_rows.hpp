#pragma once

#include "argand/op.hpp"
#include "ops/apply.hpp"

// Rows of the op table that can also be composed of the others. A back end from outside the tree
// need not know them, so one that was written before a row was added still runs its function.

namespace argand {

constexpr bool is_shortcut(engine::Op op) {
#define ARGAND_ROW(name, ...) op == engine::Op::name ||
  return ARGAND_SHORTCUT_OPS(ARGAND_ROW) false;
#undef ARGAND_ROW
}

constexpr bool has_composed_form(engine::Op op) {
  using enum engine::Op;
  return is_shortcut(op) || op == cbrt || op == exp2 || op == deg2rad || op == rad2deg ||
         op == fmod || op == heaviside || op == fmax || op == fmin;
}

/// For such an op: its composed form, or an undefined tensor if the row's own kernel will do.
/// `dtype` is the result's.
Tensor compose_if_needed(engine::Op op, Operands operands, DType dtype);

}  // namespace argand
