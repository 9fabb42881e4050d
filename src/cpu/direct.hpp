#pragma once

#include "engine/step.hpp"

namespace argand::cpu {

/// Runs a step that needs no plan: one kernel, on one thread, over contiguous tensors and single
/// values, or over tensors small enough to gather whole. Returns false, having done nothing, for
/// any other step.
bool try_direct(const engine::Step& step);

}  // namespace argand::cpu
