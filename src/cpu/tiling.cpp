#include "cpu/tiling.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "core/layout.hpp"
#include "cpu/tile_kernel.hpp"

namespace argand::cpu {
namespace {

constexpr std::int64_t box_bytes = 16 << 10;
/// Blocks, which transposed ports need, are larger: most of all for a port beyond the cache.
constexpr std::int64_t block_bytes = 32 << 10;
constexpr std::int64_t distant_block_bytes = 256 << 10;
constexpr std::int64_t distant_port_bytes = 4 << 20;
/// Shorter rows are quicker to gather than to compute where they lie.
constexpr std::int64_t long_row_bytes = 192;
/// Shorter rows do not repay kernel calls of their own.
constexpr std::int64_t row_call_bytes = 1 << 10;
/// How much of each row a block takes from a transposed port.
constexpr std::int64_t block_side_bytes = 256;

/// The axis on which elements lie closest, or -1 if they are all the same one.
int fastest_axis(const Strides& strides) {
  int fastest = -1;
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0) continue;
    if (fastest < 0 || std::abs(strides[axis]) <= std::abs(strides[fastest])) fastest = axis;
  }
  return fastest;
}

}  // namespace

void Tiling::plan(const engine::Program& program) {
  shape_ = program.shape;
  strides_.clear();
  widest_ = 1;
  for (const engine::Port& port : program.ports) {
    strides_.push_back(byte_strides(port));
    widest_ = std::max<std::int64_t>(widest_, itemsize(port.dtype));
  }

  reduced_axes_ = 0;
  needs_prefetching_ = false;
  const auto reduction =
      std::ranges::find(program.instructions, engine::Code::reduce, &engine::Instruction::code);
  if (reduction == program.instructions.end()) {
    merge_axes();
    choose_box();
  } else {
    // Nothing here may depend on the other ports, so axes are not merged.
    for (int axis = 0; axis < shape_.size(); ++axis) {
      if (strides_[reduction->slot][axis] == 0) reduced_axes_ |= std::uint64_t{1} << axis;
    }
    extents_ = Shape::filled(shape_.size(), 1);
    const std::int64_t elements = reduced_box_bytes / itemsize(reduction->dtype);
    // Going down the columns of a few pieces of each row would read memory in short bursts.
    if (shape_.size() > 1 && !is_reduced(shape_.size() - 1) && shape_.back() <= 4 * elements) {
      extents_.back() = shape_.back();
    }
    fill_box(elements);
  }

  walk_ = {};
  box_count_ = 1;
  for (const bool reduced : {true, false}) {
    for (int axis = shape_.size() - 1; axis >= 0; --axis) {
      if (is_reduced(axis) != reduced || extents_[axis] == shape_[axis]) continue;
      walk_.push_back(axis);
      box_count_ *= ceil_div(shape_[axis], extents_[axis]);
    }
    if (reduced) boxes_per_result_ = box_count_;
  }
}

void Tiling::merge_axes() {
  for (int inner = shape_.size() - 1; inner > 0; --inner) {
    const auto continues = [&](const Strides& strides) {
      return strides[inner - 1] == shape_[inner] * strides[inner];
    };
    if (!std::ranges::all_of(strides_, continues)) continue;
    shape_[inner] *= shape_[inner - 1];
    shape_.erase(inner - 1);
    for (Strides& strides : strides_) strides.erase(inner - 1);
  }
}

void Tiling::choose_box() {
  extents_ = shape_;
  if (shape_.product() <= box_bytes / widest_) return;
  const bool distant = shape_.product() > distant_port_bytes / widest_;
  const std::int64_t elements = (distant ? distant_block_bytes : block_bytes) / widest_;
  std::ranges::fill(extents_, 1);
  const int last = shape_.size() - 1;
  for (const Strides& strides : strides_) {
    const int axis = fastest_axis(strides);
    if (axis < 0 || axis == last || strides[last] == 0) continue;
    const std::int64_t side =
        std::min(shape_[axis], std::min<std::int64_t>(block_side_bytes / widest_, 32));
    if (extents_[axis] == 1 && extents_.product() * side * max_block <= 2 * elements)
      extents_[axis] = side;
  }
  const bool is_block = extents_.product() > 1;
  needs_prefetching_ = is_block && distant;
  fill_box(is_block ? elements : box_bytes / widest_);
}

