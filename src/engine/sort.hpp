#pragma once

#include "core/view.hpp"

namespace argand::engine {

/// Sorts along the last axis, stably, with NaN last in either direction. Views are contiguous and
/// not empty, and `x` holds integers or floats of 32 or 64 bits.
class Sorter {
 public:
  virtual ~Sorter() = default;

  virtual void sort(const View& x, bool descending, const View& out) const = 0;
  virtual void argsort(const View& x, bool descending, const View& out) const = 0;
};

}  // namespace argand::engine
