#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/program.hpp"

namespace argand::cpu {

/// Part of every sum's definition: changing it changes how they round.
inline constexpr std::int64_t reduced_box_bytes = 16 << 10;

/// One box of a tiling.
struct Box {
  Dims start;
  Shape extents;
  std::int64_t size = 0;
};

/// The loop planner: cuts a program's index space into boxes that fit the cache. A box spans
/// several rows when rows are short, and is a block when some port is transposed.
///
/// Boxes are numbered with the reduced axes fastest, so each run of `boxes_per_result` boxes makes
/// one box of a reduction's results.
class Tiling {
 public:
  void plan(const engine::Program& program);

  /// The extents of a box that no edge cuts short.
  const Shape& extents() const { return extents_; }
  /// The number of terms behind each result.
  double terms() const;
  std::int64_t box_count() const { return box_count_; }
  std::int64_t boxes_per_result() const { return boxes_per_result_; }
  /// A bit for each.
  std::uint64_t reduced_axes() const { return reduced_axes_; }
  bool is_reduced(int axis) const { return (reduced_axes_ >> axis & 1U) != 0; }

  void locate(std::int64_t number, Box& box) const;
  /// Moves to the box with the next number.
  void advance(Box& box) const;

  /// A port's strides, in bytes.
  const Strides& strides(int port) const { return strides_[port]; }
  /// Bytes from a port's first element to its first element in `box`.
  std::int64_t offset(int port, const Box& box) const {
    std::int64_t bytes = 0;
    for (int axis = 0; axis < shape_.size(); ++axis)
      bytes += box.start[axis] * strides_[port][axis];
    return bytes;
  }
  /// Whether each box of a port is an array of elements `step` bytes apart.
  bool has_step(int port, std::int64_t step) const;
  /// The axis that numbers a box's rows, if it is several rows that are worth computing where they
  /// lie, by kernels with this `block`.
  std::optional<int> row_axis(std::int64_t block, bool one_row_per_call) const;
  /// Whether a port has the same elements in each of many boxes.
  bool repeats(int port) const;

  int port_count() const { return static_cast<int>(strides_.size()); }
  /// Whether boxes come from memory in rows too short for the hardware to see coming.
  bool needs_prefetching() const { return needs_prefetching_; }
  /// Asks for a port's cache lines in the box that starts at `first`.
  void prefetch(int port, const std::byte* first, Shape extents) const;

 private:
  void merge_axes();
  void choose_box();
  void fill_box(std::int64_t elements);
  void measure(Box& box) const;

  Shape shape_;
  Shape extents_;
  /// From the axis on which boxes change fastest.
  Axes walk_;
  std::uint64_t reduced_axes_ = 0;
  bool needs_prefetching_ = false;
  std::int64_t widest_ = 0;  ///< The size of the largest element.
  std::int64_t box_count_ = 0;
  std::int64_t boxes_per_result_ = 0;
  std::vector<Strides> strides_;
};

Strides byte_strides(const engine::Port& port);

/// The byte strides of a dense box of elements of `size` bytes.
Strides box_strides(const Shape& extents, std::int64_t size);

}  // namespace argand::cpu
