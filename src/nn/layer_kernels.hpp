#pragma once

#include "argand/tensor.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/layers.hpp"
#include "ops/composite.hpp"

namespace argand::nn {

/// The one-pass kernels that can take `x`, or null if its work must be composed of tensor ops.
inline const engine::LayerKernels* kernels_for(const Tensor& x) {
  if (x.size() == 0 || !is_inexact(x.dtype()) || is_narrow(x.dtype())) return nullptr;
  return engine::optional_backend<engine::LayerKernels>(x.device());
}

/// A tensor's contiguous values, for as long as this lives. It is null for an undefined tensor.
class KernelInput {
 public:
  explicit KernelInput(const Tensor& x) : values_(x.defined() ? dense(x, x.dtype()) : x) {}

  const View* get() const { return values_.defined() ? &engine::read(values_) : nullptr; }
  const View& operator*() const { return engine::read(values_); }

 private:
  Tensor values_;
};

}  // namespace argand::nn
