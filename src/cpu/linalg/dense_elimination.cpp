#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <vector>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/dense.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/factor_kernels.hpp"
#include "cpu/linalg/panels.hpp"

// LU and Cholesky by panels of columns.

namespace argand::cpu::dense {
namespace {

std::int64_t panel_width(std::int64_t n) { return n <= 128 ? n : n <= 1280 ? 64 : 128; }

/// Shares `columns` columns of `rows` rows among the threads, in `turns` pieces for each.
void for_column_blocks(std::int64_t rows, std::int64_t columns, std::int64_t turns,
                       FunctionRef<void(Columns)> work) {
  const std::int64_t least = std::max<std::int64_t>(16, (1 << 18) / (rows * rows));
  const std::int64_t width = std::max(least, round_up(ceil_div(columns, turns * num_threads()), 8));
  run_tasks(ceil_div(columns, width), [&](std::int64_t task) {
    work({task * width, std::min(width, columns - task * width)});
  });
}

double magnitude(DType dtype, const std::byte* element) {
  const complex128 z = load_element(dtype, element);
  return std::abs(z.real()) + std::abs(z.imag());
}

double noise_ratio(DType dtype) {
  return pivot_noise * (real_type(dtype) == DType::float32 ? FLT_EPSILON : DBL_EPSILON);
}

SafeRange safe_range(DType dtype) {
  return real_type(dtype) == DType::float32 ? safe_singles : safe_doubles;
}

bool has_extreme_row(DType dtype, const Stack& a, double largest) {
  const SafeRange safe = safe_range(dtype);
  const double least = std::max(safe.least, largest * safe.spread);
  for (std::int64_t i = 0; i < a.rows; ++i) {
    // The search starts at the diagonal, where it nearly always ends.
    double row = 0;
    for (std::int64_t j = i; j < i + a.rows && row < least; ++j) {
      row = std::max(row, magnitude(dtype, a.at(i, j < a.rows ? j : j - a.rows)));
    }
    if (row > 0 && row < least) return true;
  }
  return largest > safe.most;
}

/// OpenBLAS multiplies by reciprocals, which must be in range too.
bool has_extreme_diagonal(DType dtype, const Stack& a) {
  const SafeRange safe = safe_range(dtype);
  for (std::int64_t k = 0; k < a.rows; ++k) {
    const double size = magnitude(dtype, a.at(k, k));
    if (size != 0 && !(size >= safe.least && size <= safe.most)) return true;
  }
  return false;
}

bool is_finite_row(DType dtype, const Stack& x, std::int64_t i) {
  return std::isfinite(largest_part(dtype, blas::Matrix(x.row_range(i, 1).transposed(), dtype)));
}

Stop verdict(bool is_singular, bool is_extreme) {
  return {is_singular || is_extreme ? 0 : 1, is_singular, is_extreme};
}

/// P a = L U
class Lu {
 public:
  Lu(DType dtype, const Stack& a)
      : dtype_(dtype),
        n_(a.rows),
        lu_(a, dtype),
        exchanges_(n_),
        largest_(largest_part(dtype, lu_)) {
    if (!is_finite()) return;
    const std::int64_t width = panel_width(n_);
    factor_by_panels(
        n_, n_, width, [this](Columns panel) { factor(panel); },
        [this](Columns panel, Columns target) { update(panel, target); });
    run_tasks((n_ - 1) / width,
              [&](std::int64_t i) { exchange_rows({i * width, width}, (i + 1) * width, n_); });
    is_extreme_ = has_extreme_row(dtype, a, largest_) || has_extreme_diagonal(dtype, lu_) ||
                  has_skipped_pivot();
  }

  bool is_finite() const { return std::isfinite(largest_); }
  bool is_extreme() const { return is_extreme_; }

  bool has_noise_pivot() const {
    const double noise = noise_ratio(dtype_);
    for (std::int64_t k = 0; k < n_; ++k) {
      const double pivot = magnitude(dtype_, lu_.at(k, k));
      if (pivot > noise * largest_ * static_cast<double>(4 * k)) continue;
      double terms = 0;
      for (std::int64_t j = 0; j < k; ++j) {
        terms += noise * magnitude(dtype_, lu_.at(k, j)) * magnitude(dtype_, lu_.at(j, k));
      }
      if (pivot <= terms) return true;
    }
    return false;
  }

