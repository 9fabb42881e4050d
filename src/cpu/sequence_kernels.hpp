#pragma once

#include <cstdint>

#include "cpu/isa.hpp"

namespace argand::cpu {

/// Elements `begin` to `end` of an `engine::Range`.
struct RangePart {
  double first, step, divisor;
  std::int64_t begin, end;
};

ARGAND_PER_TARGET(void range_float32(RangePart part, float* values))
ARGAND_PER_TARGET(void range_float64(RangePart part, double* values))

/// Whether each of `count` bytes is non-zero, as a bit. The first is the lowest if `little`.
ARGAND_PER_TARGET(void pack_flags(const std::uint8_t* flags, std::int64_t count, bool little,
                                  std::uint8_t* out))

}  // namespace argand::cpu
