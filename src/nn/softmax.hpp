#pragma once

#include <string_view>

#include "argand/tensor.hpp"
#include "engine/layers.hpp"

namespace argand::nn {

/// Every kind of softmax. A causal one is along the last axis, and its period is the length of the
/// axis before.
Tensor softmax_of_kind(std::string_view op, const Tensor& x, std::int64_t axis,
                       const engine::Softmax& kind);

}  // namespace argand::nn
