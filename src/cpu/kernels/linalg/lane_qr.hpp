#pragma once

#include "cpu/kernels/linalg/lane_number.hpp"

// Householder QR with one matrix in each lane.

namespace argand::cpu::ARGAND_TARGET {

/// Columns are kept as rows, so that the loops over them are contiguous.
template <class T, bool IsComplex>
class LaneQr : LaneNumbers<T, IsComplex> {
  using Base = LaneNumbers<T, IsComplex>;
  using Base::number, Base::parts, Base::poisoned, Base::scaled, Base::times;
  using typename Base::Matrix, typename Base::N, typename Base::R;

 public:
  static void run(const Stack& from, const Stack& to_q, const Stack& to_r, std::int64_t count) {
    const std::int64_t m = from.rows, n = from.columns;
    const LaneMover<T> from_a(from.transposed(), parts, m);
    const LaneMover<T> q_mover(to_q.transposed(), parts, m), r_mover(to_r.transposed(), parts, m);
    LaneQr qr(m, n);
    for (std::int64_t first = 0; first < count; first += Base::lanes) {
      from_a.load(qr.a[0], first, count);
      const R poison = Base::poison_of(qr.a[0], m * n);
      qr.factor();
      if (to_q.data != nullptr) {
        qr.form_q(to_q.columns, poison);
        q_mover.store(qr.q[0], first, count);
      }
      for (std::int64_t j = 0; j < n; ++j) {
        for (std::int64_t i = 0; i < to_r.rows; ++i) {
          qr.a[j][i] =
              poisoned(i < j ? qr.a[j][i] : number(i == j ? *qr.diagonal[j] : R(0)), poison);
        }
      }
      r_mover.store(qr.a[0], first, count);
    }
  }

  LaneQr(std::int64_t rows, std::int64_t columns)
      : a(rows), q(rows), m_(rows), n_(columns), rank_(rows < columns ? rows : columns) {}

  /// Leaves R in `diagonal` and above that of `a`, and each reflection's vector in the rest.
  [[gnu::noinline]] void factor() {
    for (std::int64_t k = 0; k < rank_; ++k) {
      N* const v = a[k] + k;
      const std::int64_t length = m_ - k;
      const R scale = Base::normalise(v, length);
      R rest = 0;
      for (std::int64_t i = 1; i < length; ++i) rest = Base::add_square(rest, v[i]);
      const typename Base::Reflection reflection(v[0], rest);
      *diagonal[k] = reflection.beta * scale;
      *taus_[k] = reflection.tau;
      v[0] = number(1);
      for (std::int64_t i = 1; i < length; ++i) v[i] = times(v[i], reflection.to_v);
      for (std::int64_t j = k + 1; j < n_; ++j) {
        Base::reflect(a[j] + k, Base::conjugate(reflection.tau), v, length);
      }
    }
  }

  [[gnu::noinline]] void form_q(std::int64_t columns, R poison) {
    for (std::int64_t j = 0; j < columns; ++j) {
      for (std::int64_t i = 0; i < m_; ++i) q[j][i] = poisoned(number(i == j ? 1 : 0), poison);
    }
    for (std::int64_t k = rank_ - 1; k >= 0; --k) {
      for (std::int64_t j = k; j < columns; ++j)
        Base::reflect(q[j] + k, *taus_[k], a[k] + k, m_ - k);
    }
  }

  Matrix a, q;
  typename Base::template Row<R> diagonal{1};

 private:
  std::int64_t m_, n_, rank_;
  typename Base::template Row<N> taus_{1};
};

}  // namespace argand::cpu::ARGAND_TARGET
