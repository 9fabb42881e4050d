#include <algorithm>
#include <cstring>

#include "core/interrupt.hpp"
#include "core/parallel.hpp"
#include "cpu/convolution/direct_plan.hpp"

// A unit of work is one panel of one group.

namespace argand::cpu::convolution {
namespace {

constexpr std::int64_t products_per_grain = 1 << 17;
constexpr std::int64_t weights_per_grain = 1 << 13;

/// The multiply-adds of one unit and box, with an allowance for moving the data.
std::int64_t unit_work(const DirectPlan& plan) {
  return volume(plan.boxes.extents) * plan.panel_rows * (plan.planes * plan.task.taps() + 16);
}

/// Into how many slabs to cut the units. Each slab packs the input again.
std::int64_t slab_count(const DirectPlan& plan, std::int64_t tasks) {
  const std::int64_t units = plan.task.groups * plan.panels;
  return parts_for_threads(tasks, std::max(plan.task.groups, units / 2));
}

/// The values of one unit: for each phase, a column for the bias and one for each shift.
std::int64_t unit_weights(const DirectPlan& plan) {
  return (plan.planes * plan.task.taps() + std::ssize(plan.phases)) * plan.panel_rows;
}

template <class T, int Parts>
void pack_weights(const DirectPlan& plan, std::int64_t unit, std::byte* target) {
  const Correlation& task = plan.task;
  const std::int64_t group = unit / plan.panels, rows = plan.panel_rows;
  const std::int64_t to = unit % plan.panels * rows / Parts;
  const std::int64_t live = std::min(rows, (task.output_channels - to) * Parts);
  const std::int64_t row_step = task.filter(0, 1, 0), input_step = task.filter(0, 0, 1) * Parts;
  const T* const filters = reinterpret_cast<T*>(task.weights) + task.filter(group, to, 0) * Parts;
  T* column = reinterpret_cast<T*>(target);
  if (live < rows) std::fill_n(column, unit_weights(plan), T{0});
  for (const DirectPlan::Phase& phase : plan.phases) {
    const auto* bias = reinterpret_cast<const T*>(task.bias);
    for (std::int64_t row = 0; row < live; ++row) {
      column[row] = bias != nullptr ? bias[(group * task.output_channels + to) * Parts + row] : 0;
    }
    column += rows;
    const std::int64_t plane = std::ssize(phase.taps) * rows;
    for (std::int64_t from = 0; from < task.input_channels; ++from) {
      const T* const filter = filters + from * input_step;
      for (const std::int64_t tap : phase.taps) {
#pragma GCC unroll 8
        for (int row = 0; row < most_panel_rows; row += Parts) {
          if (row == live) break;
          const T* weight = filter + row * row_step + tap * Parts;
          column[row] = weight[0];
          if constexpr (Parts == 2) {
            column[row + 1] = weight[1];
            column[plane + row] = -weight[1];
            column[plane + row + 1] = weight[0];
          }
        }
        column += rows;
      }
      column += (Parts - 1) * plane;
    }
  }
}

/// How `DirectKernels::dots` lays out one unit's sums.
struct Totals {
  explicit Totals(const DirectPlan& plan)
      : shifts(shifts_per_block(static_cast<int>(plan.panel_rows))),
        block(round_up(plan.panel_rows * shifts, plan.kernels.lanes)),
        size(ceil_div(plan.planes * plan.task.taps(), shifts) * block),
        places(plan.planes * plan.task.taps()) {
    for (std::int64_t i = 0; i < std::ssize(places); ++i)
      places[i] = i / shifts * block + i % shifts;
  }

