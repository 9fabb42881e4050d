#pragma once

#include <cstdint>

#include "cpu/isa.hpp"

namespace argand::cpu {

/// `SampleKernels::weigh` makes a multiple of this many values.
inline constexpr std::int64_t weighed_together = 128;

template <class T>
struct SampleKernels {
  /// out = a * b.
  void (*multiply)(const T* a, const T* b, T* out, std::int64_t count);
  /// out += a * b.
  void (*multiply_add)(const T* a, const T* b, T* out, std::int64_t count);
  /// out[i] += the sum over k of samples[i + k * step] * taps[k].
  void (*weigh)(const T* samples, std::int64_t step, const T* taps, std::int64_t tap_count, T* out,
                std::int64_t count);
};

ARGAND_PER_TARGET(SampleKernels<float> sample_kernels_float32())
ARGAND_PER_TARGET(SampleKernels<double> sample_kernels_float64())

}  // namespace argand::cpu
