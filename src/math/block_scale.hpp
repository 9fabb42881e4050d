#pragma once

#include "math/libm.hpp"
#include "math/minifloat.hpp"

// The scale of a block of quantised values. A `Format` is a `FloatFormat`.

namespace argand::math {

/// Gives the number that encodes as a block's scale, from its greatest magnitude, which is finite.
class BlockScale {
 public:
  template <class Format>
  BlockScale(const Format& element, const Format& scale, double global_scale, bool rounds_up)
      : largest_(static_cast<float>(element.max)),
        global_scale_(static_cast<float>(global_scale)),
        step_(static_cast<float>(scale.smallest_subnormal)),
        fraction_((1 << (minifloat::float_mantissa_bits - scale.mantissa_bits)) - 1),
        rounds_up_(rounds_up) {}

  ARGAND_INLINE float power_of_two(float maximum) const {
    // The exponent's bits give the floor. For the ceiling, a fraction above `largest_`'s carries.
    const int carry = rounds_up_ ? fraction_ - (bits(largest_) & fraction_) : 0;
    const int lowering = (bits(largest_) & ~fraction_) - bits(1.0F);
    // With a greater scale, elements could decode to more than float32 holds.
    const int greatest = bits(0x1p127F) - lowering;
    const int exponent = (bits(maximum) - lowering + carry) & ~fraction_;
    return minifloat::reinterpret<float>(
        minifloat::lesser(minifloat::greater(exponent, 0), greatest));
  }

  /// For a scale that has a mantissa.
  ARGAND_INLINE float ratio(float maximum) const {
    const float exact = maximum / largest_ / global_scale_;
    if (!rounds_up_) return exact;
    const auto if_normal = minifloat::reinterpret<float>((bits(exact) + fraction_) & ~fraction_);
    return ARGAND_LIBM(ceilf)(if_normal / step_) * step_;
  }

 private:
  ARGAND_INLINE static int bits(float x) { return minifloat::reinterpret<int>(x); }

  float largest_, global_scale_, step_;
  int fraction_;
  bool rounds_up_;
};

}  // namespace argand::math
