#pragma once

#include <string>
#include <vector>

#include "argand/scalar.hpp"

namespace argand {

/// Texts of one width for values of `dtype`, aligned on their decimal points.
std::vector<std::string> format_column(const std::vector<Scalar>& values, DType dtype);

}  // namespace argand
