#pragma once

#include "argand/dtype.hpp"

namespace argand::autograd {

/// The gap between 1 and the next value, in the precision that `dtype` computes in.
inline double epsilon_of(DType dtype) {
  return real_type(compute_type(dtype)) == DType::float32 ? 0x1p-23 : 0x1p-52;
}

}  // namespace argand::autograd
