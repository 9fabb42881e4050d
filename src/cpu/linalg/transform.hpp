#pragma once

#include "engine/matrix_product.hpp"

namespace argand::cpu {

/// See `engine::MatrixProduct::transform`.
bool run_transform(engine::Factor matrix, engine::Factor x, const View& y);

}  // namespace argand::cpu
