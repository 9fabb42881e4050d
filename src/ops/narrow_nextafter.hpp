#pragma once

#include "argand/tensor.hpp"

namespace argand {

/// `nextafter` among the values of the narrow real `dtype`, whose steps float32's kernel is too
/// fine to take. It records no gradient.
Tensor narrow_nextafter(const Operand& x1, const Operand& x2, DType dtype);

}  // namespace argand
