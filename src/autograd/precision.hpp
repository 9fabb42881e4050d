#pragma once

#include "argand/dtype.hpp"

namespace argand::autograd {

/// The gap between 1 and the next value, in the precision that `dtype` computes in.
inline double epsilon_of(DType dtype) {
  return real_type(compute_type(dtype)) == DType::float32 ? 0x1p-23 : 0x1p-52;
}

/// Gradients pass through floats of 8 bits or fewer as float32, since their range would flush or
/// clip most of them.
inline DType gradient_type(DType dtype) { return itemsize(dtype) == 1 ? DType::float32 : dtype; }

}  // namespace argand::autograd
