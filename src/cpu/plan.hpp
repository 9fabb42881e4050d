#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/tile_code.hpp"
#include "cpu/tiling.hpp"
#include "engine/program.hpp"

namespace argand::cpu {

/// How to run every program of one form, whatever its addresses and constants.
struct Plan {
  bool is_copy() const { return code.slots.empty(); }

  std::vector<engine::Instruction> instructions;
  Tiling tiling;
  /// Empty for a plain copy, which needs no scratch between its two layouts.
  TileCode code;
  bool reduces = false;
  /// The boxes that are just worth a thread, which may be a fraction of one.
  double grain = 0;
};

/// One run of a plan.
struct Job {
  std::byte* address(int port, const Box& box) const {
    return ports[port] + plan.tiling.offset(port, box);
  }

  const Plan& plan;
  std::byte* const* ports;
  const engine::Constant* constants;
  /// Unlike that of any other job.
  std::uint64_t number;
  /// Whether memory would sit idle during some of the calls, unless asked for the next tile.
  bool prefetches;
};

/// Valid until this thread asks for another. Plans are cached: loops repeat their programs, and a
/// plan that nobody rewrites stays in every core's cache.
Job prepare(const engine::Program& program);

}  // namespace argand::cpu
