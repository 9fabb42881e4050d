#pragma once

#include "cpu/plan.hpp"

namespace argand::cpu {

/// Runs a program that reduces.
void run_reduction(const Job& job);

}  // namespace argand::cpu
