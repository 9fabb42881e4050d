#pragma once

#include "argand/tensor.hpp"

namespace argand::linalg {

/// The R of a QR factorisation, with any signs of its rows, for an `x` that needs no gradient.
Tensor any_triangle(const Tensor& x);

}  // namespace argand::linalg