  std::int64_t shifts, block, size;
  /// Of each shift in the first row. Rows are `shifts` apart.
  std::vector<std::int64_t> places;
};

/// Adds up one unit's `count` partial sums, which are `step` bytes apart, and writes its weights.
template <class T>
void finish_weights(const DirectPlan& plan, const Totals& layout, std::int64_t unit,
                    std::byte* partials, std::int64_t count, std::int64_t step) {
  const Correlation& task = plan.task;
  const T* const sums = reinterpret_cast<T*>(partials);
  add_partial_sums(plan.kernels.add, partials, layout.size / plan.kernels.lanes, count, step);
  const std::int64_t parts = plan.parts, taps = task.taps();
  for (std::int64_t row = 0; row < plan.panel_rows; row += parts) {
    const std::int64_t to = (unit % plan.panels * plan.panel_rows + row) / parts;
    if (to >= task.output_channels) break;
    const T* real = sums + row * layout.shifts;
    const T* imag = real + layout.shifts;
    T* weight = reinterpret_cast<T*>(task.weights) + task.filter(unit / plan.panels, to, 0) * parts;
    for (std::int64_t plane = 0; plane < plan.planes; plane += parts) {
      const std::int64_t* place = &layout.places[plane * taps];
      for (std::int64_t tap = 0; tap < taps; ++tap, ++place) {
        *weight++ = parts == 1 ? real[*place] : real[*place] + imag[place[taps]];
        if (parts == 2) *weight++ = imag[*place] - real[place[taps]];
      }
    }
  }
}

}  // namespace

void direct_output(const Correlation& task) {
  const DirectPlan plan(task);
  const std::int64_t units = task.groups * plan.panels;
  const std::int64_t unit_bytes = unit_weights(plan) * plan.real_bytes;
  const Buffer weights(units * unit_bytes);
  const auto pack = plan.real_bytes == 4
                        ? (plan.parts == 1 ? pack_weights<float, 1> : pack_weights<float, 2>)
                        : (plan.parts == 1 ? pack_weights<double, 1> : pack_weights<double, 2>);
  parallel_for(units, weights_per_grain / unit_weights(plan), [&](auto begin, auto end) {
    for (auto unit = begin; unit < end; ++unit)
      pack(plan, unit, weights.data() + unit * unit_bytes);
  });

  const std::int64_t slabs = slab_count(plan, plan.boxes.count());
  const std::int64_t grain = products_per_grain / (unit_work(plan) * units / slabs);
  parallel_for(plan.boxes.count() * slabs, grain, [&](auto begin, auto end) {
    DirectWorkspace workspace(plan);
    for (auto i = begin; i < end; ++i) {
      workspace.move_to(i / slabs);
      const Share slab(units, i % slabs, slabs);
      for (std::int64_t unit = slab.begin; unit < slab.end; ++unit) {
        const std::int64_t group = unit / plan.panels;
        const std::byte* columns = weights.data() + unit * unit_bytes;
        for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
          const Panel panel = workspace.panel(group, phase);
          plan.panel_kernels.sums(panel, columns);
          plan.kernels.unpack(workspace.rows(group, unit % plan.panels, phase), plan.row_slots);
          columns += (panel.shift_count + 1) * plan.panel_rows * plan.real_bytes;
        }
      }
    }
  });
}

void direct_weights(const Correlation& task) {
  const DirectPlan plan(task);
  const Totals layout(plan);
  const std::int64_t units = task.groups * plan.panels;
  const std::int64_t unit_bytes = layout.size * plan.real_bytes;
  const std::int64_t count = partial_sum_count(plan.boxes.count(), units * unit_bytes);
  const Buffer partials(count * units * unit_bytes);

  const std::int64_t slabs = slab_count(plan, count);
  const std::int64_t work = unit_work(plan) * units / slabs * (plan.boxes.count() / count);
  parallel_for(count * slabs, products_per_grain / work, [&](auto begin, auto end) {
    DirectWorkspace workspace(plan);
    for (auto i = begin; i < end; ++i) {
      const Share boxes(plan.boxes.count(), i / slabs, count);
      const Share slab(units, i % slabs, slabs);
      std::byte* const partial = partials.data() + i / slabs * units * unit_bytes;
      std::memset(partial + slab.begin * unit_bytes, 0, (slab.end - slab.begin) * unit_bytes);
      for (std::int64_t box = boxes.begin; box < boxes.end; ++box) {
        check_interrupt();
        workspace.move_to(box);
        for (std::int64_t unit = slab.begin; unit < slab.end; ++unit) {
          const std::int64_t group = unit / plan.panels;
          plan.kernels.pack(workspace.rows(group, unit % plan.panels, 0), plan.row_slots);
          plan.panel_kernels.dots(workspace.panel(group, 0), partial + unit * unit_bytes);
        }
      }
    }
  });

  const auto finish = plan.real_bytes == 4 ? finish_weights<float> : finish_weights<double>;
  parallel_for(units, weights_per_grain / (layout.size * count), [&](auto begin, auto end) {
    for (auto unit = begin; unit < end; ++unit) {
      finish(plan, layout, unit, partials.data() + unit * unit_bytes, count, units * unit_bytes);
    }
  });
}

}  // namespace argand::cpu::convolution
