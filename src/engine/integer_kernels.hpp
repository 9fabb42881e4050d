#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "core/view.hpp"

namespace argand::engine {

/// Single passes over positions and bits. They only save time: on a device without them, the ops
/// are composed from others. Positions are int64 vectors with any stride. Results are contiguous.
class IntegerKernels {
 public:
  virtual ~IntegerKernels() = default;

  /// The least and the greatest of at least one position.
  virtual std::pair<std::int64_t, std::int64_t> extremes(const View& positions) const = 0;
  /// Sets each of `totals` to how often its position occurs. Other positions are left out.
  virtual void count(const View& positions, const View& totals) const = 0;

  /// The coordinates in `shape` of row-major positions, axis after axis. False if one is outside.
  virtual bool unravel(const View& positions, const Shape& shape, const View& out) const = 0;
  /// The inverse, from a vector for each axis.
  virtual bool ravel(std::span<const View> coordinates, const Shape& shape,
                     const View& out) const = 0;

  /// A bit for each byte along the last axis of the contiguous `flags`, which are not empty.
  virtual void pack_bits(const View& flags, bool little, const View& out) const = 0;
  /// A byte for each bit of the contiguous `bytes`.
  virtual void unpack_bits(const View& bytes, bool little, const View& out) const = 0;
};

}  // namespace argand::engine
