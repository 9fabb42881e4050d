#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/shape.hpp"
#include "cpu/isa.hpp"

namespace argand::cpu {

/// Copies a box of elements of `size` bytes between two layouts, whose strides are in bytes. It
/// does no blocking, so the box should fit the cache.
void copy_box(std::byte* to, const Strides& to_strides, const std::byte* from,
              const Strides& from_strides, const Shape& extents, std::int64_t size);

/// One axis of a copy, with its strides in bytes.
struct CopyAxis {
  std::int64_t length;
  std::int64_t to;
  std::int64_t from;
};

/// The most bytes that `copy_plane` takes as one element.
inline constexpr std::int64_t widest_copied = 64;
ARGAND_PER_TARGET(void copy_plane(std::byte* to, const std::byte* from, const CopyAxis& rows,
                                  const CopyAxis& columns, std::int64_t size))

/// Writes `count` copies of one element.
ARGAND_PER_TARGET(void fill_elements(std::byte* to, const std::byte* element, std::int64_t count,
                                     std::int64_t size))

/// Likewise for a complex element in a tile's split layout, and a whole number of vectors.
ARGAND_PER_TARGET(void fill_split(std::byte* to, const std::byte* element, std::int64_t count,
                                  std::int64_t size))

}  // namespace argand::cpu
