#include "cpu/convolution/direct_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace argand::cpu::convolution {
namespace {

/// The slot along an axis at which the box's first position meets `offset`, or -1.
std::int64_t slot_of(const Footprint::Axis& axis, std::int64_t offset) {
  std::int64_t slot = 0;
  for (const auto& segment : axis.segments) {
    const std::int64_t gap = offset - segment.first;
    if (gap >= 0 && gap % axis.step == 0 && gap / axis.step < segment.count) {
      return slot + gap / axis.step;
    }
    slot += segment.count;
  }
  return -1;
}

/// An odd number of cache lines, so that planes do not compete for the same sets of the cache.
std::int64_t staggered(std::int64_t slots, std::int64_t real_bytes) {
  const std::int64_t line = Buffer::alignment / real_bytes;
  return (ceil_div(slots, line) | 1) * line;
}

}  // namespace

DirectPlan::DirectPlan(const Correlation& task)
    : task(task),
      kernels(ARGAND_DISPATCH(find_direct_kernels)(task.dtype)),
      parts(is_complex(task.dtype) ? 2 : 1),
      real_bytes(itemsize(task.dtype) / parts),
      planes(task.input_channels * parts),
      panel_rows(kernels.most_rows),
      footprint(Footprint::of_input(task)),
      output_strides_(Footprint::of_output(task).strides()) {
  const std::int64_t rows = task.output_channels * parts;
  while (3 * round_up(rows, panel_rows) > 4 * rows) panel_rows /= 2;
  panels = ceil_div(rows, panel_rows);
  panel_kernels = kernels.by_rows[std::countr_zero(static_cast<unsigned>(panel_rows))];
  choose_boxes();
  lay_out_input();

  Point phase_counts{};
  Point corners{};
  for (int i = 0; i < 4; ++i) {
    phase_counts[i] = std::ssize(task.axes[i].phases);
    corners[i] = boxes.along(i) > 1 ? 2 : 1;
  }
  for_each_point(phase_counts, [&](const Point& numbers) { phases.push_back(phase_of(numbers)); });
  for_each_point(corners, [&](Point origin) {
    for (int i = 0; i < 4; ++i) origin[i] *= (boxes.along(i) - 1) * boxes.extents[i];
    const Cover& cover = covers_[cover_number(origin)] = cover_of(origin);
    row_slots = std::max(row_slots, (std::ssize(cover.positions) + 1) * kernels.lanes);
  });
  row_slots = staggered(row_slots, real_bytes);
}

void DirectPlan::choose_boxes() {
  constexpr std::int64_t cached_bytes = 160 << 10;
  std::int64_t bytes = planes * real_bytes;
  Point halo{};
  for (int i = 0; i < 4; ++i) {
    const Correlation::Axis& axis = task.axes[i];
    const auto offsets = axis.offsets();
    boxes.lengths[i] = boxes.extents[i] = axis.positions();
    bytes *= std::min(axis.input_step, axis.taps);
    if (!offsets.empty()) halo[i] = (offsets.back() - offsets.front()) / axis.input_step;
  }
  const std::int64_t most =
      std::clamp<std::int64_t>(cached_bytes / bytes, 32 * kernels.lanes, 4096 / real_bytes);

  // Halves the axis that adds the least halo, but spares rows, which cost a little each.
  auto& extents = boxes.extents;
  const std::int64_t batch = std::exchange(extents[0], 1);
  while (volume(extents) > most) {
    const auto merit = [&](int i) {
      const std::int64_t cost = std::min(halo[i], extents[i]) + (i == 3 ? 4 * kernels.lanes : 0);
      return extents[i] == 1 ? 0
                             : static_cast<double>(extents[i]) / (static_cast<double>(cost) + 0.1);
    };
    int axis = merit(1) >= merit(2) ? 1 : 2;
    if (extents[3] > 2 * kernels.lanes && merit(3) > merit(axis)) axis = 3;
    extents[axis] = round_up(ceil_div(extents[axis], 2), axis == 3 ? kernels.lanes : 1);
  }
  extents[0] =
      ceil_div(batch, ceil_div(batch, std::max<std::int64_t>(most / 2 / volume(extents), 1)));
}

/// Taps that are a multiple of the stride apart share a segment, unless it would have a gap.
void DirectPlan::lay_out_input() {
  for (int i = 0; i < 4; ++i) {
    Footprint::Axis& axis = footprint.axes[i];
    axis.scale = axis.step = task.axes[i].input_step;
    for (const std::int64_t offset : task.axes[i].offsets()) {
      const auto joins = [&](const Footprint::Segment& segment) {
        const std::int64_t gap = offset - segment.first;
        return gap % axis.step == 0 && gap / axis.step < segment.count;
      };
      auto segment = std::find_if(axis.segments.begin(), axis.segments.end(), joins);
      if (segment == axis.segments.end()) segment = axis.segments.insert(segment, {offset, 0});
      segment->count = (offset - segment->first) / axis.step + boxes.extents[i];
    }
    if (axis.segments.empty()) axis.segments.push_back({0, boxes.extents[i]});
  }
  // The zeros that begin a whole row can also end the one before, so that fewer lanes are idle.
  Footprint::Axis& rows = footprint.axes[3];
  if (rows.segments.size() == 1 && rows.step == 1 && boxes.along(3) == 1) {
    auto& [first, count] = rows.segments[0];
    const std::int64_t width = boxes.extents[3];
    const std::int64_t shared =
        std::min({-first, first + count - rows.length, width - 1, count - width});
    count -= std::clamp<std::int64_t>(shared, 0, kernels.lanes);
  }
  plane_slots = staggered(volume(footprint.extents()) + 2 * kernels.lanes, real_bytes);
}

