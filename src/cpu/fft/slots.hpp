#pragma once

#include <cstdint>

#include "cpu/fft/transform.hpp"

// Tables that say where in a work area each element of a line is.

namespace argand::cpu::fft {

using Slots = Table<Slot>;

/// Entry i is entry `direction * (i - origin)` of `slots`, cyclically.
inline Slots rotated(const Slots& slots, std::int64_t origin, int direction = 1) {
  Slots result(slots.size());
  const std::int64_t n = std::ssize(slots);
  for (std::int64_t i = 0; i < n; ++i) result[i] = slots[wrap(direction * (i - origin), n)];
  return result;
}

/// The vectors that hold the slots' real parts (0), or their imaginary parts (1).
inline Slots parts(Slots slots, int part) {
  for (Slot& slot : slots) slot = 2 * slot + part;
  return slots;
}

inline Slots both_parts(const Slots& slots) {
  Slots vectors(2 * slots.size());
  for (Slot i = 0; i < std::ssize(vectors); ++i) vectors[i] = 2 * slots[i / 2] + i % 2;
  return vectors;
}

inline Slots slice(const Slots& slots, std::int64_t begin, std::int64_t end) {
  return {slots.begin() + begin, slots.begin() + end};
}

}  // namespace argand::cpu::fft
