#include "cuda/launch_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

#include "core/layout.hpp"

namespace argand::cuda {
namespace {

constexpr std::int64_t widest_access = 16;
constexpr std::int64_t sector_bytes = 32;
/// Eight threads' packs fill a line of the cache.
constexpr std::int64_t packs_per_line = 8;
/// A thread adds this many packs in turn, and all else is added pairwise.
constexpr std::int64_t most_turns = 16;
/// Leaves room for the threads that a block has to spare.
constexpr std::int64_t narrow_limit = (std::int64_t{1} << 31) - (1 << 20);

/// The least power of two that is at least `count`, within bounds.
std::int64_t power_of_two_for(std::int64_t count, std::int64_t least, std::int64_t most) {
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::clamp(count, least, most)));
}

int exponent_of(std::int64_t power) { return std::countr_zero<std::uint64_t>(power); }

void permute_axes(ProgramLoop& loop, const Axes& order) {
  const auto permute = [&](Dims& dims) {
    const Dims before = dims;
    for (int i = 0; i < order.size(); ++i) dims[i] = before[order[i]];
  };
  permute(loop.shape);
  for (Array& array : loop.arrays) permute(array.strides);
}

void merge_axes(ProgramLoop& loop) {
  if (loop.shape.empty()) {
    loop.shape = {1};
    for (Array& array : loop.arrays) array.strides = {1};
  }
  for (int axis = loop.shape.size() - 1; axis > 0; --axis) {
    const auto continues = [&](const Array& array) {
      return array.strides[axis - 1] == array.strides[axis] * loop.shape[axis];
    };
    if (!std::ranges::all_of(loop.arrays, continues)) continue;
    loop.shape[axis] *= loop.shape[axis - 1];
    loop.shape.erase(axis - 1);
    for (Array& array : loop.arrays) array.strides.erase(axis - 1);
  }
}

bool has_aligned_packs(const Launch& launch, const Array& array) {
  const std::int64_t together = launch.is_dense(array) ? launch.width : 1;
  const std::int64_t alignment = std::min(together * array.item_bytes, widest_access);
  const auto keeps_alignment = [&](std::int64_t stride) {
    return stride * array.item_bytes % alignment == 0;
  };
  return reinterpret_cast<std::intptr_t>(array.first) % alignment == 0 &&
         std::all_of(array.strides.begin(), array.strides.end() - 1, keeps_alignment);
}

/// In elements, either way from the first.
std::int64_t reach_of(const Shape& shape, const Array& array) {
  std::int64_t reach = 0;
  for (int axis = 0; axis < shape.size(); ++axis)
    reach += (shape[axis] - 1) * std::abs(array.strides[axis]);
  return reach;
}

/// Fills in what follows from the loop, the width and the number of blocks.
void choose_addressing(Launch& launch) {
  const Shape& shape = launch.loop.shape;
  bool is_packed = shape.size() == 1 || shape.back() % launch.width == 0;
  std::int64_t extent = std::max(shape.product(), launch.blocks * gpu::block_threads);
  for (const Array& array : launch.loop.arrays) {
    is_packed = is_packed && (array.access == Access::reduce || has_aligned_packs(launch, array));
    extent = std::max(extent, reach_of(shape, array));
  }
  launch.geometry.is_packed = is_packed ? 1 : 0;
  launch.is_wide = extent > narrow_limit;
}

Launch map_over(ProgramLoop loop, int width) {
  Launch launch{.loop = std::move(loop), .width = width};
  launch.geometry.results = launch.loop.shape.product();
  launch.blocks = ceil_div(launch.geometry.results, width * gpu::block_threads);
  choose_addressing(launch);
  return launch;
}

/// An axis along which some array lies close, though it jumps along the last.
std::optional<int> transposed_axis(const ProgramLoop& loop) {
  for (const Array& array : loop.arrays) {
    const auto is_close = [&](int axis) {
      return std::abs(array.strides[axis]) * array.item_bytes < sector_bytes;
    };
    const int last = loop.shape.size() - 1;
    for (int axis = 0; axis < last && !is_close(last); ++axis) {
      if (array.strides[axis] != 0 && is_close(axis)) return axis;
    }
  }
  return std::nullopt;
}

/// Some strips of the last axis, from `start` on, each walked from top to bottom along `down`. A
/// block then covers a tile, and uses all of each sector that it touches in either layout.
ProgramLoop in_strips(ProgramLoop loop, int down, std::int64_t start, std::int64_t strips,
                      std::int64_t length) {
  const auto rearrange = [&](Dims& dims, std::int64_t between_strips) {
    const std::int64_t along_down = dims[down];
    dims.erase(down);
    dims.insert(dims.size() - 1, between_strips);
    dims.insert(dims.size() - 1, along_down);
  };
  rearrange(loop.shape, strips);
  loop.shape.back() = length;
  for (Array& array : loop.arrays) {
    array.first += start * array.strides.back() * array.item_bytes;
    rearrange(array.strides, length * array.strides.back());
  }
  return loop;
}

