#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "argand/shape.hpp"
#include "cuda/kernels/geometry.hpp"

// How a program's loop is laid over the GPU's threads. It is arithmetic alone, and needs no GPU.

namespace argand::cuda {

enum class Access : std::uint8_t { load, store, reduce };

/// A port, as a kernel sees it.
struct Array {
  std::byte* first;
  std::int64_t item_bytes;
  Access access;
  Strides strides;
};

struct ProgramLoop {
  Shape shape;
  std::vector<Array> arrays;
};

struct Launch {
  /// With as few axes as possible, but at least one.
  ProgramLoop loop;
  gpu::Pattern pattern = gpu::Pattern::map;
  /// The elements in a pack.
  int width = 1;
  /// Whether indices need 64 bits.
  bool is_wide = false;
  gpu::Geometry geometry{};
  std::int64_t blocks = 0;

  /// Whether a pack of the array is one piece of memory.
  bool is_dense(const Array& array) const {
    return width > 1 && array.access != Access::reduce && array.strides.back() == 1;
  }
};

/// The width that moves 16 bytes of the widest array, but no more than `limit`.
int natural_width(const ProgramLoop& loop, int limit);

/// One launch, or two for a transposition that does not divide into tiles.
std::vector<Launch> plan_map(ProgramLoop loop, int width);

/// The order in which terms are combined depends only on the width, the number of terms and of
/// results, and whether the last axis is reduced. If `geometry.chunks` is more than 1, the launch
/// gives partial results, and `loop_over_partials` goes on from them.
Launch plan_reduction(ProgramLoop loop, int width);

/// The loop that reduces what `launch` writes to `partials`, one array for each reduction, to where
/// its reductions were to go. Its arrays are the partials and then those places.
ProgramLoop loop_over_partials(const Launch& launch, std::vector<Array> partials);

}  // namespace argand::cuda
