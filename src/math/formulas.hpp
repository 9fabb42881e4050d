#pragma once

// The formula of every elementwise op, each an overload set named as its row. See lane.hpp.

#include "math/arithmetic.hpp"
#include "math/comparison.hpp"
#include "math/integer.hpp"
#include "math/modulus.hpp"
#include "math/rounding.hpp"
