#pragma once

#include "core/view.hpp"
#include "engine/lines.hpp"

namespace argand::engine {

/// Running totals along lines. Views are contiguous and not empty, and hold 64-bit integers or an
/// inexact compute type.
class Scanner {
 public:
  virtual ~Scanner() = default;

  /// The rounding error does not grow with the length, and sums of values of one sign are monotone.
  virtual void sum(const View& x, const Lines& lines, const View& out) const = 0;
  virtual void product(const View& x, const Lines& lines, const View& out) const = 0;
};

}  // namespace argand::engine
