#pragma once

#include "argand/program.hpp"

namespace argand::cuda {

/// Queues the program's kernels on the stream. It waits only if a NaN could be refused.
void run_program(const engine::Program& program);

}  // namespace argand::cuda