DirectPlan::Phase DirectPlan::phase_of(const Point& numbers) const {
  const Point slot_steps = row_major_steps(footprint.extents());
  Phase phase{numbers, {}, {}};
  Point counts{};
  for (int i = 0; i < 4; ++i) counts[i] = std::ssize(task.axes[i].phases[numbers[i]]);
  phase.shifts.resize(round_up(planes * volume(counts), panel_padding));
  for_each_point(counts, [&](const Point& choice) {
    std::int64_t index = 0, slot = 0;
    for (int i = 0; i < 4; ++i) {
      const Correlation::Tap& tap = task.axes[i].phases[numbers[i]][choice[i]];
      index = index * task.axes[i].taps + tap.index;
      slot += slot_of(footprint.axes[i], tap.offset) * slot_steps[i];
    }
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      phase.shifts[plane * volume(counts) + phase.taps.size()] =
          (plane * plane_slots + slot) * real_bytes;
    }
    phase.taps.push_back(index);
  });
  return phase;
}

DirectPlan::Cover DirectPlan::cover_of(const Point& origin) const {
  const Point slot_steps = row_major_steps(footprint.extents());
  Point rows = boxes.clipped(origin);
  const std::int64_t width = std::exchange(rows[3], 1);
  Cover cover;
  cover.runs.resize(phases.size());
  std::int64_t covered = 0;
  for_each_point(rows, [&](const Point& row) {
    const std::int64_t start = dot(row, slot_steps);
    for (covered = std::max(covered, start); covered < start + width; covered += kernels.lanes) {
      cover.positions.push_back(covered * real_bytes);
    }
    const std::int64_t slot = std::ssize(cover.positions) * kernels.lanes - (covered - start);
    for (std::size_t p = 0; p < phases.size(); ++p) {
      Point index{};
      std::int64_t left = 0;
      for (int i = 0; i < 4; ++i) {
        const Correlation::Axis& axis = task.axes[i];
        index[i] = row[i] * axis.output_step + phases[p].numbers[i];
        left = axis.outputs - origin[i] * axis.output_step - index[i];
        if (left <= 0) break;
      }
      if (left <= 0) continue;
      const std::int64_t count = std::min(width, ceil_div(left, task.axes[3].output_step));
      cover.runs[p].push_back({dot(index, output_strides_), slot, count, 0});
    }
  });
  cover.count = std::ssize(cover.positions);
  cover.positions.resize(round_up(cover.count, panel_padding));
  for (auto& runs : cover.runs) {
    std::int64_t next = cover.count * kernels.lanes;
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
      run->zeros = std::exchange(next, run->slot) - run->slot - run->count;
    }
  }
  return cover;
}

int DirectPlan::cover_number(const Point& origin) const {
  int number = 0;
  for (int i = 0; i < 4; ++i) {
    number = 2 * number + (origin[i] + boxes.extents[i] >= boxes.lengths[i] ? 1 : 0);
  }
  return number;
}

std::int64_t DirectPlan::output_offset(const Point& origin) const {
  Point index{};
  for (int i = 0; i < 4; ++i) index[i] = origin[i] * task.axes[i].output_step;
  return dot(index, output_strides_) * itemsize(task.dtype);
}

DirectWorkspace::DirectWorkspace(const DirectPlan& plan)
    : plan_(plan),
      planes_(plan.planes * plan.plane_slots * plan.real_bytes),
      rows_(plan.panel_rows * plan.row_slots * plan.real_bytes) {
  // Spare lanes and rows are computed with too, so they must be finite.
  const std::int64_t used = volume(plan.footprint.extents());
  for (std::int64_t plane = 0; plane < plan.planes; ++plane) {
    std::memset(planes_.data() + (plane * plan.plane_slots + used) * plan.real_bytes, 0,
                2 * plan.kernels.lanes * plan.real_bytes);
  }
  std::memset(rows_.data(), 0, plan.panel_rows * plan.row_slots * plan.real_bytes);
}

void DirectWorkspace::move_to(std::int64_t box) {
  const Point origin = plan_.boxes.origin(box);
  plan_.footprint.find_runs(origin, runs_);
  cover_ = &plan_.cover(origin);
  output_offset_ = plan_.output_offset(origin);
  group_ = -1;
}

Panel DirectWorkspace::panel(std::int64_t group, std::size_t phase) {
  const Correlation& task = plan_.task;
  if (std::exchange(group_, group) != group) {
    plan_.kernels.pack(
        {task.input_channel(group, 0), planes_.data(), runs_.data(), std::ssize(runs_),
         task.input_channels, task.input_area(), task.axes[3].input_step},
        plan_.plane_slots);
  }
  const DirectPlan::Phase& taps = plan_.phases[phase];
  return {planes_.data(),
          cover_->positions.data(),
          taps.shifts.data(),
          cover_->count,
          plan_.planes * std::ssize(taps.taps),
          rows_.data(),
          plan_.row_slots};
}

Transfer DirectWorkspace::rows(std::int64_t group, std::int64_t panel, std::size_t phase) const {
  const Correlation& task = plan_.task;
  const std::int64_t channels = plan_.panel_rows / plan_.parts;
  const std::vector<Run>& runs = cover_->runs[phase];
  return {task.output_channel(group, panel * channels) + output_offset_,
          rows_.data(),
          runs.data(),
          std::ssize(runs),
          std::min(channels, task.output_channels - panel * channels),
          task.output_area(),
          task.axes[3].output_step};
}

}  // namespace argand::cpu::convolution
