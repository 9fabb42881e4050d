#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "argand/dtype.hpp"

// The inner loops of gathers and scatters.

namespace argand::cpu {

/// An axis of a table, and positions along it. Steps are in bytes.
struct IndexedAxis {
  const std::byte* positions;
  std::int64_t position_step;
  std::int64_t length;
  std::int64_t stride;
};

/// `count` items of `bytes` bytes. Item i lies i steps into `dense`, and in `table` i steps in and
/// then along the indexed axis.
struct IndexedRun {
  std::string_view op;
  std::byte* dense;
  std::int64_t dense_step;
  std::byte* table;
  std::int64_t table_step;
  IndexedAxis axis;
  std::int64_t count;
  std::int64_t bytes;
};

/// Throws `IndexError` at the first position that is out of range.
using RunFunction = void (*)(const IndexedRun&);

RunFunction gather_run(std::int64_t bytes);
RunFunction scatter_run(std::int64_t bytes);
/// Items are whole numbers of elements of the compute type `dtype`.
RunFunction add_run(DType dtype, std::int64_t bytes);

std::int64_t first_offset(std::string_view op, const IndexedAxis& axis);

/// For each of `count` items, `bias` plus its offsets along two axes.
void sum_offsets(std::string_view op, const IndexedAxis& first, const IndexedAxis& second,
                 std::int64_t bias, std::int64_t* offsets, std::int64_t count);

/// These only check the positions.
void check_run(const IndexedRun& run);
void check_dense(std::string_view op, const std::int64_t* positions, std::int64_t count,
                 std::int64_t length);

}  // namespace argand::cpu
