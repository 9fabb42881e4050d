#pragma once

#include "engine/matrix_product.hpp"

namespace argand::cpu {

/// As `engine::MatrixProduct::dot`.
void run_dot(engine::Factor a, engine::Factor b, const View& c);

}  // namespace argand::cpu
