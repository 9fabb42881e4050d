#pragma once

#include "core/view.hpp"
#include "engine/lines.hpp"

namespace argand::engine {

/// Finds positions. Every view is contiguous, and every result is int64.
class Searcher {
 public:
  virtual ~Searcher() = default;

  /// Whether `arg_extreme` takes these lines as they lie. It always does if `inner` is 1.
  virtual bool takes_lines(const Lines& lines, DType dtype) const = 0;

  /// Where each line has its first NaN, or else its first greatest or least value. `x` is of a real
  /// compute type other than bool.
  virtual void arg_extreme(const View& x, const Lines& lines, bool greatest,
                           const View& out) const = 0;

  /// How many of `sorted` are below each value or, with `right`, not above it. NaN is above every
  /// number. Both are int32, int64, uint64, float32 or float64.
  virtual void search_sorted(const View& sorted, const View& values, bool right,
                             const View& out) const = 0;
};

}  // namespace argand::engine