/// Grows the box to about `elements`, from the last axis outward.
void Tiling::fill_box(std::int64_t elements) {
  for (int axis = shape_.size() - 1; axis >= 0; --axis) {
    const std::int64_t others = extents_.product() / extents_[axis];
    const std::int64_t room = std::max(elements / others, extents_[axis]);
    if (shape_[axis] <= room) {
      extents_[axis] = shape_[axis];
      continue;
    }
    // Even pieces, of whole kernel blocks where that costs little.
    std::int64_t pieces = ceil_div(shape_[axis], room);
    // Threads could not share three or five boxes of results evenly.
    if (reduced_axes_ != 0 && !is_reduced(axis)) pieces = round_up(pieces, 2);
    const std::int64_t piece = ceil_div(shape_[axis], pieces);
    const std::int64_t unit = max_block / std::gcd(others, max_block);
    extents_[axis] = std::min(piece >= unit ? round_up(piece, unit) : piece, shape_[axis]);
    return;
  }
}

double Tiling::terms() const {
  double count = 1;
  for (int axis = 0; axis < shape_.size(); ++axis) {
    if (is_reduced(axis)) count *= static_cast<double>(shape_[axis]);
  }
  return count;
}

void Tiling::locate(std::int64_t number, Box& box) const {
  box.start = Dims::filled(shape_.size(), 0);
  for (const std::int64_t axis : walk_) {
    const std::int64_t count = ceil_div(shape_[axis], extents_[axis]);
    box.start[axis] = number % count * extents_[axis];
    number /= count;
  }
  box.extents = extents_;
  measure(box);
}

void Tiling::advance(Box& box) const {
  for (const std::int64_t axis : walk_) {
    box.start[axis] += extents_[axis];
    if (box.start[axis] < shape_[axis]) break;
    box.start[axis] = 0;
  }
  measure(box);
}

void Tiling::measure(Box& box) const {
  for (const std::int64_t axis : walk_) {
    box.extents[axis] = std::min(extents_[axis], shape_[axis] - box.start[axis]);
  }
  box.size = box.extents.product();
}

bool Tiling::has_step(int port, std::int64_t step) const {
  bool inner_is_cut = false;
  for (int axis = shape_.size() - 1; axis >= 0; --axis) {
    if (extents_[axis] > 1 && (strides_[port][axis] != step || (inner_is_cut && step != 0)))
      return false;
    inner_is_cut |= shape_[axis] % extents_[axis] != 0;
    step *= extents_[axis];
  }
  return true;
}

void Tiling::prefetch(int port, const std::byte* first, Shape extents) const {
  const Strides& strides = strides_[port];
  const int axis = fastest_axis(strides);
  if (axis < 0 || strides[axis] > widest_) return;
  const std::int64_t row_bytes = std::exchange(extents[axis], 1) * strides[axis];
  const auto rows = std::ranges::max_element(extents) - extents.begin();
  for (std::int64_t row = 0; row < extents[rows]; ++row, first += strides[rows]) {
    for (std::int64_t at = 0; at < row_bytes; at += 64) __builtin_prefetch(first + at, 0, 2);
  }
}

std::optional<int> Tiling::row_axis(std::int64_t block, bool one_row_per_call) const {
  if (extents_.size() < 2 || extents_.back() < block ||
      extents_.back() * widest_ < (one_row_per_call ? row_call_bytes : long_row_bytes)) {
    return std::nullopt;
  }
  const auto* rows = std::max_element(extents_.begin(), extents_.end() - 1);
  if (*rows == 1 || *rows * extents_.back() != extents_.product()) return std::nullopt;
  return static_cast<int>(rows - extents_.begin());
}

bool Tiling::repeats(int port) const {
  return box_count_ >= 8 &&
         std::ranges::all_of(walk_, [&](std::int64_t axis) { return strides_[port][axis] == 0; });
}

Strides byte_strides(const engine::Port& port) {
  Strides strides = port.strides;
  for (std::int64_t& stride : strides) stride *= itemsize(port.dtype);
  return strides;
}

Strides box_strides(const Shape& extents, std::int64_t size) {
  Strides strides = contiguous_strides(extents);
  for (std::int64_t& stride : strides) stride *= size;
  return strides;
}

}  // namespace argand::cpu
