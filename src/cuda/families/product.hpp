#pragma once

#include "engine/matrix_product.hpp"

namespace argand::cuda {

/// As `MatrixProduct::multiply`, but there may be gaps between the rows and the matrices of `c`.
void multiply(engine::Factor a, engine::Factor b, const View& c);

}  // namespace argand::cuda
