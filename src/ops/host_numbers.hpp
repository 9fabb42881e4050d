#pragma once

#include <algorithm>
#include <optional>

#include "argand/op.hpp"
#include "core/tensor_impl.hpp"
#include "ops/signature.hpp"

// A CPU tensor with no axes, such as a NumPy scalar or the result of an op on numbers alone, goes
// with a tensor on any device, as a number does.

namespace argand {

inline bool is_host_number(const Operand& x) {
  if (!x.is_tensor()) return false;
  const View& view = view_of(x.tensor());
  return view.shape.empty() && view.device() == Device::cpu;
}

/// Where the operands' host numbers must go, if they have any and another is not on the CPU.
inline std::optional<Device> device_for_host_numbers(Operands operands) {
  for (const Operand& x : operands) {
    if (!x.is_tensor() || view_of(x.tensor()).device() == Device::cpu) continue;
    if (std::ranges::any_of(operands, is_host_number)) return x.tensor().device();
  }
  return std::nullopt;
}

/// `apply`, with the host numbers moved to `device`.
Tensor apply_on(Device device, engine::Op op, Operands operands);

}  // namespace argand
