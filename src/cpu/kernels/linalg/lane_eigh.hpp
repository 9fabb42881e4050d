#pragma once

#include "cpu/kernels/linalg/lane_number.hpp"
#include "cpu/kernels/linalg/lane_tridiagonal.hpp"

// Hermitian eigenproblems with one matrix in each lane: Householder reflections to a real
// tridiagonal matrix, whose eigenvectors are then reflected back.

namespace argand::cpu::ARGAND_TARGET {

template <class T, bool IsComplex>
class LaneEigh : LaneNumbers<T, IsComplex> {
  using Base = LaneNumbers<T, IsComplex>;
  using Base::add_product, Base::conjugate, Base::negated, Base::number, Base::parts;
  using Base::re, Base::scaled, Base::times;
  using typename Base::Mask, typename Base::Matrix, typename Base::N, typename Base::R;

 public:
  static std::int64_t run(const Stack& a, const Stack& values, const Stack& vectors,
                          std::int64_t count) {
    const std::int64_t n = a.rows;
    const LaneMover<T> from_a(a, parts, n), to_values(values, 1, n);
    const LaneMover<T> to_vectors(vectors.transposed(), parts, n);
    LaneEigh self(n, vectors.data != nullptr);
    std::int64_t failure = count;
    for (std::int64_t first = 0; first < count; first += Base::lanes) {
      from_a.load(self.a_[0], first, count);
      const R poison = Base::poison_of_lower(self.a_, n);
      const R scale = self.normalise(poison == 0);
      self.tridiagonalise();
      failure = Base::earliest(failure, self.diagonalise(), first);
      self.sort();
      for (std::int64_t i = 0; i < n; ++i) *self.diagonal_[i] = *self.diagonal_[i] * scale + poison;
      to_values.store(self.diagonal_[0], first, count);
      if (vectors.data == nullptr) continue;
      self.reflect_vectors(poison);
      to_vectors.store(self.vectors_[0], first, count);
    }
    return failure;
  }

 private:
  LaneEigh(std::int64_t n, bool with_vectors)
      : n_(n), columns_(with_vectors ? n : 0), a_(n), vectors_(n), rotations_(n) {}

  /// Divides by the power of two, which it returns, that brings the largest part near 1.
  R normalise(Mask is_finite) {
    R largest = 0;
    for (std::int64_t i = 0; i < n_; ++i) {
      a_[i][i] = number(re(a_[i][i]));
      for (std::int64_t j = 0; j <= i; ++j)
        largest = greater_of(Base::larger_part(a_[i][j]), largest);
    }
    const R scale = Base::binade(largest);
    const R inverse = 1 / scale;
    for (std::int64_t i = 0; i < n_; ++i) {
      for (std::int64_t j = 0; j <= i; ++j) {
        a_[i][j] = select(is_finite, scaled(a_[i][j], inverse), number(0));
      }
    }
    return scale;
  }

  /// Reflection k is 1 - tau v v^H. Its v is kept right of the diagonal in row k, and its tau on
  /// it.
  void tridiagonalise() {
    for (std::int64_t k = 0; k + 1 < n_; ++k) {
      const std::int64_t m = n_ - k - 1;
      R rest = 0;
      for (std::int64_t i = 1; i < m; ++i) rest = Base::add_square(rest, a_[k + 1 + i][k]);
      const auto [beta, tau, to_v] = typename Base::Reflection(a_[k + 1][k], rest);
      *diagonal_[k] = re(a_[k][k]);
      *beside_[k] = beta;
      a_[k][k] = tau;
      N* const v = a_[k] + k + 1;
      v[0] = number(1);
      for (std::int64_t i = 1; i < m; ++i) v[i] = times(a_[k + 1 + i][k], to_v);
      reflect_trailing(k + 1, tau, v);
    }
    *diagonal_[n_ - 1] = re(a_[n_ - 1][n_ - 1]);
    *beside_[n_ - 1] = 0;
  }

  /// Reflects both sides of the block from `start` on, of which only the lower triangle is kept.
  void reflect_trailing(std::int64_t start, N tau, const N* v) {
    const std::int64_t m = n_ - start;
    N* const w = vectors_[0];
    for (std::int64_t i = 0; i < m; ++i) {
      const N* const row = a_[start + i] + start;
      const N own = v[i];
      w[i] = Base::plus(Base::dot(row, v, 1, i), scaled(own, re(row[i])));
      for (std::int64_t j = 0; j < i; ++j) w[j] = add_product(w[j], conjugate(row[j]), own);
    }
    const R half = re(Base::template dot<true>(w, v, 1, m)) * Base::add_square(0, tau) * -0.5;
    for (std::int64_t i = 0; i < m; ++i) w[i] = Base::plus(times(tau, w[i]), scaled(v[i], half));
    for (std::int64_t i = 0; i < m; ++i) {
      N* const row = a_[start + i] + start;
      const N minus_v = negated(v[i]), minus_w = negated(w[i]);
      for (std::int64_t j = 0; j <= i; ++j) {
        row[j] =
            add_product(add_product(row[j], minus_v, conjugate(w[j])), minus_w, conjugate(v[j]));
      }
    }
  }

  Mask diagonalise() {
    for (std::int64_t i = 0; i < n_; ++i) {
      for (std::int64_t j = 0; j < columns_; ++j) rotations_[i][j] = 0;
      rotations_[i][i] = 1;
    }
    return LaneTridiagonal<T>{n_, diagonal_[0], beside_[0], rotations_[0], columns_}.diagonalise();
  }

  void sort() {
    for (std::int64_t i = 0; i + 1 < n_; ++i) {
      for (std::int64_t j = i + 1; j < n_; ++j) {
        const Mask swapped = *diagonal_[j] < *diagonal_[i];
        Base::swap_where(swapped, diagonal_[i], diagonal_[j], 1);
        Base::swap_where(swapped, rotations_[i], rotations_[j], columns_);
      }
    }
  }

  /// Adding `poison` also clears the sign of a zero, which sweeps for other lanes may have changed.
  void reflect_vectors(R poison) {
    for (std::int64_t i = 0; i < n_ * n_; ++i) vectors_[0][i] = number(rotations_[0][i] + poison);
    for (std::int64_t k = n_ - 2; k >= 0; --k) {
      const std::int64_t m = n_ - k - 1;
      const N* const v = a_[k] + k + 1;
      for (std::int64_t i = 0; i < n_; ++i) Base::reflect(vectors_[i] + k + 1, a_[k][k], v, m);
    }
  }

  std::int64_t n_;
  std::int64_t columns_;  ///< Of `rotations_`: none if no vectors are wanted.
  Matrix a_;
  /// Each row is an eigenvector: of the matrix, and of its tridiagonal form.
  Matrix vectors_;
  LaneMatrix<R> rotations_;
  typename Base::template Row<R> diagonal_{1}, beside_{1};
};

}  // namespace argand::cpu::ARGAND_TARGET
