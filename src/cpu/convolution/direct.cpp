#include <algorithm>
#include <cstring>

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

template <class T>
void pack_weights(const DirectPlan& plan, std::int64_t unit, std::byte* target) {
  const Correlation& task = plan.task;
  const std::int64_t group = unit / plan.panels, parts = plan.parts, rows = plan.panel_rows;
  T* const packed = reinterpret_cast<T*>(target);
  std::fill_n(packed, unit_weights(plan), T{0});
  for (std::int64_t row = 0; row < rows; row += parts) {
    const std::int64_t to = (unit % plan.panels * rows + row) / parts;
    if (to >= task.output_channels) break;
    T* column = packed + row;
    for (const DirectPlan::Phase& phase : plan.phases) {
      if (task.bias != nullptr) {
        const T* bias = reinterpret_cast<const T*>(task.bias);
        std::copy_n(bias + (group * task.output_channels + to) * parts, parts, column);
      }
      column += rows;
      const std::int64_t plane = std::ssize(phase.taps) * rows;
      for (std::int64_t from = 0; from < task.input_channels; ++from) {
        const T* filter = reinterpret_cast<T*>(task.weights) + task.filter(group, to, from) * parts;
        for (const std::int64_t tap : phase.taps) {
          column[0] = filter[tap * parts];
          if (parts == 2) {
            column[1] = filter[2 * tap + 1];
            column[plane] = -column[1];
            column[plane + 1] = column[0];
          }
          column += rows;
        }
        column += (parts - 1) * plane;
      }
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

/// Adds up one unit's `count` partial sums, which are `step` values apart, and writes its weights.
template <class T>
void finish_weights(const DirectPlan& plan, const Totals& layout, std::int64_t unit,
                    std::byte* partials, std::int64_t count, std::int64_t step) {
  const Correlation& task = plan.task;
  T* const sums = reinterpret_cast<T*>(partials);
  for (std::int64_t gap = 1; gap < count; gap *= 2) {
    for (std::int64_t i = 0; i + gap < count; i += 2 * gap) {
      for (std::int64_t j = 0; j < layout.size; ++j)
        sums[i * step + j] += sums[(i + gap) * step + j];
    }
  }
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
  const auto pack = plan.real_bytes == 4 ? pack_weights<float> : pack_weights<double>;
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
      finish(plan, layout, unit, partials.data() + unit * unit_bytes, count, units * layout.size);
    }
  });
}

}  // namespace argand::cpu::convolution
