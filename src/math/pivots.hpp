#pragma once

#include "math/arithmetic.hpp"

// What every back end makes of the pivots of Gaussian elimination.

namespace argand::math {

/// A pivot is rounding error if it is within this many epsilon of the terms that it came from.
inline constexpr int pivot_noise = 4;

namespace careful {

/// The least and the greatest exponent of some numbers, leaving out those that have none.
class ExponentRange {
 public:
  /// Takes in z / 2^`shift`.
  ARGAND_INLINE void include(Number z, int shift) {
    if (is_zero(z) || !is_finite(z)) return;
    const int exponent = ilogb(fmax(fabs(z.re), fabs(z.im))) - shift;
    if (is_empty_ || exponent < least_) least_ = exponent;
    if (is_empty_ || exponent > greatest_) greatest_ = exponent;
    is_empty_ = false;
  }

  ARGAND_INLINE int greatest() const { return greatest_; }
  /// The shift that keeps both ends in the range of `Real`, or else the greater, with room to grow.
  template <class Real>
  ARGAND_INLINE int middle() const {
    const int between = least_ + (greatest_ - least_) / 2;
    const int needed = greatest_ - (sizeof(Real) == 4 ? 96 : 960);
    return between > needed ? between : needed;
  }

 private:
  bool is_empty_ = true;
  int least_ = 0, greatest_ = 0;
};

/// A product of many numbers that neither overflows nor underflows.
class ScaledProduct {
 public:
  /// It starts as 2^`exponent`.
  ARGAND_INLINE explicit ScaledProduct(int exponent = 0) : exponent_(exponent) {}

  ARGAND_INLINE void multiply(Number factor) {
    value_ = rescaled(product(value_, rescaled(factor)));
  }

  ARGAND_INLINE Number value() const { return exponent_ == 0 ? value_ : scalbn(value_, exponent_); }
  ARGAND_INLINE Number sign() const {
    if (is_zero(value_)) return {0, 0};
    const double modulus = sqrt(norm());
    return {value_.re / modulus, value_.im / modulus};
  }
  ARGAND_INLINE double log_modulus() const { return log(norm()) / 2 + exponent_ * ln2; }

 private:
  ARGAND_INLINE double norm() const { return value_.re * value_.re + value_.im * value_.im; }

  ARGAND_INLINE Number rescaled(Number z) {
    const double size = fabs(z.re) < fabs(z.im) ? fabs(z.im) : fabs(z.re);
    if ((size > 0x1p-200 && size < 0x1p200) || size == 0) return z;
    if (!is_finite(size)) return {not_a_number(), 0};
    exponent_ += ilogb(size);
    return scalbn(z, -ilogb(size));
  }

  Number value_{1, 0};
  int exponent_;
};

}  // namespace careful
}  // namespace argand::math
