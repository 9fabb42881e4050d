#pragma once

#include "cuda/kernels/number.hpp"

// Steps and offsets into tables and dense arrays are in bytes.

namespace argand::gpu::items {

/// Adds one indexed axis's share to the offsets of a selection.
struct AddOffsets {
  static constexpr Name name{"indexing", "AddOffsets"};

  ARGAND_INLINE void at(Index i) const {
    const auto walked = walk.offsets(i);
    const Index position = positions[walked.of[0]];
    if (position < -length || position >= length) atomicMin(first_fault, static_cast<Word>(i));
    // Unsigned, since the position may be absurd.
    const Word along = position < 0 ? position + length : position;
    offsets[i] = (is_first ? walked.of[1] : offsets[i]) + along * step;
  }

  const Index* positions;
  Index length, step;
  Index* offsets;
  bool is_first;
  Word* first_fault;
  Walk<2> walk;  ///< The positions, and the table along its axes that are not indexed.
};

struct Gather {
  static constexpr Name name{"indexing", "Gather"};

  ARGAND_INLINE void at(Index i) const {
    const auto walked = walk.offsets(i);
    copy_item(out + walked.of[2], table + walked.of[1] + offsets[walked.of[0]], bytes);
  }

  const char* table;
  const Index* offsets;
  char* out;
  int bytes;
  Walk<3> walk;  ///< The offsets, the table and the result.
};

/// Writes a selection whose offsets are sorted stably, so that those that meet in the table stand
/// together, in their first order. One item of each such run does all of its work.
struct Scatter {
  static constexpr Name name{"indexing", "Scatter"};

  /// The last value stays.
  ARGAND_INLINE void at(Index i) const {
    const auto walked = walk.offsets(i);
    const Index rank = walked.of[0];
    if (rank + 1 < turns && offsets[rank + 1] == offsets[rank]) return;
    copy_item(table + walked.of[1] + offsets[rank], value(rank) + walked.of[2], bytes);
  }

  /// Adds the values in turn.
  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const auto walked = walk.offsets(i);
    const Index first = walked.of[0];
    if (first > 0 && offsets[first - 1] == offsets[first]) return;
    T* place = reinterpret_cast<T*>(table + walked.of[1] + offsets[first]);
    T total = *place;
    for (Index rank = first; rank < turns && offsets[rank] == offsets[first]; ++rank) {
      total = static_cast<T>(total + *reinterpret_cast<const T*>(value(rank) + walked.of[2]));
    }
    *place = total;
  }

  ARGAND_INLINE const char* value(Index rank) const {
    return values + value_walk.offsets(order[rank]).of[0];
  }

  char* table;
  const char* values;
  const Index* offsets;
  const Index* order;  ///< Where each offset was before the sort.
  Index turns;
  int bytes;
  Walk<3> walk;  ///< The sorted offsets, and the table and the values along the other axes.
  Walk<1> value_walk;
};

/// Copies several blocks of rows to their columns of a result. An item is `unit` bytes.
struct JoinRows {
  static constexpr Name name{"indexing", "JoinRows"};
  static constexpr int capacity = 64;

  struct Block {
    const char* data;
    Index row_step;
    Index begin;  ///< Its first byte in a row of the result.
  };

  ARGAND_INLINE void at(Index i) const {
    const Index row = i * unit / width;
    const Index column = i * unit % width + blocks[0].begin;
    const Block& block =
        blocks[partition_point(count, [&](Index k) { return blocks[k].begin <= column; }) - 1];
    copy_item(out + row * out_step + column,
              block.data + row * block.row_step + (column - block.begin), unit);
  }

  char* out;
  Index out_step;
  int unit;
  int count = 0;
  Index width = 0;  ///< The bytes of a row of all the blocks.
  Block blocks[capacity]{};
};

}  // namespace argand::gpu::items
