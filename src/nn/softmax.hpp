#pragma once

#include <string_view>

#include "argand/tensor.hpp"
#include "engine/layers.hpp"

namespace argand::nn {

/// Every kind of softmax. A causal one is along the last axis, and its period is the length of the
/// axis before. Unless null, `is_finite` is cleared if the greatest of some row is not finite.
Tensor softmax_of_kind(std::string_view op, const Tensor& x, std::int64_t axis,
                       const engine::Softmax& kind, bool* is_finite = nullptr);

/// `x` with -infinity where column - row is above `offset`.
Tensor hide_the_future(const Tensor& x, std::int64_t offset);

}  // namespace argand::nn
