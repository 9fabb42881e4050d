#pragma once

#include <cstdint>

#include "core/view.hpp"

namespace argand::engine {

/// Philox's blocks of 16 bytes under the key `seed`, from the counter `first` on. The bytes of a
/// result are made from those at the same place in the stream, whichever thread makes them.
struct RandomStream {
  static constexpr std::int64_t block_bytes = 16;

  std::uint64_t seed;
  std::uint64_t first;
};

/// The map x * scale + shift, applied to each part.
struct Affine {
  double scale = 1;
  double shift = 0;
};

/// Fills contiguous views with random numbers.
class RandomSource {
 public:
  virtual ~RandomSource() = default;

  /// Before the map, each part is in [0, 1). The dtype is an inexact compute type.
  virtual void uniform(RandomStream stream, Affine map, const View& out) const = 0;
  /// Before the map, mean 0 and variance 1. The dtype is an inexact compute type.
  virtual void normal(RandomStream stream, Affine map, const View& out) const = 0;
  /// 64-bit integers from `low` to `low + span`, both included, with wrapping arithmetic.
  virtual void integers(RandomStream stream, std::uint64_t low, std::uint64_t span,
                        const View& out) const = 0;
  /// The int64 values from 0 up, in random order.
  virtual void permutation(RandomStream stream, const View& out) const = 0;
};

}  // namespace argand::engine
