#pragma once

#include "ops/composite.hpp"

namespace argand {

/// The operand as a tensor of the precision that the inexact `dtype` computes in. A real one stays
/// real.
inline Tensor at_precision(const Operand& x, DType dtype) {
  const DType part = real_type(compute_type(dtype));
  if (x.is_tensor() && real_type(x.tensor().dtype()) == part) return x.tensor();
  return to_tensor(x, is_complex(common_type({x})) ? complex_type(part) : part);
}

}  // namespace argand
