#pragma once

#include "argand/dtype.hpp"

namespace argand {

/// Throws `ValueError`: a NaN was to be stored in `dtype`, which has none.
[[noreturn]] void fail_missing_nan(DType dtype);

}  // namespace argand
