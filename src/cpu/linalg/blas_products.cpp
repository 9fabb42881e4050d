#include <algorithm>
#include <climits>
#include <optional>

#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/blas.hpp"

// From strides to the flags and leading dimensions of BLAS.

namespace argand::cpu::blas {
namespace {

bool is_readable(const Stack& matrix, DType dtype) {
  return is_column_major(matrix, dtype) || is_column_major(matrix.transposed(), dtype);
}

Term transposed(const Term& term) { return {term.matrix.transposed(), term.conjugate}; }

/// An operand as BLAS takes it: column-major with flags. Other strides cost a copy.
struct Operand {
  Operand(const Term& term, DType dtype)
      : stored(term.matrix), conjugate(term.conjugate && is_complex(dtype)) {
    transpose = is_readable(stored, dtype)
                    ? !is_column_major(stored, dtype)
                    : std::abs(stored.column_step) < std::abs(stored.row_step);
    if (transpose) stored = stored.transposed();
    if (!is_column_major(stored, dtype)) stored = copy.emplace(stored, dtype);
    lead = leading(stored, dtype);
  }

  /// 'R', for a conjugate alone, is OpenBLAS's extension.
  char option() const { return "NTRC"[transpose + 2 * conjugate]; }

  Stack stored;
  std::optional<Matrix> copy;
  std::int64_t lead;
  bool transpose;
  bool conjugate;
};

/// y = alpha a x + beta y, for columns `x` and `y`.
void multiply_vector(DType dtype, int alpha, const Term& a, const Term& x, int beta,
                     const Stack& y) {
  static const Routine gemv("gemv");
  const Operand matrix(a, dtype);
  const Matrix vector(x.matrix, dtype);
  if (x.conjugate) conjugate_matrix(vector, dtype);
  gemv(dtype, matrix.option(), matrix.stored.rows, matrix.stored.columns, constant(dtype, alpha),
       matrix.stored.data, matrix.lead, vector.data, 1, constant(dtype, beta), y.data,
       y.row_step / itemsize(dtype));
}

/// The inner length of one call. It fits 32 bits, and bounds a copy if one is needed.
std::int64_t depth_for(const Stack& a, const Stack& b, DType dtype) {
  return is_readable(a, dtype) && is_readable(b, dtype) ? 1 << 30 : 512;
}

}  // namespace

bool is_column_major(const Stack& matrix, DType dtype) {
  const std::int64_t size = itemsize(dtype);
  return (matrix.row_step == size || matrix.rows == 1) &&
         (matrix.columns == 1 ||
          (matrix.column_step >= matrix.rows * size && matrix.column_step <= INT_MAX * size));
}

void multiply(DType dtype, int alpha, const Term& a, const Term& b, int beta, const Stack& c) {
  static const Routine gemm("gemm");
  if (c.columns > 1 && (c.rows == 1 || c.row_step != itemsize(dtype))) {
    return multiply(dtype, alpha, transposed(b), transposed(a), beta, c.transposed());
  }
  const std::int64_t inner = a.matrix.columns;
  const std::int64_t depth = depth_for(a.matrix, b.matrix, dtype);
  for (std::int64_t k = 0; k < inner; k += depth, beta = 1) {
    const std::int64_t length = std::min(depth, inner - k);
    const Term left{a.matrix.column_range(k, length), a.conjugate};
    const Term right{b.matrix.row_range(k, length), b.conjugate};
    if (c.columns == 1) {
      multiply_vector(dtype, alpha, left, right, beta, c);
      continue;
    }
    const Operand x(left, dtype);
    const Operand y(right, dtype);
    gemm(dtype, x.option(), y.option(), c.rows, c.columns, length, constant(dtype, alpha),
         x.stored.data, x.lead, y.stored.data, y.lead, constant(dtype, beta), c.data,
         leading(c, dtype));
  }
}

void multiply_by_adjoint(DType dtype, int alpha, const Term& a, int beta, const Stack& c) {
  static const Routine herk("syrk", "herk");
  const bool by_rows = !is_column_major(c, dtype);
  const std::int64_t inner = a.matrix.columns;
  const std::int64_t depth = depth_for(a.matrix, a.matrix, dtype);
  for (std::int64_t k = 0; k < inner; k += depth, beta = 1) {
    const Stack part = a.matrix.column_range(k, std::min(depth, inner - k));
    const Operand x({part, a.conjugate != by_rows}, dtype);
    // The routine ties conjugation to transposition. The other pairings conjugate the result.
    const bool flipped = x.transpose != x.conjugate;
    if (flipped && beta != 0) conjugate_matrix(c, dtype);
    herk(dtype, by_rows ? 'U' : 'L', x.transpose ? 'C' : 'N', c.rows, part.columns,
         constant(dtype, alpha), x.stored.data, x.lead, constant(dtype, beta), c.data,
         leading(by_rows ? c.transposed() : c, dtype));
    if (flipped) conjugate_matrix(c, dtype);
  }
}

void solve_triangular(DType dtype, const Term& a, engine::Triangle triangle, const Stack& x) {
  static const Routine trsm("trsm");
  static const Routine trsv("trsv");
  if (const std::int64_t n = x.rows; n > 96 && x.columns > 1) {
    // Halving leaves most of the work to products, which OpenBLAS does better.
    const std::int64_t half = (n / 2 + 15) / 16 * 16;
    const std::int64_t first = triangle.upper ? half : 0, second = triangle.upper ? 0 : half;
    const std::int64_t solved = triangle.upper ? n - half : half, rest = n - solved;
    const auto part = [&](std::int64_t row, std::int64_t column, std::int64_t height,
                          std::int64_t width) {
      return Term{a.matrix.block(row, column, height, width), a.conjugate};
    };
    solve_triangular(dtype, part(first, first, solved, solved), triangle,
                     x.row_range(first, solved));
    multiply(dtype, -1, part(second, first, rest, solved), {x.row_range(first, solved)}, 1,
             x.row_range(second, rest));
    return solve_triangular(dtype, part(second, second, rest, rest), triangle,
                            x.row_range(second, rest));
  }
  const bool by_rows = x.columns > 1 && !is_column_major(x, dtype);
  const Operand t(by_rows ? transposed(a) : a, dtype);
  const char part = (triangle.upper != by_rows) != t.transpose ? 'U' : 'L';
  const char diagonal = triangle.unit_diagonal ? 'U' : 'N';
  if (x.columns == 1) {
    return trsv(dtype, part, t.option(), diagonal, x.rows, t.stored.data, t.lead, x.data,
                x.row_step / itemsize(dtype));
  }
  const Stack stored = by_rows ? x.transposed() : x;
  trsm(dtype, by_rows ? 'R' : 'L', part, t.option(), diagonal, stored.rows, stored.columns,
       constant(dtype, 1), t.stored.data, t.lead, stored.data, leading(stored, dtype));
}

}  // namespace argand::cpu::blas
