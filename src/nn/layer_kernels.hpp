#pragma once

#include "argand/tensor.hpp"
#include "engine/backend.hpp"
#include "engine/layers.hpp"

namespace argand::nn {

/// The one-pass kernels that can take `x`, or null if its work must be composed of tensor ops.
inline const engine::LayerKernels* kernels_for(const Tensor& x) {
  if (x.size() == 0 || !is_inexact(x.dtype()) || is_narrow(x.dtype())) return nullptr;
  return engine::implementations<engine::LayerKernels>[static_cast<int>(x.device())];
}

}  // namespace argand::nn
