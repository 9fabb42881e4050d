#pragma once

#include <cstddef>
#include <cstdint>

namespace argand::cpu {

/// The most rows or columns of a matrix that takes one SIMD lane.
inline constexpr int lane_matrix_limit = 16;

/// Evenly spaced matrices of one shape. Steps are in bytes. Kernels use it, so it is all inline.
struct Stack {
  std::byte* data;
  std::int64_t rows, columns;
  std::int64_t row_step, column_step;
  std::int64_t step;  ///< From one matrix to the next.

  [[gnu::always_inline]] std::byte* at(std::int64_t row, std::int64_t column) const {
    return data + row * row_step + column * column_step;
  }
  /// The stack that starts at matrix `index`.
  [[gnu::always_inline]] Stack from(std::int64_t index) const {
    return {data + index * step, rows, columns, row_step, column_step, step};
  }
  [[gnu::always_inline]] Stack block(std::int64_t row, std::int64_t column, std::int64_t height,
                                     std::int64_t width) const {
    return {at(row, column), height, width, row_step, column_step, step};
  }
  [[gnu::always_inline]] Stack row_range(std::int64_t first, std::int64_t count) const {
    return block(first, 0, count, columns);
  }
  [[gnu::always_inline]] Stack column_range(std::int64_t first, std::int64_t count) const {
    return block(0, first, rows, count);
  }
  [[gnu::always_inline]] Stack transposed() const {
    return {data, columns, rows, column_step, row_step, step};
  }
};

}  // namespace argand::cpu
