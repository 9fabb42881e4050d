#include "cpu/convolution/tile_plan.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace argand::cpu::convolution {
namespace {

/// Limits on the scratch of a box, and on the spectra of the filters.
constexpr double most_tiles_in_cell = 64, most_frequencies = 1024, most_filter_packets = 1 << 19;

/// Tiles of `size`, in which a piece of the filter has at most `most_span` places.
TileAxis tile_axis(const Correlation::Axis& axis, std::int64_t size, std::int64_t most_span) {
  const std::vector<std::int64_t> offsets = axis.offsets();
  std::int64_t spacing = 0;
  for (const std::int64_t offset : offsets) spacing = std::gcd(spacing, offset - offsets[0]);
  TileAxis tiles{size, size, 1, {}, {}, 0};
  if (size > 1 && spacing > 0) tiles.lattice = spacing / std::gcd(spacing, axis.input_step);
  const std::int64_t step = tiles.lattice * axis.input_step;
  const auto piece_of = [&](std::int64_t offset) {
    return std::find_if(tiles.pieces.begin(), tiles.pieces.end(), [&](std::int64_t first) {
      return (offset - first) % step == 0 && (offset - first) / step < most_span;
    });
  };
  for (const std::int64_t offset : offsets) {
    if (piece_of(offset) == tiles.pieces.end()) tiles.pieces.push_back(offset);
  }
  for (std::int64_t phase = 0; phase < std::ssize(axis.phases); ++phase) {
    for (const Correlation::Tap& tap : axis.phases[phase]) {
      const auto piece = piece_of(tap.offset);
      const std::int64_t lag = (tap.offset - *piece) / step;
      // A correlation is a convolution with the filter reversed.
      tiles.taps.push_back({tap.index, phase, piece - tiles.pieces.begin(), (size - lag) % size});
      tiles.valid = std::min(tiles.valid, size - lag);
    }
  }
  tiles.reach = tiles.pieces.back() - tiles.pieces[0] + (tiles.lattice - 1) * axis.input_step +
                (size - 1) * step + 1;
  return tiles;
}

/// Along one axis, or as products along all.
struct TileCounts {
  double tiles = 1, frequencies = 1, pieces = 1, phases = 1, lattice = 1, staged = 1, passes = 0;

  TileCounts operator*(const TileCounts& other) const {
    return {tiles * other.tiles,   frequencies * other.frequencies, pieces * other.pieces,
            phases * other.phases, lattice * other.lattice,         staged * other.staged,
            passes + other.passes};
  }
};

struct TileChoice {
  TileAxis axis;
  TileCounts counts;
};

std::vector<TileChoice> tile_choices(const Correlation::Axis& axis, bool may_transform) {
  std::vector<TileChoice> choices;
  const auto add = [&](std::int64_t size, std::int64_t most_span) {
    TileAxis tiles = tile_axis(axis, size, most_span);
    const std::int64_t cells = ceil_div(axis.positions(), tiles.cell());
    const auto real = [](auto count) { return static_cast<double>(count); };
    const TileCounts counts{
        real(cells * tiles.lattice),        real(size),          real(tiles.pieces.size()),
        real(axis.phases.size()),           real(tiles.lattice), real(cells) * real(tiles.reach),
        size == 1 ? 0 : size > 16 ? 1.5 : 1};
    choices.push_back({std::move(tiles), counts});
  };
  add(1, 1);
  if (!may_transform || axis.taps == 1) return choices;
  for (const int size : tile_sizes) {
    const std::int64_t most_span = size / 2 + 1;
    add(size, most_span);
    if (axis.taps > most_span) add(size, size * 3 / 4);
  }
  return choices;
}

}  // namespace