  void solve(const Stack& b, const Stack& x) const {
    const std::vector<std::int64_t> sources = permutation();
    for_column_blocks(n_, x.columns, 1, [&](Columns block) {
      const Stack part = x.column_range(block.first, block.count);
      for (std::int64_t i = 0; i < n_; ++i) {
        copy_matrix(part.row_range(i, 1), b.block(sources[i], block.first, 1, block.count),
                    itemsize(dtype_));
      }
      substitute(part, 0);
    });
  }

  /// The inverse is U^-1 L^-1 P, and the columns of L^-1 start with zeros that need no work.
  void invert(const Stack& x) const {
    const std::vector<std::int64_t> sources = permutation();
    const blas::Matrix inverse(n_, n_, dtype_);
    for_column_blocks(n_, n_, 4, [&](Columns block) {
      const blas::Matrix part(n_, block.count, dtype_);
      set_identity(dtype_, part, block.first);
      substitute(part, block.first);
      for (std::int64_t j = 0; j < block.count; ++j) {
        copy_matrix(inverse.column_range(sources[block.first + j], 1), part.column_range(j, 1),
                    itemsize(dtype_));
      }
    });
    copy_matrix(x, inverse, itemsize(dtype_));
  }

  void write_pivots(const Stack& pivots) const {
    for (std::int64_t k = 0; k < n_; ++k) {
      const complex128 pivot = load_element(dtype_, lu_.at(k, k));
      store_element(dtype_, pivots.at(0, k), exchanges_[k] == k + 1 ? pivot : -pivot);
    }
  }

 private:
  /// OpenBLAS leaves a subnormal pivot where it found it, which may be under a 0.
  bool has_skipped_pivot() const {
    for (std::int64_t k = 0; k < n_; ++k) {
      if (magnitude(dtype_, lu_.at(k, k)) != 0) continue;
      if (largest_part(dtype_, lu_.block(k, k, n_ - k, 1)) != 0) return true;
    }
    return false;
  }

  void factor(Columns panel) {
    static const blas::Routine getrf("getrf");
    int info = 0;
    getrf(dtype_, n_ - panel.first, panel.count, lu_.at(panel.first, panel.first),
          blas::leading(lu_, dtype_), &exchanges_[panel.first], &info);
    for (std::int64_t k = panel.first; k < panel.end(); ++k) {
      exchanges_[k] += static_cast<int>(panel.first);
    }
  }

  void update(Columns panel, Columns target) const {
    exchange_rows(target, panel.first, panel.end());
    const Stack top = lu_.block(panel.first, target.first, panel.count, target.count);
    blas::solve_triangular(dtype_, {lu_.block(panel.first, panel.first, panel.count, panel.count)},
                           {.upper = false, .unit_diagonal = true}, top);
    const Stack below = lu_.row_range(panel.end(), n_ - panel.end());
    blas::multiply(dtype_, -1, {below.column_range(panel.first, panel.count)}, {top}, 1,
                   below.column_range(target.first, target.count));
  }

  void exchange_rows(Columns columns, std::int64_t begin, std::int64_t end) const {
    static const blas::Routine laswp("laswp");
    laswp(dtype_, columns.count, lu_.at(0, columns.first), blas::leading(lu_, dtype_), begin + 1,
          end, exchanges_.data(), 1);
  }

  /// For each row of P a, the row of `a` that it is.
  std::vector<std::int64_t> permutation() const {
    std::vector<std::int64_t> sources(n_);
    std::iota(sources.begin(), sources.end(), 0);
    for (std::int64_t k = 0; k < n_; ++k) std::swap(sources[k], sources[exchanges_[k] - 1]);
    return sources;
  }

  /// The rows of `x` before `start` are zero.
  void substitute(const Stack& x, std::int64_t start) const {
    blas::solve_triangular(dtype_, {lu_.block(start, start, n_ - start, n_ - start)},
                           {.upper = false, .unit_diagonal = true}, x.row_range(start, n_ - start));
    blas::solve_triangular(dtype_, {lu_}, {.upper = true}, x);
  }

