#pragma once

#include <optional>
#include <string_view>

#include "argand/op.hpp"
#include "argand/tensor.hpp"

namespace argand {

/// Reduces inexact values by `multiply`, `fmax` or `fmin` in one pass, in the dtype that they
/// compute in. Only the CPU has these, and they have no derivative, so the result is undefined
/// wherever the caller must compose it instead. That includes an empty `x`.
Tensor direct_fold(std::string_view name, engine::Op op, const Tensor& x,
                   const std::optional<Axes>& axes, bool keepdims);

}  // namespace argand