std::optional<Tiling> choose_tiling(const Correlation& task, int lanes) {
  // Costs are in cycles, at two multiply-adds each.
  const auto inputs = static_cast<double>(task.input_channels);
  const auto outputs = static_cast<double>(task.output_channels);
  double least = 2.3 * inputs * outputs * static_cast<double>(task.taps()) / lanes;
  for (const Correlation::Axis& axis : task.axes) {
    // Thousands of taps would take long to plan, and long strides would stage mostly gaps.
    if (axis.taps > 2048 || axis.input_step * axis.output_step > 8) return {};
    if (axis.offsets().empty()) return {};
    least *= static_cast<double>(axis.positions());
  }
  // With a stride, each sample that direct sums load serves fewer taps.
  if (task.axes[3].input_step > 1) least *= 1.35;
  if (task.taps() == 1 || least < 3e5) return {};

  const auto input_blocks = static_cast<double>(ceil_div(task.input_channels, lanes));
  const auto output_blocks = static_cast<double>(ceil_div(task.output_channels, lanes));
  std::array<std::vector<TileChoice>, 4> choices;
  Point choice_counts{};
  for (int i = 0; i < 4; ++i) {
    choices[i] = tile_choices(task.axes[i], i > 0);
    choice_counts[i] = std::ssize(choices[i]);
  }
  std::optional<Point> best;
  for_each_point(choice_counts, [&](const Point& choice) {
    TileCounts all;
    for (int i = 0; i < 4; ++i) all = all * choices[i][choice[i]].counts;
    const double filters = all.frequencies * all.pieces * inputs * all.phases * output_blocks;
    if (all.passes == 0 || all.lattice > most_tiles_in_cell || all.frequencies > most_frequencies ||
        filters > most_filter_packets) {
      return;
    }
    const double packets =
        all.tiles * all.frequencies * (all.pieces * input_blocks + all.phases * output_blocks);
    // Filters that outgrow the cache are slower to make, and to read for each box.
    const bool spills = filters > 4096;
    const double cost = filters * (all.tiles * (spills ? 2.4 : 2.2) + (spills ? 60 : 30)) +
                        packets * (8 + 7 * all.passes) + 4 * all.staged * input_blocks +
                        60 * packets / all.frequencies;
    if (cost < least) {
      least = cost;
      best = choice;
    }
  });
  if (!best) return {};
  Tiling tiling;
  for (int i = 0; i < 4; ++i) tiling[i] = std::move(choices[i][(*best)[i]].axis);
  return tiling;
}

TileTransform::TileTransform(const TileKernels& kernels, const Point& sizes, const Layout& source,
                             const Layout& target, bool inverse) {
  auto passes_left = std::count_if(sizes.begin(), sizes.end(), [](auto size) { return size > 1; });
  Layout from = source;
  for (int i = 3; i > 0; --i) {
    if (sizes[i] == 1) continue;
    const Point steps = --passes_left == 0 ? target.steps : row_major_steps(sizes);
    const auto across = [&](int axis) {
      return TileLines::Axis{from.counts[axis], from.steps[axis], steps[axis]};
    };
    const auto* size = std::find(std::begin(tile_sizes), std::end(tile_sizes), sizes[i]);
    passes_.push_back({kernels.dft[size - tile_sizes],
                       {source.counts[i], target.counts[i], from.steps[i], steps[i],
                        across(i == 1 ? 2 : 1), across(i == 3 ? 2 : 3), inverse}});
    from.counts[i] = target.counts[i];
    from.steps = steps;
  }
}

TilePlan::TilePlan(const Correlation& task, const TileKernels& kernels, Tiling tiling)
    : task(task),
      kernels(kernels),
      axes(std::move(tiling)),
      sizes{axes[0].size, axes[1].size, axes[2].size, axes[3].size},
      frequencies(volume(sizes)),
      packet_bytes(kernels.lanes * itemsize(task.dtype)) {
  choose_boxes();
  input = side_of(true);
  output = side_of(false);
  for (std::int64_t first = 0; first < task.input_channels; first += kernels.lanes) {
    const std::int64_t width = std::min<std::int64_t>(kernels.lanes, task.input_channels - first);
    widths.insert(widths.end(), input.copies.size(), static_cast<int>(width));
  }
  filters = spectral_layout(output.blocks * input.blocks * kernels.lanes);
  list_taps();
}

