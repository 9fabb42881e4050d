#pragma once

#include <cstring>

#include "core/layout.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/reflection_kernels.hpp"

namespace argand::cpu::dense {

inline ReflectionKernels reflection_kernels(DType dtype) {
  return ARGAND_DISPATCH(find_reflection_kernels)(dtype);
}

/// A matrix with the zeros under it that Argand's kernels need, up to the end of a cache line.
class Padded : public blas::Matrix {
 public:
  /// All zeros.
  Padded(std::int64_t height, std::int64_t width, DType dtype)
      : Matrix(padded(height, dtype), width, dtype) {
    std::memset(data, 0, width * column_step);
    rows = height;
  }

  /// A copy of the first matrix of `source`.
  Padded(const Stack& source, DType dtype)
      : Matrix(padded(source.rows, dtype), source.columns, dtype) {
    for (std::int64_t j = 0; j < columns; ++j) {
      std::memset(at(rows, j) - Buffer::alignment, 0, Buffer::alignment);
    }
    rows = source.rows;
    copy_matrix(*this, source, row_step);
  }

 private:
  static std::int64_t padded(std::int64_t height, DType dtype) {
    return round_up(height, Buffer::alignment / itemsize(dtype));
  }
};

}  // namespace argand::cpu::dense
