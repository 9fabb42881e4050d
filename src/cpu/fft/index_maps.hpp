#pragma once

#include <cstdint>
#include <vector>

#include "cpu/fft/slots.hpp"

// The orders in which the methods visit the elements of a line.

namespace argand::cpu::fft {

/// Indices into the input and the output of a transform, which add up modulo its length.
struct Offsets {
  std::vector<std::int64_t> inputs;
  std::vector<std::int64_t> outputs;
};

/// What each leg of a step adds to an element's indices, after steps whose radices multiply to
/// `done`. By Good's mapping, the powers of each prime in `n` are an axis of their own, with no
/// twiddles between axes. So a radix that shares no prime with those before it needs none.
Offsets leg_offsets(std::int64_t n, std::int64_t done, int radix);

/// Sorts and numbers the legs of a first step. Each butterfly has the elements of one remainder.
Slots in_memory_order(const Slots& legs, std::int64_t radix);

/// The powers of a generator of the integers modulo `prime`.
std::vector<std::int64_t> generator_powers(std::int64_t prime);

}  // namespace argand::cpu::fft
