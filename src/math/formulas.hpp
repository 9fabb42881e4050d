#pragma once

// The formula of every elementwise op, each an overload set named as its row. See lane.hpp.

#include "math/arithmetic.hpp"
#include "math/comparison.hpp"
#include "math/exponential.hpp"
#include "math/hyperbolic.hpp"
#include "math/integer.hpp"
#include "math/inverse.hpp"
#include "math/logarithm.hpp"
#include "math/modulus.hpp"
#include "math/phase.hpp"
#include "math/power.hpp"
#include "math/rounding.hpp"
#include "math/special.hpp"
