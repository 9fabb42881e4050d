#pragma once

#include <optional>

#include "argand/tensor.hpp"

// Reductions, with axes as in reduce.hpp. Integers give float64.

namespace argand {

/// The squared distances from the mean, summed and divided by their number less `correction`. It is
/// real, and nothing overflows or underflows on the way to a result that the dtype holds.
Tensor var(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
           double correction = 0);
/// The square root of `var`. Its gradient at 0 is 0.
Tensor std(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
           double correction = 0);

/// NaN if any value is.
Tensor median(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);

/// log(sum(exp(x))), without overflow.
Tensor logsumexp(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);

}  // namespace argand