  DType dtype_;
  std::int64_t n_;
  blas::Matrix lu_;
  std::vector<int> exchanges_;  ///< At step k, the pivot's row, counted from 1.
  double largest_;
  bool is_extreme_ = false;
};

}  // namespace

Stop solve(DType dtype, const Stack& a, const Stack& b, const Stack& x) {
  const Lu lu(dtype, a);
  if (!lu.is_finite()) {
    fill_matrix(dtype, x, NAN);
    return verdict(false, false);
  }
  if (lu.has_noise_pivot()) return verdict(true, lu.is_extreme());
  b.data != nullptr ? lu.solve(b, x) : lu.invert(x);
  // Whatever overflows in a substitution reaches the row that it ends with.
  return verdict(false, lu.is_extreme() || !is_finite_row(dtype, x, 0));
}

Stop solve_triangular(DType dtype, const Stack& a, engine::Triangle triangle, const Stack& b,
                      const Stack& x) {
  for (std::int64_t k = 0; k < a.rows && !triangle.unit_diagonal; ++k) {
    const complex128 z = load_element(dtype, a.at(k, k));
    if (z == 0.0) return verdict(true, false);
    if (std::isfinite(z.real()) && std::isfinite(z.imag())) continue;
    fill_matrix(dtype, x, NAN);
    return verdict(false, false);
  }
  for_column_blocks(x.rows, x.columns, 1, [&](Columns block) {
    const Stack part = x.column_range(block.first, block.count);
    copy_matrix(part, b.column_range(block.first, block.count), itemsize(dtype));
    blas::solve_triangular(dtype, {a}, triangle, part);
  });
  return verdict(false, (!triangle.unit_diagonal && has_extreme_diagonal(dtype, a)) ||
                            !is_finite_row(dtype, x, triangle.upper ? 0 : x.rows - 1));
}

Stop pivots(DType dtype, const Stack& a, const Stack& pivots) {
  const Lu lu(dtype, a);
  lu.is_finite() ? lu.write_pivots(pivots) : fill_matrix(dtype, pivots, NAN);
  return verdict(false, lu.is_extreme());
}

bool cholesky(DType dtype, const Stack& a, const Stack& l) {
  static const blas::Routine potrf("potrf");
  const std::int64_t n = a.rows;
  copy_matrix(l, a, itemsize(dtype));
  clear_above_diagonal(dtype, l);
  if (!std::isfinite(largest_part(dtype, l))) {
    fill_matrix(dtype, l, NAN);
    return true;
  }
  const bool by_rows = !blas::is_column_major(l, dtype);
  const auto square = [&](Columns at) { return l.block(at.first, at.first, at.count, at.count); };
  const auto left_of = [&](Columns at, Columns rows) {
    return l.block(rows.first, 0, rows.count, at.first);
  };
  bool is_definite = true;
  const auto factor = [&](Columns panel) {
    blas::multiply_by_adjoint(dtype, -1, {left_of(panel, panel)}, 1, square(panel));
    int info = 0;
    potrf(dtype, by_rows ? 'U' : 'L', panel.count, square(panel).data, n, &info);
    // OpenBLAS lets a NaN pivot pass, which only overflow can have made.
    is_definite = is_definite && info == 0 && std::isfinite(largest_part(dtype, square(panel)));
  };
  const auto finish = [&](Columns panel, Columns rows) {
    const Stack block = l.block(rows.first, panel.first, rows.count, panel.count);
    blas::multiply(dtype, -1, {left_of(panel, rows)}, {left_of(panel, panel).transposed(), true}, 1,
                   block);
    blas::solve_triangular(dtype, {square(panel), true}, {.upper = false}, block.transposed());
  };
  // The pieces are blocks of rows under a panel, which shares out its slow triangular solve too.
  factor_by_panels(n, n, n <= 128 ? n : n <= 1280 ? 48 : 128, factor, finish);
  for (std::int64_t k = 0; k < n && is_definite; ++k) {
    const double pivot = std::norm(load_element(dtype, l.at(k, k)));
    is_definite = pivot > noise_ratio(dtype) * (load_element(dtype, a.at(k, k)).real() - pivot);
  }
  return is_definite;
}

}  // namespace argand::cpu::dense
