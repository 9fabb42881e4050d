#pragma once

#include "cpu/kernels/linalg/lane_number.hpp"

namespace argand::cpu::ARGAND_TARGET {

/// Shifted QL sweeps on real symmetric tridiagonal matrices of a norm near 1. A lane that has
/// converged stands still.
template <class T>
struct LaneTridiagonal {
  using R = Real<T>;
  using Mask = typename R::Mask;
  static constexpr int most_sweeps = 40;

  /// Returns the lanes that did not converge.
  [[gnu::noinline]] Mask diagonalise() const {
    R norm = 0;
    for (std::int64_t i = 0; i < n; ++i) {
      norm = greater_of(math::abs(d[i]) + math::abs(e[i]), norm);
    }
    const R tolerance = norm * (LaneNumbers<T, false>::epsilon / 2);
    Mask failed = norm < 0;
    for (std::int64_t top = 0; top + 1 < n; ++top) {
      for (int sweeps = 0;; ++sweeps) {
        const Mask active = math::abs(e[top]) > tolerance;
        if (sweeps == most_sweeps) failed = failed | active;
        if (sweeps == most_sweeps || !any(active)) break;
        sweep(top, active, tolerance);
      }
    }
    return failed;
  }

  /// One QL step on the rows from `top` down, with Wilkinson's shift.
  void sweep(std::int64_t top, Mask active, R tolerance) const {
    const R half_gap = (d[top + 1] - d[top]) * 0.5;
    const R square = e[top] * e[top];
    const R root = math::copysign(square_root(mul_add(half_gap, half_gap, square)), half_gap);
    const R shift = select(active, d[top] - square / (half_gap + root), R(0));
    R p = d[n - 1] - shift;
    R c = 1, s = 0;
    for (std::int64_t i = n - 2; i >= top; --i) {
      const Mask turns = active & (math::abs(e[i]) > tolerance);
      const R g = c * e[i], h = c * p, shifted = d[i] - shift;
      const R r = select(turns, square_root(mul_add(p, p, e[i] * e[i])), p);
      e[i + 1] = select(active, s * r, e[i + 1]);
      s = select(turns, e[i] / r, R(0));
      c = select(turns, p / r, R(1));
      p = mul_add(c, shifted, -(s * g));
      d[i + 1] = mul_add(s, mul_add(c, g, s * shifted), h) + shift;
      R* const x = rows + i * columns;
      R* const y = x + columns;
      for (std::int64_t j = 0, count = columns; j < count; ++j) {
        const R upper = x[j], lower = y[j];
        y[j] = mul_add(s, upper, c * lower);
        x[j] = mul_add(-s, lower, c * upper);
      }
    }
    e[top] = select(active, s * p, e[top]);
    d[top] = mul_add(c, p, shift);
  }

  std::int64_t n;
  R* d;  ///< The diagonal, and in the end the eigenvalues.
  R* e;  ///< The elements beside it, and a 0.
  /// The rows that the sweeps turn, each of `columns` vectors.
  R* rows;
  std::int64_t columns;
};

}  // namespace argand::cpu::ARGAND_TARGET
