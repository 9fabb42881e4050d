#pragma once

#include "cpu/kernels/linalg/lane_number.hpp"
#include "cpu/linalg/factor_kernels.hpp"

// LU, triangular solves and Cholesky, with one matrix in each lane.

namespace argand::cpu::ARGAND_TARGET {

template <class T, bool IsComplex>
struct LaneElimination : LaneNumbers<T, IsComplex> {
  using Base = LaneNumbers<T, IsComplex>;
  using Base::dot, Base::earliest, Base::lanes, Base::magnitude, Base::negated, Base::number;
  using Base::no_lane, Base::parts, Base::plus, Base::poisoned, Base::re, Base::with_poison_of;
  using typename Base::Divisor, typename Base::Mask, typename Base::Matrix, typename Base::N;
  using typename Base::R;

  static constexpr SafeRange safe = math::is_single<R> ? safe_singles : safe_doubles;

  /// At the first lane of either mask, in the group that starts at `first`.
  static Stop stop_at(std::int64_t first, Mask singular, Mask extreme) {
    const int lane = __builtin_ctzll(to_bitset(singular | extreme));
    return {first + lane, (to_bitset(singular) >> lane & 1) != 0,
            (to_bitset(extreme) >> lane & 1) != 0};
  }

  /// Triangular factors in one matrix, and what it takes to solve with them.
  struct Factors {
    explicit Factors(std::int64_t size) : n(size), a(size) {}

    /// Returns a mask of the lanes where the diagonal element is 0, and divides by 1 there.
    ARGAND_INLINE Mask take_diagonal(std::int64_t k) {
      const R size = magnitude(a[k][k]);
      const Mask is_zero = size == 0;
      is_extreme = is_extreme | (size > safe.most) | ((size < safe.least) ^ is_zero);
      poison = math::abs(with_poison_of(poison, a[k][k]));
      *divisors[k] = Divisor(select(is_zero, number(1), a[k][k]));
      return is_zero;
    }

    ARGAND_INLINE Mask has_extreme_row() {
      R least = safe.most, most = 0;
      for (std::int64_t i = 0; i < n; ++i) {
        R row = 0;
        for (std::int64_t j = 0; j < n; ++j) row = greater_of(Base::larger_part(a[i][j]), row);
        least = lesser(row, least);
        most = greater_of(row, most);
      }
      return (most > safe.most) |
             ((least < greater_of(most * safe.spread, R(safe.least))) & (least > 0));
    }

    /// Gaussian elimination with partial pivoting. Whatever is not finite reaches a pivot.
    [[gnu::noinline]] void eliminate() {
      const std::int64_t size = n;
      poison = 0;
      is_extreme = has_extreme_row();
      for (std::int64_t k = 0; k < size; ++k) {
        R largest = magnitude(a[k][k]);
        R distance = 0;
        R candidate = 1;
        for (std::int64_t i = k + 1; i < size; ++i, candidate = candidate + 1) {
          const R here = magnitude(a[i][k]);
          distance = select(here > largest, candidate, distance);
          largest = greater_of(here, largest);
        }
        *exchanges[k] = distance;
        exchange_rows(a, k, size);
        take_diagonal(k);
        const Divisor pivot = *divisors[k];
        for (std::int64_t i = k + 1; i < size; ++i) {
          const N multiple = a[i][k] = pivot.divide(a[i][k]);
          Base::add_multiple(a[i] + k + 1, negated(multiple), a[k] + k + 1, size - k - 1);
        }
      }
    }

    ARGAND_INLINE void exchange_rows(Matrix& x, std::int64_t k, std::int64_t columns) {
      const R distance = *exchanges[k];
      if (!any(distance != 0)) return;
      R candidate = 1;
      for (std::int64_t i = k + 1; i < n; ++i, candidate = candidate + 1) {
        Base::swap_where(distance == candidate, x[k], x[i], columns * parts);
      }
    }

    Mask has_noise_pivot() {
      Mask found = magnitude(a[0][0]) == 0;
      for (std::int64_t k = 1; k < n; ++k) {
        R terms = 0;
        for (std::int64_t j = 0; j < k; ++j) {
          terms = mul_add(magnitude(a[k][j]) * (pivot_noise * Base::epsilon), magnitude(a[j][k]),
                          terms);
        }
        found = found | (magnitude(a[k][k]) <= terms);
      }
      return found;
    }

    [[gnu::noinline]] void substitute(Matrix& x, std::int64_t columns, bool upper, bool unit) {
      const std::int64_t size = n;
      const std::int64_t step = x[1] - x[0];
      for (std::int64_t done = 0; done < size; ++done) {
        const std::int64_t i = upper ? size - 1 - done : done;
        const std::int64_t start = upper ? i + 1 : 0;
        N* const row = x[i];
        const N* const weights = a[i] + start;
        const N* const known = x[start];
        for (std::int64_t j = 0; j < columns; ++j) {
          const N rest = plus(row[j], negated(dot(weights, known + j, step, done)));
          row[j] = unit ? rest : poisoned(divisors[i]->divide(rest), poison);
        }
      }
    }

    /// Whatever overflows in a substitution reaches the row that it ends with.
    ARGAND_INLINE Mask has_overflowed(const N* last_row, std::int64_t columns) const {
      R found = 0;
      for (std::int64_t j = 0; j < columns; ++j) found = with_poison_of(found, last_row[j]);
      return (found != 0) & (poison == 0);
    }

    std::int64_t n;
    Matrix a;
    /// At step k, how far below row k its pivot was.
    typename Base::template Row<R> exchanges{1};
    typename Base::template Row<Divisor> divisors{1};
    R poison = 0;
    Mask is_extreme = no_lane();
  };

