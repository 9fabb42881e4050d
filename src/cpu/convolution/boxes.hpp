#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/convolution/correlation.hpp"
#include "cpu/convolution/kernels.hpp"

// Work is cut into boxes, each of which is copied to scratch with its padding.

namespace argand::cpu::convolution {

/// A number for each axis of a `Correlation`.
using Point = std::array<std::int64_t, 4>;

inline std::int64_t volume(const Point& p) { return p[0] * p[1] * p[2] * p[3]; }
inline std::int64_t dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}
inline Point row_major_steps(const Point& p) { return {p[1] * p[2] * p[3], p[2] * p[3], p[3], 1}; }

/// Calls `visit` with each point below `ends`, in row-major order.
template <class Visit>
void for_each_point(const Point& ends, const Visit& visit) {
  for (std::int64_t n = 0; n < ends[0]; ++n) {
    for (std::int64_t d = 0; d < ends[1]; ++d) {
      for (std::int64_t h = 0; h < ends[2]; ++h) {
        for (std::int64_t w = 0; w < ends[3]; ++w) visit(Point{n, d, h, w});
      }
    }
  }
}

/// A grid of `lengths`, cut into boxes of `extents`. The last along an axis may be shorter.
struct Boxes {
  Point lengths, extents;

  std::int64_t along(int axis) const { return ceil_div(lengths[axis], extents[axis]); }
  std::int64_t count() const { return along(0) * along(1) * along(2) * along(3); }
  Point origin(std::int64_t box) const;
  /// The extents of the box that begins at `origin`.
  Point clipped(const Point& origin) const;
};

/// The elements of one channel that a box needs, laid out as a dense block of slots.
struct Footprint {
  struct Segment {
    std::int64_t first, count;
  };
  struct Axis {
    /// Of the tensor: its length, and the elements between its neighbours.
    std::int64_t length, stride;
    /// Indices move by `scale` with the box's origin, and by `step` within a segment.
    std::int64_t scale = 1, step = 1;
    std::vector<Segment> segments = {};
  };
  std::array<Axis, 4> axes;

  /// With no segments yet.
  static Footprint of_input(const Correlation& task);
  static Footprint of_output(const Correlation& task);

  Point extents() const;
  Point strides() const { return {axes[0].stride, axes[1].stride, axes[2].stride, 1}; }
  /// Fills `runs` for the box at `origin`. They cover every slot.
  void find_runs(const Point& origin, std::vector<Run>& runs) const;
};

/// Part `part` of `parts` nearly equal ones of [0, count).
struct Share {
  Share(std::int64_t count, std::int64_t part, std::int64_t parts)
      : begin(count * part / parts), end(count * (part + 1) / parts) {}
  std::int64_t begin, end;
};

/// How many parts, up to `most`, to cut each of `tasks` into so that every thread has work.
std::int64_t parts_for_threads(std::int64_t tasks, std::int64_t most);

/// How many partial sums of `bytes` each to gather `boxes` into. The thread count has no say.
std::int64_t partial_sum_count(std::int64_t boxes, std::int64_t bytes);

/// Adds `count` arrays of `vectors`, which are `step` bytes apart, pairwise into the first.
void add_partial_sums(AddVectors* add, std::byte* first, std::int64_t vectors, std::int64_t count,
                      std::int64_t step);

}  // namespace argand::cpu::convolution
