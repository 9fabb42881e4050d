#pragma once

#include "math/arithmetic.hpp"

// What every back end makes of the pivots of Gaussian elimination.

namespace argand::math {

/// A pivot is rounding error if it is within this many epsilon of the terms that it came from.
inline constexpr int pivot_noise = 4;

namespace careful {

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