void TilePlan::choose_boxes() {
  // A box reads all the filters once, so more of them call for more tiles.
  const std::int64_t wanted = task.input_channels * task.output_channels > 1024 ? 36 : 18;
  std::int64_t tiles = 1;
  for (const TileAxis& axis : axes) tiles *= axis.lattice;
  for (int i = 3; i >= 0; --i) {
    const std::int64_t cells = ceil_div(task.axes[i].positions(), axes[i].cell());
    boxes.lengths[i] = cells;
    boxes.extents[i] = ceil_div(cells, ceil_div(cells, std::max<std::int64_t>(wanted / tiles, 1)));
    tiles *= boxes.extents[i];
  }
  tile_capacity = tiles;
}

TilePlan::Side TilePlan::side_of(bool is_input) const {
  Side side{};
  side.footprint = is_input ? Footprint::of_input(task) : Footprint::of_output(task);
  side.channels = is_input ? task.input_channels : task.output_channels;
  side.area = is_input ? task.input_area() : task.output_area();
  Point steps{};
  Point copy_counts{};
  for (int i = 0; i < 4; ++i) {
    steps[i] = is_input ? task.axes[i].input_step : task.axes[i].output_step;
    copy_counts[i] = is_input ? std::ssize(axes[i].pieces) : std::ssize(task.axes[i].phases);
    Footprint::Axis& axis = side.footprint.axes[i];
    axis.scale = axes[i].cell() * steps[i];
    axis.segments = {
        {is_input ? axes[i].pieces[0] : 0,
         (boxes.extents[i] - 1) * axis.scale + (is_input ? axes[i].reach : axis.scale)}};
  }
  side.slot_steps = row_major_steps(side.footprint.extents());
  for_each_point(copy_counts, [&](Point copy) {
    for (int i = 0; is_input && i < 4; ++i) copy[i] = axes[i].pieces[copy[i]] - axes[i].pieces[0];
    side.copies.push_back(dot(copy, side.slot_steps));
  });
  for (int i = 0; i < 4; ++i) {
    side.position_steps[i] = steps[i] * side.slot_steps[i];
    side.staged.steps[i] = axes[i].lattice * side.position_steps[i];
    side.staged.counts[i] = is_input ? axes[i].size : axes[i].valid;
  }
  side.blocks = ceil_div(side.channels, kernels.lanes) * volume(copy_counts);
  side.spectral = spectral_layout(side.blocks * tile_capacity);
  return side;
}

/// Frequencies are an odd number of packets apart, to spread a tile over the sets of the cache.
TileTransform::Layout TilePlan::spectral_layout(std::int64_t packets) const {
  Point steps = row_major_steps(sizes);
  for (std::int64_t& step : steps) step *= packets | 1;
  return {sizes, steps};
}

void TilePlan::list_taps() {
  Point counts{};
  for (int i = 0; i < 4; ++i) counts[i] = std::ssize(axes[i].taps);
  for_each_point(counts, [&](const Point& choice) {
    TileTap whole{};
    std::int64_t slot = 0;
    for (int i = 0; i < 4; ++i) {
      const TileAxis& axis = axes[i];
      const TileTap& tap = axis.taps[choice[i]];
      whole = {whole.index * task.axes[i].taps + tap.index,
               whole.phase * std::ssize(task.axes[i].phases) + tap.phase,
               whole.piece * std::ssize(axis.pieces) + tap.piece,
               whole.place * axis.size + tap.place};
      slot += (axis.size - tap.place) % axis.size * input.staged.steps[i];
    }
    taps.push_back(whole);
    window.push_back(input.copies[whole.piece] + slot);
  });
}

}  // namespace argand::cpu::convolution
