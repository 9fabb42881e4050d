#pragma once

#include <optional>

#include "argand/tensor.hpp"

// Each function reduces the given axes, or all of them, and keeps them at length 1 if `keepdims`.

namespace argand {

/// A pairwise sum. Narrow floats accumulate in float32, and integers in 64 bits.
Tensor sum(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
           std::optional<DType> dtype = {});
/// The arithmetic mean.
Tensor mean(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
/// The product.
Tensor prod(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
            std::optional<DType> dtype = {});
/// The greatest and the least value, or NaN if any is.
Tensor max(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor min(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
/// Whether any value is non-zero, and whether every one is.
Tensor any(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor all(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);

}  // namespace argand
