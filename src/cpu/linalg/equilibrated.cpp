#include "cpu/linalg/equilibrated.hpp"

#include <numeric>

#include "cpu/linalg/elements.hpp"
#include "math/pivots.hpp"

namespace argand::cpu {
namespace {

using math::careful::ExponentRange;

math::careful::Number parts_of(complex128 z) { return {z.real(), z.imag()}; }

}  // namespace

Equilibrated::Equilibrated(DType dtype, const Stack& a, std::optional<engine::Triangle> triangle)
    : given_(dtype),
      wide_(is_complex(dtype) ? DType::complex128 : DType::float64),
      matrix_(a.rows, a.rows, wide_),
      rows_(a.rows),
      columns_(a.rows) {
  const std::int64_t n = a.rows;
  const auto element = [&](std::int64_t i, std::int64_t j) -> complex128 {
    if (triangle && (triangle->upper ? i > j : i < j)) return 0;
    return triangle && triangle->unit_diagonal && i == j ? 1 : load_element(dtype, a.at(i, j));
  };
  for (std::int64_t i = 0; i < n; ++i) {
    ExponentRange row;
    for (std::int64_t j = 0; j < n; ++j) row.include(parts_of(element(i, j)), 0);
    rows_[i] = row.greatest();
  }
  for (std::int64_t j = 0; j < n; ++j) {
    ExponentRange column;
    for (std::int64_t i = 0; i < n; ++i) column.include(parts_of(element(i, j)), rows_[i]);
    columns_[j] = column.greatest();
    for (std::int64_t i = 0; i < n; ++i) {
      store_element(wide_, matrix_.at(i, j), shifted(element(i, j), -rows_[i] - columns_[j]));
    }
  }
}

int Equilibrated::determinant_exponent() const {
  return std::reduce(rows_.begin(), rows_.end()) + std::reduce(columns_.begin(), columns_.end());
}

blas::Matrix Equilibrated::scale_sides(const Stack& b) {
  const std::int64_t n = matrix_.rows;
  const auto element = [&](std::int64_t i, std::int64_t j) {
    return b.data != nullptr ? load_element(given_, b.at(i, j)) : complex128(i == j ? 1 : 0);
  };
  blas::Matrix scaled(n, b.data != nullptr ? b.columns : n, wide_);
  sides_.resize(scaled.columns);
  for (std::int64_t j = 0; j < scaled.columns; ++j) {
    ExponentRange side;
    for (std::int64_t i = 0; i < n; ++i) side.include(parts_of(element(i, j)), rows_[i]);
    sides_[j] = side.middle<double>();
    for (std::int64_t i = 0; i < n; ++i) {
      store_element(wide_, scaled.at(i, j), shifted(element(i, j), -rows_[i] - sides_[j]));
    }
  }
  return scaled;
}

void Equilibrated::unscale_solution(const Stack& scaled, const Stack& x) const {
  for (std::int64_t j = 0; j < x.columns; ++j) {
    for (std::int64_t i = 0; i < x.rows; ++i) {
      const complex128 value = load_element(wide_, scaled.at(i, j));
      store_element(given_, x.at(i, j), shifted(value, sides_[j] - columns_[i]));
    }
  }
}

}  // namespace argand::cpu
