#include "cpu/linalg/elements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "cpu/box_copy.hpp"
#include "cpu/linalg/factor_kernels.hpp"

namespace argand::cpu {
namespace {

bool has_contiguous_rows(DType dtype, const Stack& matrix) {
  return matrix.column_step == itemsize(dtype) && matrix.columns > 1;
}

/// The matrix or its transpose, whichever has contiguous rows.
Stack by_rows(DType dtype, const Stack& matrix) {
  return has_contiguous_rows(dtype, matrix) || matrix.row_step != itemsize(dtype)
             ? matrix
             : matrix.transposed();
}

}  // namespace

complex128 load_element(DType dtype, const std::byte* element) {
  switch (dtype) {
    case DType::float32:
      return *reinterpret_cast<const float*>(element);
    case DType::float64:
      return *reinterpret_cast<const double*>(element);
    case DType::complex64:
      return *reinterpret_cast<const complex64*>(element);
    default:
      return *reinterpret_cast<const complex128*>(element);
  }
}

void store_element(DType dtype, std::byte* element, complex128 value) {
  if (dtype == DType::float32)
    *reinterpret_cast<float*>(element) = static_cast<float>(value.real());
  if (dtype == DType::float64) *reinterpret_cast<double*>(element) = value.real();
  if (dtype == DType::complex64) *reinterpret_cast<complex64*>(element) = complex64(value);
  if (dtype == DType::complex128) *reinterpret_cast<complex128*>(element) = value;
}

complex128 shifted(complex128 z, int exponent) {
  return {std::ldexp(z.real(), exponent), std::ldexp(z.imag(), exponent)};
}

double largest_part(DType dtype, const Stack& matrix) {
  const auto largest_of = ARGAND_DISPATCH(find_factor_kernels)(dtype).largest_part;
  const Stack lines = by_rows(dtype, matrix);
  if (lines.row_step == lines.columns * itemsize(dtype)) {
    return largest_of(lines.data, lines.rows * lines.columns);
  }
  double largest = 0;
  for (std::int64_t i = 0; i < lines.rows && std::isfinite(largest); ++i) {
    largest = std::max(largest_of(lines.at(i, 0), lines.columns), largest);
  }
  return largest;
}

void fill_matrix(DType dtype, const Stack& matrix, double value) {
  if (matrix.data == nullptr) return;
  alignas(complex128) std::array<std::byte, sizeof(complex128)> element;
  store_element(dtype, element.data(), value);
  const Stack lines = by_rows(dtype, matrix);
  ARGAND_DISPATCH(copy_plane)
  (lines.data, element.data(), {lines.rows, lines.row_step, 0},
   {lines.columns, lines.column_step, 0}, itemsize(dtype));
}

void clear_above_diagonal(DType dtype, const Stack& matrix) {
  const std::int64_t size = itemsize(dtype);
  if (has_contiguous_rows(dtype, matrix)) {
    for (std::int64_t i = 0; i < std::min(matrix.rows, matrix.columns - 1); ++i) {
      std::memset(matrix.at(i, i + 1), 0, (matrix.columns - i - 1) * size);
    }
    return;
  }
  for (std::int64_t j = 1; j < matrix.columns; ++j) {
    std::memset(matrix.at(0, j), 0, std::min(j, matrix.rows) * size);
  }
}

void set_identity(DType dtype, const Stack& matrix, std::int64_t first_row) {
  fill_matrix(dtype, matrix, 0);
  for (std::int64_t j = 0; j < std::min(matrix.columns, matrix.rows - first_row); ++j) {
    store_element(dtype, matrix.at(first_row + j, j), 1);
  }
}

}  // namespace argand::cpu