  /// Right-hand sides and their solutions, in blocks of equal width. The last may overlap.
  class Sides {
   public:
    Sides(const Stack& b, const Stack& x)
        : b_(b),
          x_(x),
          width_(block_width(x.columns)),
          values_(width_),
          from_b_(b.data != nullptr ? b.column_range(0, width_) : Stack{}, parts, width_),
          to_x_(x.column_range(0, width_), parts, width_) {}

    template <class Solve>
    ARGAND_INLINE void solve(std::int64_t first, std::int64_t count, Solve solve_block) {
      for (std::int64_t start = 0; start < x_.columns; start += width_) {
        const std::int64_t column = start + width_ < x_.columns ? start : x_.columns - width_;
        if (b_.data != nullptr) {
          from_b_.load(values_[0], first, count, column * b_.column_step);
        } else {
          for (std::int64_t i = 0; i < width_ * width_; ++i) values_[0][i] = number(0);
          for (std::int64_t i = 0; i < width_; ++i) values_[i][i] = number(1);
        }
        solve_block(values_, width_);
        to_x_.store(values_[0], first, count, column * x_.column_step);
      }
    }

   private:
    static std::int64_t block_width(std::int64_t columns) {
      const std::int64_t blocks = (columns + lane_matrix_limit - 1) / lane_matrix_limit;
      return (columns + blocks - 1) / blocks;
    }

    Stack b_, x_;
    std::int64_t width_;
    Matrix values_;
    LaneMover<T> from_b_, to_x_;
  };

  static Stop solve(const Stack& a, const Stack& b, const Stack& x, std::int64_t count) {
    const LaneMover<T> from_a(a, parts, a.rows);
    Factors lu(a.rows);
    Sides sides(b, x);
    Mask singular = no_lane();
    for (std::int64_t first = 0; first < count; first += lanes) {
      if (first == 0 || a.step != 0) {
        from_a.load(lu.a[0], first, count);
        lu.eliminate();
        singular = lu.has_noise_pivot() & (lu.poison == 0);
      }
      Mask extreme = lu.is_extreme;
      sides.solve(first, count, [&](Matrix& values, std::int64_t columns) {
        for (std::int64_t k = 0; k + 1 < lu.n; ++k) lu.exchange_rows(values, k, columns);
        lu.substitute(values, columns, false, true);
        lu.substitute(values, columns, true, false);
        extreme = extreme | lu.has_overflowed(values[0], columns);
      });
      if (any(singular | extreme)) return stop_at(first, singular, extreme);
    }
    return {count};
  }

  static Stop solve_triangular(const Stack& a, bool upper, bool unit_diagonal, const Stack& b,
                               const Stack& x, std::int64_t count) {
    const LaneMover<T> from_a(a, parts, a.rows);
    Factors triangle(a.rows);
    Sides sides(b, x);
    for (std::int64_t first = 0; first < count; first += lanes) {
      from_a.load(triangle.a[0], first, count);
      triangle.poison = 0;
      Mask singular = no_lane();
      for (std::int64_t k = 0; k < a.rows && !unit_diagonal; ++k) {
        singular = singular | triangle.take_diagonal(k);
      }
      Mask extreme = triangle.is_extreme;
      sides.solve(first, count, [&](Matrix& values, std::int64_t columns) {
        triangle.substitute(values, columns, upper, unit_diagonal);
        extreme = extreme | triangle.has_overflowed(values[upper ? 0 : a.rows - 1], columns);
      });
      if (any(singular | extreme)) return stop_at(first, singular, extreme);
    }
    return {count};
  }

  static Stop pivots(const Stack& a, const Stack& pivots, std::int64_t count) {
    const LaneMover<T> from_a(a, parts, a.rows), to_pivots(pivots, parts, a.rows);
    Factors lu(a.rows);
    for (std::int64_t first = 0; first < count; first += lanes) {
      from_a.load(lu.a[0], first, count);
      lu.eliminate();
      for (std::int64_t k = 0; k < a.rows; ++k) {
        lu.a[0][k] = select(*lu.exchanges[k] == 0, lu.a[k][k], negated(lu.a[k][k]));
      }
      to_pivots.store(lu.a[0], first, count);
      if (any(lu.is_extreme)) return {earliest(count, lu.is_extreme, first), false, true};
    }
    return {count};
  }

  static std::int64_t cholesky(const Stack& from, const Stack& to, std::int64_t count) {
    const std::int64_t n = from.rows;
    const LaneMover<T> from_a(from, parts, n), to_l(to, parts, n);
    Matrix a(n);
    std::int64_t failure = count;
    for (std::int64_t first = 0; first < count; first += lanes) {
      from_a.load(a[0], first, count);
      const R poison = Base::poison_of_lower(a, n);
      for (std::int64_t j = 0; j < n; ++j) {
        R squares = poison;
        for (std::int64_t k = 0; k < j; ++k) squares = Base::add_square(squares, a[j][k]);
        const R pivot = re(a[j][j]) - squares;
        const Mask is_positive = pivot > squares * (pivot_noise * Base::epsilon);
        failure = earliest(failure, (!is_positive) & (poison == 0), first);
        const R root = square_root(pivot);
        const R inverse = 1 / root;
        a[j][j] = number(root);
        for (std::int64_t i = j + 1; i < n; ++i) {
          const N rest = plus(a[i][j], negated(Base::template dot<true>(a[i], a[j], 1, j)));
          a[i][j] = Base::scaled(rest, inverse);
          a[j][i] = number(poison);
        }
      }
      to_l.store(a[0], first, count);
    }
    return failure;
  }
};

}  // namespace argand::cpu::ARGAND_TARGET
