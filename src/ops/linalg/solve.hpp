#pragma once

#include <optional>
#include <string_view>

#include "argand/tensor.hpp"
#include "engine/factorisation.hpp"

namespace argand::linalg {

/// `solve`, or `solve_triangular` if there is a triangle, with errors that name `op`, a literal.
Tensor solve_for(std::string_view op, const Tensor& a, const Tensor& b,
                 std::optional<engine::Triangle> triangle = {});

}  // namespace argand::linalg
