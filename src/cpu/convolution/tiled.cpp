#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/allocator.hpp"
#include "core/interrupt.hpp"
#include "core/parallel.hpp"
#include "cpu/convolution/evenness.hpp"
#include "cpu/convolution/tile_filters.hpp"

namespace argand::cpu::convolution {
namespace {

using Side = TilePlan::Side;

/// A thread's scratch, with the spectra of one box and group.
class TileWorkspace {
 public:
  TileWorkspace(const TilePlan& plan, const Buffer& gains)
      : plan_(plan),
        gains_(gains),
        input_slots_(volume(plan.input.footprint.extents())),
        staging_(packets(std::max(input_slots_, volume(plan.output.footprint.extents())))),
        energies_(input_slots_ * itemsize(plan.task.dtype)),
        tile_(packets(plan.frequencies)),
        inputs_(packets(plan.input.spectral.steps[0])),
        outputs_(packets(plan.output.spectral.steps[0])) {}

  /// Returns false if the box's input does not suit tiles.
  bool load_input(std::int64_t box, std::int64_t group, const TileTransform& transform) {
    move_to(box);
    group_ = group;
    std::memset(energies_.data(), 0, input_slots_ * itemsize(plan_.task.dtype));
    load(plan_.input, plan_.task.input_channel(group, 0), {plan_.input.blocks, 0, 1}, transform);
    bool result = true;
    for_each_point(plan_.boxes.clipped(origin_), [&](const Point& cell) {
      Point first{};
      Point positions{};
      for (int i = 0; i < 4; ++i) {
        const std::int64_t length = plan_.axes[i].cell();
        first[i] = cell[i] * length;
        positions[i] =
            std::min(length, plan_.task.axes[i].positions() - origin_[i] * length - first[i]);
      }
      const std::int64_t slot = dot(first, plan_.input.position_steps);
      result =
          result &&
          has_even_samples(plan_, energies_.data() + slot * itemsize(plan_.task.dtype), positions);
    });
    return result;
  }

  void load_output(const Share& blocks, const TileTransform& transform) {
    load(plan_.output, plan_.task.output_channel(group_, 0), blocks, transform);
  }

  void store_output(const Share& blocks, const TileTransform& transform) {
    const Correlation& task = plan_.task;
    const Side& side = plan_.output;
    const std::int64_t copies = std::ssize(side.copies);
    side.footprint.find_runs(origin_, runs_);
    for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
      for_each_tile(side, block, [&](std::byte* staged, std::byte* spectrum) {
        transform(spectrum, tile_.data(), staged);
      });
      if (block % copies != copies - 1) continue;
      const std::int64_t channel = group_ * side.channels + block / copies * plan_.kernels.lanes;
      plan_.kernels.from_lanes(
          transfer(side, task.output_channel(group_, 0), block / copies),
          task.bias != nullptr ? task.bias + channel * itemsize(task.dtype) : nullptr);
    }
  }

  /// Runs `kernel` at each frequency, for some blocks of the output.
  void multiply(void (*kernel)(const TileProduct&), std::byte* filters, const Share& blocks) const {
    const std::int64_t inputs = plan_.input.blocks, capacity = plan_.tile_capacity;
    for (std::int64_t f = 0; f < plan_.frequencies; ++f) {
      kernel(
          {inputs_.data() + packets(f * plan_.input.spectral.steps[3]),
           filters +
               packets(f * plan_.filters.steps[3] + blocks.begin * inputs * plan_.kernels.lanes),
           outputs_.data() + packets(f * plan_.output.spectral.steps[3] + blocks.begin * capacity),
           inputs, blocks.end - blocks.begin, std::ssize(tiles_), capacity, plan_.widths.data()});
    }
  }

 private:
  std::int64_t packets(std::int64_t count) const { return count * plan_.packet_bytes; }

  void move_to(std::int64_t box) {
    origin_ = plan_.boxes.origin(box);
    Point counts = plan_.boxes.clipped(origin_);
    for (int i = 0; i < 4; ++i) counts[i] *= plan_.axes[i].lattice;
    tiles_.clear();
    for_each_point(counts, [&](Point tile) {
      for (int i = 0; i < 4; ++i) {
        const TileAxis& axis = plan_.axes[i];
        tile[i] = tile[i] / axis.lattice * axis.cell() + tile[i] % axis.lattice;
      }
      tiles_.push_back(tile);
    });
  }

  Transfer transfer(const Side& side, std::byte* tensor, std::int64_t channel_block) const {
    const std::int64_t first = channel_block * plan_.kernels.lanes;
    return {tensor + first * side.area * itemsize(plan_.task.dtype),
            staging_.data(),
            runs_.data(),
            std::ssize(runs_),
            std::min<std::int64_t>(plan_.kernels.lanes, side.channels - first),
            side.area};
  }

  void for_each_tile(const Side& side, std::int64_t block,
                     FunctionRef<void(std::byte* staged, std::byte* spectrum)> visit) const {
    const std::int64_t copy = side.copies[block % std::ssize(side.copies)];
    std::byte* spectrum = (&side == &plan_.input ? inputs_ : outputs_).data();
    spectrum += packets(block * plan_.tile_capacity);
    for (const Point& tile : tiles_) {
      visit(staging_.data() + packets(copy + dot(tile, side.position_steps)), spectrum);
      spectrum += plan_.packet_bytes;
    }
  }

