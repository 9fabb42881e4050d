#pragma once

#include <cstdint>

#include "argand/scalar.hpp"
#include "core/view.hpp"

namespace argand::engine {

/// Works on a mask's true elements, in row-major order. Every view is contiguous, and none that is
/// written overlaps another.
class Masker {
 public:
  virtual ~Masker() = default;

  virtual std::int64_t count_true(const View& mask) const = 0;
  /// Their int64 coordinates, with one row of `out` for each axis.
  virtual void find_true(const View& mask, const View& out) const = 0;

  /// Copies the slices of `table` under them to `packed`. The table's shape begins with the mask's.
  virtual void pack(const View& mask, const View& table, const View& packed) const = 0;
  /// Copies the other way.
  virtual void unpack(const View& mask, const View& table, const View& packed) const = 0;
  /// Sets the elements under them, in a table of the mask's shape.
  virtual void fill(const View& mask, const View& table, const Scalar& value) const = 0;
};

}  // namespace argand::engine
