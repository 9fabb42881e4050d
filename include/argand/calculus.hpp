#pragma once

#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

// Slopes, integrals and values between the samples of a function, which may be complex.

namespace argand {

/// The slope along an axis, by central differences inside and one-sided ones of `edge_order`, 1 or
/// 2, at the ends. `spacing` is the distance between samples, or a vector of their positions.
Tensor gradient(const Tensor& f, const Operand& spacing = 1, std::int64_t axis = 0,
                int edge_order = 1);

/// The integral by the trapezoidal rule, over positions `x` or else in steps of `dx`.
Tensor trapezoid(const Tensor& y, const std::optional<Tensor>& x = {}, const Operand& dx = 1,
                 std::int64_t axis = -1);

struct InterpOptions {
  /// The values before the first position and after the last: by default those at them.
  std::optional<Operand> left = {};
  std::optional<Operand> right = {};
  /// Positions are taken modulo this, and need not be in order.
  std::optional<double> period = {};
};

/// The straight lines through the values `fp` at the rising positions `xp`, evaluated at `x`.
Tensor interp(const Tensor& x, const Tensor& xp, const Tensor& fp,
              const InterpOptions& options = {});

}  // namespace argand