  void load(const Side& side, std::byte* tensor, const Share& blocks,
            const TileTransform& transform) {
    const std::int64_t copies = std::ssize(side.copies);
    side.footprint.find_runs(origin_, runs_);
    for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
      if (block % copies == 0) {
        const bool is_input = &side == &plan_.input;
        const std::int64_t channel = group_ * side.channels + block / copies * plan_.kernels.lanes;
        plan_.kernels.to_lanes(
            transfer(side, tensor, block / copies),
            is_input ? gains_.data() + channel * itemsize(real_type(plan_.task.dtype)) : nullptr,
            is_input ? energies_.data() : nullptr);
      }
      for_each_tile(side, block, [&](std::byte* staged, std::byte* spectrum) {
        transform(staged, tile_.data(), spectrum);
      });
    }
  }

  const TilePlan& plan_;
  const Buffer& gains_;
  std::int64_t input_slots_;
  Buffer staging_, energies_, tile_, inputs_, outputs_;
  Point origin_{};
  std::int64_t group_ = 0;
  /// The first position of each tile, within the box.
  std::vector<Point> tiles_;
  std::vector<Run> runs_;
};

std::optional<TilePlan> tile_plan(const Correlation& task) {
  if (!is_complex(task.dtype)) return {};
  const TileKernels kernels = ARGAND_DISPATCH(find_tile_kernels)(task.dtype);
  std::optional<Tiling> tiling = choose_tiling(task, kernels.lanes);
  if (!tiling) return {};
  return TilePlan(task, kernels, std::move(*tiling));
}

TileTransform transform_of(const TilePlan& plan, const Side& side, bool inverse) {
  return {plan.kernels, plan.sizes, inverse ? side.spectral : side.staged,
          inverse ? side.staged : side.spectral, inverse};
}

/// The output's blocks in one of `slabs` parts, each of which has all phases of its channels.
Share slab_of(const TilePlan& plan, std::int64_t slab, std::int64_t slabs) {
  const std::int64_t phases = std::ssize(plan.output.copies);
  Share share(plan.output.blocks / phases, slab, slabs);
  share.begin *= phases;
  share.end *= phases;
  return share;
}

std::int64_t tile_slab_count(const TilePlan& plan, std::int64_t tasks) {
  return parts_for_threads(tasks, plan.task.output_channels / (2 * plan.kernels.lanes));
}

}  // namespace

bool try_tiled_output(const Correlation& task) {
  const std::optional<TilePlan> planned = tile_plan(task);
  if (!planned) return false;
  const TilePlan& plan = *planned;
  const std::int64_t group_bytes = plan.filters.steps[0] * plan.packet_bytes;
  const std::optional<Buffer> gains = filter_gains(task);
  if (!gains) return false;
  const Buffer filters(task.groups * group_bytes);
  if (!transform_filters(plan, filters.data(), false, 1)) return false;

  const TileTransform forward = transform_of(plan, plan.input, false);
  const TileTransform inverse = transform_of(plan, plan.output, true);
  const std::int64_t boxes = plan.boxes.count();
  const std::int64_t slabs = tile_slab_count(plan, task.groups * boxes);
  std::atomic<bool> suits = true;
  parallel_for(task.groups * boxes * slabs, 1, [&](auto begin, auto end) {
    TileWorkspace workspace(plan, *gains);
    for (auto i = begin; i < end && suits; ++i) {
      const std::int64_t group = i / slabs / boxes;
      if (!workspace.load_input(i / slabs % boxes, group, forward)) suits = false;
      const Share blocks = slab_of(plan, i % slabs, slabs);
      workspace.multiply(plan.kernels.multiply, filters.data() + group * group_bytes, blocks);
      workspace.store_output(blocks, inverse);
    }
  });
  return suits;
}

bool try_tiled_weights(const Correlation& task) {
  const std::optional<TilePlan> planned = tile_plan(task);
  if (!planned) return false;
  const TilePlan& plan = *planned;
  const std::int64_t group_bytes = plan.filters.steps[0] * plan.packet_bytes;
  const std::int64_t count = partial_sum_count(plan.boxes.count(), task.groups * group_bytes);
  const Buffer partials(count * task.groups * group_bytes);
  const Buffer gains = equal_gains(task);

  const TileTransform of_input = transform_of(plan, plan.input, false);
  const TileTransform of_output = transform_of(plan, plan.output, false);
  const std::int64_t slabs = tile_slab_count(plan, count * task.groups);
  std::atomic<bool> suits = true;
  parallel_for(count * task.groups * slabs, 1, [&](auto begin, auto end) {
    TileWorkspace workspace(plan, gains);
    for (auto i = begin; i < end; ++i) {
      const Share boxes(plan.boxes.count(), i / slabs / task.groups, count);
      const Share blocks = slab_of(plan, i % slabs, slabs);
      for (std::int64_t box = boxes.begin; box < boxes.end && suits; ++box) {
        check_interrupt();
        if (!workspace.load_input(box, i / slabs % task.groups, of_input)) suits = false;
        workspace.load_output(blocks, of_output);
        workspace.multiply(plan.kernels.correlate[box == boxes.begin ? 0 : 1],
                           partials.data() + i / slabs * group_bytes, blocks);
      }
    }
  });
  return suits && transform_filters(plan, partials.data(), true, count) && has_even_taps(task);
}

}  // namespace argand::cpu::convolution
