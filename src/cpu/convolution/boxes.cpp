#include "cpu/convolution/boxes.hpp"

#include <algorithm>
#include <numeric>

#include "argand/runtime.hpp"

namespace argand::cpu::convolution {
namespace {

Footprint footprint_of(const Correlation& task, std::int64_t Correlation::Axis::* length,
                       std::int64_t channels) {
  Footprint footprint;
  std::int64_t stride = 1;
  for (int i = 3; i >= 0; --i) {
    footprint.axes[i] = {task.axes[i].*length, i == 0 ? stride * task.groups * channels : stride};
    stride *= task.axes[i].*length;
  }
  return footprint;
}

/// Walks a footprint's slots in order, and lists them as runs.
struct RunFinder {
  const Footprint& footprint;
  const Point& origin;
  Point slot_steps;
  std::vector<Run>& runs;

  template <int number>
  void walk(std::int64_t element) const {
    const Footprint::Axis& axis = footprint.axes[number];
    for (const auto& segment : axis.segments) {
      const std::int64_t first = origin[number] * axis.scale + segment.first;
      const auto count_below = [&](std::int64_t index) {
        const std::int64_t gap = std::max<std::int64_t>(index - first, 0);
        return std::min(axis.step == 1 ? gap : ceil_div(gap, axis.step), segment.count);
      };
      const std::int64_t begin = count_below(0), end = count_below(axis.length);
      runs.back().zeros += begin * slot_steps[number];
      if constexpr (number < 3) {
        for (std::int64_t i = begin; i < end; ++i) {
          walk<number + 1>(element + (first + i * axis.step) * axis.stride);
        }
      } else if (begin < end) {
        const Run& last = runs.back();
        runs.push_back({element + first + begin * axis.step, last.slot + last.count + last.zeros,
                        end - begin, 0});
      }
      runs.back().zeros += (segment.count - end) * slot_steps[number];
    }
  }
};

}  // namespace

Point Boxes::origin(std::int64_t box) const {
  Point origin{};
  for (int i = 3; i >= 0; --i) {
    origin[i] = box % along(i) * extents[i];
    box /= along(i);
  }
  return origin;
}

Point Boxes::clipped(const Point& origin) const {
  Point result{};
  for (int i = 0; i < 4; ++i) result[i] = std::min(extents[i], lengths[i] - origin[i]);
  return result;
}

Footprint Footprint::of_input(const Correlation& task) {
  return footprint_of(task, &Correlation::Axis::inputs, task.input_channels);
}

Footprint Footprint::of_output(const Correlation& task) {
  return footprint_of(task, &Correlation::Axis::outputs, task.output_channels);
}

Point Footprint::extents() const {
  Point result{};
  for (int i = 0; i < 4; ++i) {
    for (const Segment& segment : axes[i].segments) result[i] += segment.count;
  }
  return result;
}

void Footprint::find_runs(const Point& origin, std::vector<Run>& runs) const {
  runs.assign(1, Run{});
  RunFinder{*this, origin, row_major_steps(extents()), runs}.walk<0>(0);
}

std::int64_t parts_for_threads(std::int64_t tasks, std::int64_t most) {
  const std::int64_t threads = num_threads();
  if (tasks >= 6 * threads) return 1;
  const std::int64_t even = threads / std::gcd(threads, tasks);
  return std::max<std::int64_t>(std::min({even, ceil_div(6 * threads, tasks), most}), 1);
}

std::int64_t partial_sum_count(std::int64_t boxes, std::int64_t bytes) {
  std::int64_t count = 64;
  while (count > 2 && (count * bytes > (2 << 20) || 4 * count > boxes)) count /= 2;
  return std::min(count, boxes);
}

void add_partial_sums(AddVectors* add, std::byte* first, std::int64_t vectors, std::int64_t count,
                      std::int64_t step) {
  for (std::int64_t gap = 1; gap < count; gap *= 2) {
    for (std::int64_t i = 0; i + gap < count; i += 2 * gap) {
      add(first + i * step, first + (i + gap) * step, vectors);
    }
  }
}

}  // namespace argand::cpu::convolution
