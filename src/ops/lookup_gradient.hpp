#pragma once

#include "autograd/record.hpp"
#include "ops/lookup.hpp"

namespace argand {

/// The derivative of a gather. A scatter adds one term after another, so where an element gets
/// many it does so in double precision.
void add_back(const Lookup& lookup, autograd::Backward& pass);

}  // namespace argand
