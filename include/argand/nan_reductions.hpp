#pragma once

#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

// Each function is the one named after "nan", but leaves NaNs out. A complex value is NaN if either
// part is. Where nothing is left, a sum is 0, a product 1, a position an error, and the rest NaN.

namespace argand {

/// Reductions over the given axes, or all.
Tensor nansum(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor nanprod(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor nanmean(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor nanmax(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor nanmin(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor nanmedian(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false);
Tensor nanvar(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
              double correction = 0);
Tensor nanstd(const Tensor& x, const std::optional<Axes>& axes = {}, bool keepdims = false,
              double correction = 0);
/// Along one axis. With none, `x` is flattened.
Tensor nanargmax(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Tensor nanargmin(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Tensor nancumsum(const Tensor& x, std::optional<std::int64_t> axis = {},
                 std::optional<DType> dtype = {});
Tensor nancumprod(const Tensor& x, std::optional<std::int64_t> axis = {},
                  std::optional<DType> dtype = {});

}  // namespace argand
