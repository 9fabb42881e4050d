#pragma once

#include "cpu/kernels/linalg/lane_qr.hpp"

// The SVD with one matrix in each lane. Jacobi rotations V make the columns of A V orthogonal, so
// its QR factorisation is U S, with an orthonormal U whatever the rank.

namespace argand::cpu::ARGAND_TARGET {

template <class T, bool IsComplex>
class LaneSvd : LaneNumbers<T, IsComplex> {
  using Base = LaneNumbers<T, IsComplex>;
  using Base::add_product, Base::add_square, Base::conjugate, Base::epsilon, Base::number;
  using Base::parts, Base::poisoned, Base::scaled;
  using typename Base::Mask, typename Base::Matrix, typename Base::N, typename Base::R;

 public:
  static std::int64_t run(const Stack& a, const Stack& u, const Stack& s, const Stack& vh,
                          std::int64_t count) {
    if (a.rows < a.columns) return run(a.transposed(), vh.transposed(), s, u.transposed(), count);
    const std::int64_t m = a.rows, n = a.columns;
    const LaneMover<T> from_a(a.transposed(), parts, m), to_u(u.transposed(), parts, m);
    const LaneMover<T> to_s(s, 1, n), to_vh(vh, parts, n);
    LaneSvd self(m, n, u.columns);
    std::int64_t failure = count;
    for (std::int64_t first = 0; first < count; first += Base::lanes) {
      from_a.load(self.qr_.a[0], first, count);
      failure = Base::earliest(failure, self.decompose(), first);
      to_s.store(self.qr_.diagonal[0], first, count);
      if (u.data == nullptr) continue;
      to_u.store(self.qr_.q[0], first, count);
      to_vh.store(self.v_[0], first, count);
    }
    return failure;
  }

 private:
  static constexpr int most_sweeps = 40;

  LaneSvd(std::int64_t m, std::int64_t n, std::int64_t u_columns)
      : m_(m), n_(n), u_columns_(u_columns), v_length_(u_columns > 0 ? n : 0), qr_(m, n), v_(n) {}

  /// Returns the lanes that did not converge. One that holds NaN never turns.
  Mask decompose() {
    Matrix& a = qr_.a;
    const R poison = Base::poison_of(a[0], m_ * n_);
    const R scale = Base::normalise(a[0], m_ * n_);
    for (std::int64_t j = 0; j < n_; ++j) {
      for (std::int64_t i = 0; i < v_length_; ++i) v_[j][i] = number(i == j ? 1 : 0);
    }
    Mask turned = sweep();
    for (int sweeps = 1; sweeps < most_sweeps && any(turned); ++sweeps) turned = sweep();

    R* const values = qr_.diagonal[0];
    for (std::int64_t j = 0; j < n_; ++j)
      values[j] = Base::re(Base::template dot<true>(a[j], a[j], 1, m_));
    sort(a, m_);
    // Adding `poison` also clears the sign of a zero, which sweeps for other lanes may have
    // changed.
    for (std::int64_t i = 0; i < m_ * n_; ++i) a[0][i] = poisoned(a[0][i], poison);
    qr_.factor();
    qr_.form_q(u_columns_, poison);
    for (std::int64_t j = 0; j < n_; ++j) {
      const R sign = math::copysign(R(1), values[j]);
      values[j] = math::abs(values[j]) * scale + poison;
      for (std::int64_t i = 0; i < v_length_; ++i) {
        v_[j][i] = poisoned(scaled(conjugate(v_[j][i]), sign), poison);
      }
    }
    // Rounding may have changed the order of close values, or of those whose squares underflowed.
    sort(qr_.q, u_columns_ > 0 ? m_ : 0);
    return turned;
  }

  /// Turns each pair of columns that is not yet orthogonal, and returns the lanes that had one.
  [[gnu::noinline]] Mask sweep() {
    const R tolerance = epsilon * epsilon * static_cast<double>(m_);
    // An overlap below this is within rounding error of the matrix, however short the columns are.
    constexpr double least = epsilon * epsilon / 256;
    Mask turned = Base::no_lane();
    // Pairs that follow each other seldom share a column, so the processor overlaps them.
    for (std::int64_t total = 1; total < 2 * n_ - 2; ++total) {
      for (std::int64_t q = total < n_ ? total : n_ - 1, p = total - q; p < q; ++p, --q) {
        N* const x = qr_.a[p];
        N* const y = qr_.a[q];
        R xx = 0, yy = 0;
        N xy = number(0);
        for (std::int64_t i = 0; i < m_; ++i) {
          xx = add_square(xx, x[i]);
          yy = add_square(yy, y[i]);
          xy = add_product(xy, conjugate(x[i]), y[i]);
        }
        const R overlap = add_square(0, xy);
        const Mask turns = overlap > mul_add(xx * yy, tolerance, R(least * least));
        if (!any(turns)) continue;
        turned = turned | turns;
        const R half_gap = (yy - xx) * 0.5;
        const R root = square_root(mul_add(half_gap, half_gap, overlap));
        const R run = math::abs(half_gap) + root;
        const R inverse = 1 / square_root(mul_add(run, run, overlap));
        const R c = select(turns, run * inverse, R(1));
        const N s = select(turns, scaled(xy, math::flip_sign(inverse, half_gap)), number(0));
        rotate(x, y, m_, c, s);
        rotate(v_[p], v_[q], v_length_, c, s);
      }
    }
    return turned;
  }

  ARGAND_INLINE static void rotate(N* x, N* y, std::int64_t length, R c, N s) {
    const N back = Base::negated(conjugate(s));
    for (std::int64_t i = 0; i < length; ++i) {
      const N first = x[i], second = y[i];
      x[i] = add_product(scaled(first, c), back, second);
      y[i] = add_product(scaled(second, c), s, first);
    }
  }

  /// Makes the values descend, and moves V and `length` elements of each of `columns` with them.
  [[gnu::noinline]] void sort(Matrix& columns, std::int64_t length) {
    R* const values = qr_.diagonal[0];
    for (std::int64_t i = 0; i + 1 < n_; ++i) {
      for (std::int64_t j = i + 1; j < n_; ++j) {
        const Mask swapped = values[j] > values[i];
        Base::swap_where(swapped, values + i, values + j, 1);
        Base::swap_where(swapped, columns[i], columns[j], length * parts);
        Base::swap_where(swapped, v_[i], v_[j], v_length_ * parts);
      }
    }
  }

  std::int64_t m_, n_;
  std::int64_t u_columns_, v_length_;  ///< 0 if no vectors are wanted.
  LaneQr<T, IsComplex> qr_;
  Matrix v_;  ///< Each row is a column of V, and in the end its conjugate.
};

}  // namespace argand::cpu::ARGAND_TARGET
