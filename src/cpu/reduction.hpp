#pragma once

#include <cstdint>

#include "cpu/interpreter.hpp"

namespace argand::cpu {

/// Runs a program that reduces. `grain` is the fewest boxes worth a thread.
void run_reduction(const Plan& plan, std::int64_t grain);

}  // namespace argand::cpu
