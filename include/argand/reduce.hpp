#pragma once

#include <optional>

#include "argand/tensor.hpp"

// Each function reduces the given axes, or all of them, and keeps them at length 1 if `keepdims`.

namespace argand {

/// A pairwise sum. Narrow floats accumulate in float32, and integers in 64 bits.
Tensor sum(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
           std::optional<DType> dtype = {});
Tensor mean(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor prod(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
            std::optional<DType> dtype = {});
/// NaN if any value is.
Tensor max(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor min(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor any(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor all(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);

}  // namespace argand
