#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/view.hpp"

namespace argand::engine {

/// Picks one element of a table for each index of `shape`. Along each of the table's axes, the
/// position either follows an axis of `shape` or is read from a tensor of int64 positions.
struct Selection {
  static constexpr std::int64_t indexed = -1;

  std::string_view op;
  Shape shape;
  /// For each axis of the table: an axis of `shape`, to which it broadcasts, or `indexed`.
  Axes follows;
  /// Positions broadcast to `shape` without this many of its last axes.
  int trailing = 0;
  /// Whether a scatter that throws must have written nothing.
  bool checks_first = true;
};

/// One view for each indexed axis. A negative position counts from the end, and one that is out of
/// range throws `IndexError`.
using Positions = std::span<const View>;

/// Moves elements to and from computed places. Nothing that is written overlaps what is read.
class Indexer {
 public:
  virtual ~Indexer() = default;

  virtual void gather(const Selection& selection, Positions positions, const View& table,
                      const View& out) const = 0;

  /// Writes or adds `values`, which broadcast to the selection, in row-major order. It adds only
  /// compute types.
  virtual void scatter(const Selection& selection, Positions positions, const View& table,
                       const View& values, bool add) const = 0;
};

/// A matrix of bytes whose rows are contiguous.
struct RowBlock {
  const std::byte* data;
  std::int64_t row_bytes;
  std::int64_t row_step;
};

class Joiner {
 public:
  virtual ~Joiner() = default;

  /// Lays blocks of `rows` rows side by side in the contiguous `out`.
  virtual void join(std::span<const RowBlock> blocks, std::int64_t rows, const View& out) const = 0;
};

}  // namespace argand::engine
