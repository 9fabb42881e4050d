#pragma once

#include <cstdint>

#include "core/function_ref.hpp"
#include "core/view.hpp"
#include "engine/lines.hpp"

namespace argand::engine {

/// Finds positions. Every view is contiguous, and every result is int64.
class Searcher {
 public:
  virtual ~Searcher() = default;

  virtual std::int64_t count_true(const View& mask) const = 0;

  /// Lists the true elements' coordinates in row-major order. `allocate(count)` gives the
  /// result, with one row for each axis.
  virtual void find_true(const View& mask,
                         FunctionRef<const View&(std::int64_t count)> allocate) const = 0;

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
