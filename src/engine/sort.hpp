#pragma once

#include "core/view.hpp"

namespace argand::engine {

/// The places from `first` up to `end` in a sorted row.
struct Ranks {
  std::int64_t first, end;
};

/// Sorts along the last axis, stably, with NaN last in either direction. Views are contiguous and
/// not empty, and `x` holds integers or floats of 32 or 64 bits.
class Sorter {
 public:
  virtual ~Sorter() = default;

  virtual void sort(const View& x, bool descending, const View& out) const = 0;
  virtual void argsort(const View& x, bool descending, const View& out) const = 0;

  /// These need only fill `wanted` as an ascending sort would, with no greater value before those
  /// places and no lesser one after them.
  virtual void partition(const View& x, Ranks /*wanted*/, const View& out) const {
    sort(x, false, out);
  }
  virtual void argpartition(const View& x, Ranks /*wanted*/, const View& out) const {
    argsort(x, false, out);
  }
};

}  // namespace argand::engine
