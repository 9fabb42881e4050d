#pragma once

#include <span>

#include "core/function_ref.hpp"
#include "engine/step.hpp"

namespace argand::engine {

/// Runs queued steps as few programs, with the effect of running them in order. It skips those
/// whose result nothing can see, and stores only what a tensor or another program will read.
/// `finished` gets each step's index once nothing more is needed of it.
void run_fused(std::span<const Step> steps, FunctionRef<void(int)> finished);

}  // namespace argand::engine
