#pragma once

#include <cstdint>

#include "cpu/isa.hpp"

// Each kernel may run on to a multiple of `max_block` values.

namespace argand::cpu {

template <class T>
struct RandomKernels {
  /// Replaces random bits by values in [0, 1).
  void (*to_uniform)(T* values, std::int64_t count);
  /// From pairs of random words, a fraction in (0, 1] and an angle around the circle.
  void (*to_disc)(const T* bits, T* fractions, T* angles, std::int64_t count);
  /// Replaces each value by sqrt(value * factor).
  void (*scaled_root)(T* values, T factor, std::int64_t count);
  /// Replaces each value by value * scale + shift.
  void (*affine)(T* values, T scale, T shift, std::int64_t count);
};

ARGAND_PER_TARGET(RandomKernels<float> random_kernels_float32())
ARGAND_PER_TARGET(RandomKernels<double> random_kernels_float64())

/// Philox's blocks for the counters (`first`, `attempt`), (`first` + 1, `attempt`), and so on.
ARGAND_PER_TARGET(void random_blocks(std::uint64_t seed, std::uint64_t first, std::uint64_t attempt,
                                     void* out, std::int64_t count))

}  // namespace argand::cpu
