#pragma once

#include "math/lane.hpp"

namespace argand::math {

/// Interpolation along one axis of `grid_sample`. A `Vector` is `T` or a GCC vector of it.
template <class T>
class GridAxis {
 public:
  GridAxis() = default;

  /// `Rule` is `engine::GridRule`. The interpolant is differentiated `order` times.
  template <class Rule>
  GridAxis(const Rule& rule, long long length, long long order)
      : reflects_(rule.outside == Rule::Outside::reflection),
        has_zeros_(rule.outside == Rule::Outside::zeros),
        shift_(rule.align_corners ? 0 : 0.5),
        last_(static_cast<T>(length - 1)),
        scale_(static_cast<T>(rule.align_corners ? length - 1 : length) / 2),
        order_(order),
        taps_(rule.mode == Rule::Mode::cubic    ? 4
              : rule.mode == Rule::Mode::linear ? 2
                                                : 1) {
    constexpr T a = -0.75;
    constexpr T bases[3][4][4]{
        {{1}},
        {{1, -1}, {0, 1}},
        {{0, a, -2 * a, a}, {1, 0, -a - 3, a + 2}, {0, -a, 2 * a + 3, -a - 2}, {0, 0, a, -a}}};
    for (int tap = 0; tap < 4; ++tap) {
      for (int k = 0; k + order < 4; ++k) {
        polynomials_[tap][k] = bases[taps_ / 2][tap][k + order];
        for (int i = 1; i <= order; ++i) polynomials_[tap][k] *= static_cast<T>(k + i);
      }
    }
  }

  ARGAND_INLINE int taps() const { return taps_; }

  /// Calls `take(tap, place, weight)` for each of the `Taps`, which must be `taps()`. A place is a
  /// whole number, and negative outside the input.
  template <int Taps, class Vector, class Take>
  ARGAND_INLINE void find(Vector coordinate, Take take) const {
    spread<Taps>(locate<Taps>(coordinate), take);
  }

  /// The sample that a point is at or past, how far past, and the factor on its weights.
  template <class Vector>
  struct Location {
    Vector base, fraction, factor;
  };

  // The two halves of `find`.

  template <int Taps, class Vector>
  ARGAND_INLINE Location<Vector> locate(Vector coordinate) const {
    Vector x = (coordinate + 1) * scale_ - shift_;
    Vector slope = scale_ + Vector{};
    if (reflects_) x = reflected(x, slope);
    // The cubic brings each tap inside, and the others the point itself.
    if (Taps < 4 && !has_zeros_) {
      slope = (x > 0) & (x < last_) ? slope : Vector{};
      x = clamped(x, 0, last_);
    }
    x = clamped(x, -4, last_ + 4);
    Vector base = rounded(x);
    if (Taps > 1) base = base > x ? base - 1 : base;
    Vector factor = 1 + 0 * x;  // NaN if the coordinate is.
    for (long long k = 0; k < order_; ++k) factor *= slope;
    return {base, x - base, factor};
  }

  template <int Taps, class Vector, class Take>
  ARGAND_INLINE void spread(const Location<Vector>& at, Take take) const {
    Vector unused_slope{};
#pragma GCC unroll 4
    for (int tap = 0; tap < Taps; ++tap) {
      Vector weight = polynomials_[tap][Taps - 1] + Vector{};
#pragma GCC unroll 4
      for (int k = Taps - 2; k >= 0; --k) weight = weight * at.fraction + polynomials_[tap][k];
      Vector place = at.base + static_cast<T>(Taps == 4 ? tap - 1 : tap);
      if (Taps == 4 && reflects_) place = rounded(reflected(place, unused_slope));
      if (Taps == 4 && !has_zeros_) place = clamped(place, 0, last_);
      place = place > last_ ? -1 + Vector{} : place;
      place = place >= -8 ? place : Vector{};  // A NaN weight must meet some sample.
      take(tap, place, weight * at.factor);
    }
  }

 private:
  /// Halves go to the even neighbour.
  template <class Vector>
  ARGAND_INLINE static Vector rounded(Vector x) {
    constexpr T whole = sizeof(T) == 4 ? 0x1p23 : 0x1p52;
    const Vector shift = x < 0 ? -whole + Vector{} : whole + Vector{};
    return (x < whole) & (x > -whole) ? x + shift - shift : x;
  }

  /// NaN stays.
  template <class Vector>
  ARGAND_INLINE static Vector clamped(Vector x, T low, T high) {
    x = x < low ? low + Vector{} : x;
    return x > high ? high + Vector{} : x;
  }

  template <class Vector>
  ARGAND_INLINE Vector reflected(Vector x, Vector& slope) const {
    if (scale_ == 0) return Vector{};
    const T period = 4 * scale_;
    const Vector folded = x + shift_ - period * rounded((x + shift_) / period);
    slope = folded < 0 ? -slope : slope;
    return (folded < 0 ? -folded : folded) - shift_;
  }

  bool reflects_ = false, has_zeros_ = false;
  T shift_ = 0, last_ = 0, scale_ = 0;
  long long order_ = 0;
  int taps_ = 1;
  /// Each tap's weight, in rising powers of the point's distance past a sample.
  T polynomials_[4][4]{};
};

}  // namespace argand::math
