#pragma once

#include "engine/scan.hpp"

namespace argand::cuda {

/// As `Scanner::sum`. `out` may be `x`.
void running_sum(const View& x, const engine::Lines& lines, const View& out);

}  // namespace argand::cuda
