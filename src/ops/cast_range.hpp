#pragma once

#include <optional>
#include <string_view>

#include "argand/tensor.hpp"

namespace argand {

/// Throws `OverflowError`, naming `op`, if any value of `x` overflows `dtype`.
void require_in_range(std::string_view op, const Tensor& x, DType dtype);

/// The saturating cast, or nothing where the conversion kernels saturate by themselves.
std::optional<Tensor> cast_by_clamping(const Tensor& x, DType dtype);

}  // namespace argand