void divide_rows(Launch& launch) {
  gpu::Geometry& geometry = launch.geometry;
  const std::int64_t packs = ceil_div(geometry.terms, launch.width);
  // A few turns each make up for the cost of combining.
  const std::int64_t lanes =
      power_of_two_for(packs / 4, std::min(packs, packs_per_line), gpu::block_threads);
  geometry.lane_bits = exponent_of(lanes);
  geometry.chunks = ceil_div(packs, lanes * most_turns);
  geometry.across = gpu::Divisor::of(geometry.chunks);
  launch.blocks = ceil_div(geometry.results * geometry.chunks * lanes, gpu::block_threads);
}

void divide_columns(Launch& launch) {
  gpu::Geometry& geometry = launch.geometry;
  const std::int64_t packs = ceil_div(geometry.results, launch.width);
  const std::int64_t fewest_lanes = power_of_two_for(packs, 1, 2 * packs_per_line);
  const std::int64_t members =
      power_of_two_for(ceil_div(geometry.terms, most_turns), 1, gpu::block_threads / fewest_lanes);
  const std::int64_t lanes = gpu::block_threads / members;
  geometry.lane_bits = exponent_of(lanes);
  geometry.chunks = ceil_div(geometry.terms, members * most_turns);
  geometry.across = gpu::Divisor::of(ceil_div(packs, lanes));
  launch.blocks = geometry.chunks * geometry.across.value;
}

const Array& first_reduction(const ProgramLoop& loop) {
  return *std::ranges::find(loop.arrays, Access::reduce, &Array::access);
}

}  // namespace

int natural_width(const ProgramLoop& loop, int limit) {
  std::int64_t width = limit;
  for (const Array& array : loop.arrays) {
    if (array.access != Access::reduce) width = std::min(width, widest_access / array.item_bytes);
  }
  return static_cast<int>(std::max<std::int64_t>(width, 1));
}

std::vector<Launch> plan_map(ProgramLoop loop, int width) {
  merge_axes(loop);
  std::vector<Launch> launches;
  const std::int64_t strip = packs_per_line * width;
  const std::int64_t strips = loop.shape.back() / strip;
  const std::int64_t rest = loop.shape.back() % strip;
  if (const std::optional<int> down = strips > 1 ? transposed_axis(loop) : std::nullopt) {
    launches.push_back(map_over(in_strips(loop, *down, 0, strips, strip), width));
    if (rest > 0)
      launches.push_back(map_over(in_strips(loop, *down, strips * strip, 1, rest), width));
  } else {
    launches.push_back(map_over(std::move(loop), width));
  }
  return launches;
}

Launch plan_reduction(ProgramLoop loop, int width) {
  Launch launch{.loop = std::move(loop), .width = width};
  const Strides output = first_reduction(launch.loop).strides;
  const bool along_rows = !output.empty() && output.back() == 0;
  launch.pattern = along_rows ? gpu::Pattern::rows : gpu::Pattern::columns;
  gpu::Geometry& geometry = launch.geometry;
  geometry.results = geometry.terms = 1;
  Axes order;
  for (const bool reduced : {!along_rows, along_rows}) {
    for (int axis = 0; axis < output.size(); ++axis) {
      if ((output[axis] == 0) != reduced) continue;
      order.push_back(axis);
      (reduced ? geometry.terms : geometry.results) *= launch.loop.shape[axis];
    }
  }
  permute_axes(launch.loop, order);
  merge_axes(launch.loop);
  geometry.turns = most_turns;
  along_rows ? divide_rows(launch) : divide_columns(launch);
  choose_addressing(launch);
  return launch;
}

ProgramLoop loop_over_partials(const Launch& launch, std::vector<Array> partials) {
  const Strides& output = first_reduction(launch.loop).strides;
  const auto with_chunks = [&](const Dims& dims, std::int64_t for_chunks) {
    Dims kept;
    for (int axis = 0; axis < dims.size(); ++axis) {
      if (output[axis] != 0) kept.push_back(dims[axis]);
    }
    kept.insert(launch.pattern == gpu::Pattern::rows ? kept.size() : 0, for_chunks);
    return kept;
  };
  ProgramLoop loop{with_chunks(launch.loop.shape, launch.geometry.chunks), std::move(partials)};
  for (Array& array : loop.arrays) array.strides = contiguous_strides(loop.shape);
  for (const Array& array : launch.loop.arrays) {
    if (array.access != Access::reduce) continue;
    loop.arrays.push_back(array);
    loop.arrays.back().strides = with_chunks(array.strides, 0);
  }
  return loop;
}

}  // namespace argand::cuda
