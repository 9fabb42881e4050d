#pragma once

#include <cstdint>

#include "cpu/isa.hpp"
#include "math/grid_axis.hpp"

namespace argand::cpu {

/// Some points and channels of one image. Steps between channels are in elements.
template <class T>
struct GridWork {
  /// In the order of the grid's coordinates.
  math::GridAxis<T> axes[3];
  std::int32_t lengths[3];
  int rank;
  bool is_complex;
  /// Adds the samples to the image, in order, instead of writing them.
  bool spreads;
  std::int64_t image_step, sample_step;

  const T* grid;
  T* image;
  T* samples;
  std::int64_t points, channels;
};

/// How many points have their taps found at once.
inline constexpr int grid_block = 64;

ARGAND_PER_TARGET(void run_grid32(const GridWork<float>& work))
ARGAND_PER_TARGET(void run_grid64(const GridWork<double>& work))

}  // namespace argand::cpu
