#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/allocator.hpp"
#include "cpu/convolution/boxes.hpp"

namespace argand::cpu::convolution {

/// A correlation as a real matrix times shifted copies of its input's planes, box by box. A complex
/// channel is two planes or rows, and its weights are 2 x 2 blocks.
struct DirectPlan {
  explicit DirectPlan(const Correlation& task);

  /// A choice of one phase along each axis.
  struct Phase {
    Point numbers;
    /// The taps' indices within a filter.
    std::vector<std::int64_t> taps;
    /// `Panel::shifts`, by plane and tap.
    std::vector<std::int64_t> shifts;
  };

  /// The vectors that cover a box's positions. One may span several short rows.
  struct Cover {
    std::vector<std::int64_t> positions;
    std::int64_t count = 0;
    /// For each phase, where the vectors' lanes lie in the output.
    std::vector<std::vector<Run>> runs;
  };

  const Cover& cover(const Point& origin) const { return covers_[cover_number(origin)]; }
  /// In bytes from a channel's first output to the box's.
  std::int64_t output_offset(const Point& origin) const;

  const Correlation& task;
  DirectKernels kernels;
  DirectKernels::ByRows panel_kernels;
  /// The reals in an element, and the bytes in each.
  std::int64_t parts, real_bytes;
  /// Of one group.
  std::int64_t planes, panel_rows, panels;
  Boxes boxes;
  Footprint footprint;
  std::int64_t plane_slots, row_slots = 0;
  std::vector<Phase> phases;

 private:
  void choose_boxes();
  void lay_out_input();
  Phase phase_of(const Point& numbers) const;
  Cover cover_of(const Point& origin) const;
  int cover_number(const Point& origin) const;

  Point output_strides_;
  /// By the set of axes along which a box is the last of several.
  std::array<Cover, 16> covers_;
};

/// A thread's scratch, with the packed input of one box and group.
class DirectWorkspace {
 public:
  explicit DirectWorkspace(const DirectPlan& plan);

  void move_to(std::int64_t box);
  /// Packs the group's input, if it is not there yet.
  Panel panel(std::int64_t group, std::size_t phase);
  /// Between the panel's rows and the output.
  Transfer rows(std::int64_t group, std::int64_t panel, std::size_t phase) const;

 private:
  const DirectPlan& plan_;
  Buffer planes_, rows_;
  std::vector<Run> runs_;
  const DirectPlan::Cover* cover_ = nullptr;
  std::int64_t output_offset_ = 0, group_ = -1;
};

}  // namespace argand::cpu::convolution
