#include "cpu/box_copy.hpp"

#include <algorithm>
#include <array>

namespace argand::cpu {
namespace {

void copy_axes(std::byte* to, const std::byte* from, const CopyAxis* axes, int rank,
               std::int64_t size) {
  static const auto copy_plane = ARGAND_DISPATCH(copy_plane);
  if (rank == 2) return copy_plane(to, from, axes[0], axes[1], size);
  for (std::int64_t i = 0; i < axes->length; ++i) {
    copy_axes(to + i * axes->to, from + i * axes->from, axes + 1, rank - 1, size);
  }
}

}  // namespace

void copy_box(std::byte* to, const Strides& to_strides, const std::byte* from,
              const Strides& from_strides, const Shape& extents, std::int64_t size) {
  // Two axes of length 1 come first, so that there is always a plane to copy.
  std::array<CopyAxis, max_rank + 2> axes;
  axes[0] = axes[1] = {1, 0, 0};
  CopyAxis* const first = &axes[2];
  CopyAxis* end = first;
  for (int i = 0; i < extents.size(); ++i) {
    const CopyAxis axis{extents[i], to_strides[i], from_strides[i]};
    if (axis.length == 1) continue;
    CopyAxis& outer = end[-1];
    if (end != first && outer.to == axis.length * axis.to &&
        outer.from == axis.length * axis.from) {
      outer = {outer.length * axis.length, axis.to, axis.from};
    } else {
      *end++ = axis;
    }
  }

  // A short contiguous row moves as one element.
  if (const CopyAxis& row = end[-1];
      row.to == size && row.from == size && row.length * size <= widest_copied) {
    size *= row.length;
    --end;
  }

  // Short inner loops cost more than the order of accesses within a cached box does.
  constexpr std::int64_t short_loop = 8;
  const auto by_length = [](const CopyAxis& a, const CopyAxis& b) { return a.length < b.length; };
  for (CopyAxis* inner = end - 1; inner > first && inner >= end - 2; --inner) {
    if (inner->length < short_loop)
      std::swap(*inner, *std::max_element(first, inner + 1, by_length));
  }
  CopyAxis* const start = std::min(first, end - 2);
  copy_axes(to, from, start, static_cast<int>(end - start), size);
}

}  // namespace argand::cpu
