#pragma once

#include "argand/autograd.hpp"
#include "argand/random.hpp"
#include "core/function_ref.hpp"

namespace argand::autograd {

/// `function`, drawing in each later call the random numbers that it drew in its first, from
/// whichever generators. Those calls do not advance the generators.
TensorFunction with_repeated_draws(TensorFunction function);

/// Where this thread's next draw starts: where `claim` says, unless the draw is a repeat.
random::State next_draw(FunctionRef<random::State()> claim);

}  // namespace argand::autograd
