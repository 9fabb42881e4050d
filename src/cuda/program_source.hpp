#pragma once

#include <span>
#include <string>

#include "argand/program.hpp"
#include "cuda/kernel.hpp"
#include "cuda/launch_plan.hpp"

namespace argand::cuda {

/// A program's instructions, with its ports left to a `ProgramLoop`.
struct Listing {
  std::span<const engine::Instruction> instructions;
  std::span<const engine::Constant> constants;
  /// Whether its loads read the partial results of the reduction by their `op`.
  bool loads_partials = false;
};

/// Whether the instruction converts a value that may be NaN to a dtype that has none.
bool may_meet_missing_nan(const Listing& listing, const engine::Instruction& instruction);

/// The kernel for a launch. No length, stride, address or constant is in it.
KernelSource write_source(const Listing& listing, const Launch& launch);

/// All that `write_source` depends on, in a few bytes.
std::string source_key(const Listing& listing, const Launch& launch);

/// The launch's `gpu::Arguments`.
std::string pack_arguments(const Listing& listing, const Launch& launch);

}  // namespace argand::cuda
