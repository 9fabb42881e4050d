#pragma once

#include <cstdint>

#include "cpu/isa.hpp"

namespace argand::cpu {

/// Loops over `blocks` runs of `length` floats each. `length` is a multiple of 16.
struct BlockKernels {
  /// The greatest magnitude of each block, or NaN if it holds one.
  void (*maxima)(const float* values, std::int64_t blocks, std::int64_t length, float* maxima);
  /// The greatest finite magnitude of one block.
  float (*largest_finite)(const float* values, std::int64_t length);
  /// Divides each block by its scale, with 0 for NaN.
  void (*divide)(float* values, std::int64_t blocks, std::int64_t length, const float* scales);
  /// Multiplies each block by its scale and then by `factor`.
  void (*multiply)(const float* values, std::int64_t blocks, std::int64_t length,
                   const float* scales, double factor, float* products);
};

ARGAND_PER_TARGET(BlockKernels block_kernels())

}  // namespace argand::cpu
