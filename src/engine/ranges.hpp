#pragma once

#include <cstdint>

#include "core/view.hpp"

namespace argand::engine {

/// Element i is `(i * step + first) / divisor`, computed in float64 with each op rounded.
struct Range {
  double first;
  double step;
  double divisor = 1;
};

/// Fills contiguous vectors with evenly spaced values. Other devices start from the CPU's.
class RangeFiller {
 public:
  virtual ~RangeFiller() = default;

  /// `out` is float32 or float64.
  virtual void fill(const Range& range, const View& out) const = 0;
  /// `i * step + first`, with wrapping arithmetic. `out` is of 64-bit integers.
  virtual void fill_integers(std::uint64_t first, std::uint64_t step, const View& out) const = 0;
};

}  // namespace argand::engine
