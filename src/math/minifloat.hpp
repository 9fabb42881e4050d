#pragma once

#include "math/lane.hpp"

// Conversions between float32 and every narrower float.
//
// `Float` and `Int` are float and int, or GCC vectors of them: the formulas use only operators that
// both have. `f` is a `FloatFormat`; where it is a constant, inlining folds every branch on it.

namespace argand::math::minifloat {

inline constexpr int float_mantissa_bits = 23;
inline constexpr int float_bias = 127;
inline constexpr int float_magnitude = 0x7fffffff;
inline constexpr int float_infinity = 0x7f800000;
inline constexpr int float_nan = 0x7fc00000;
inline constexpr int float_sign = ~float_magnitude;

/// The bits of 2^-127, the smallest e8m0 value, which is subnormal in float32.
inline constexpr int smallest_scale = 0x00400000;

template <class To, class From>
ARGAND_INLINE To reinterpret(From value) {
#ifdef __CUDACC__
  // NVRTC 12.1 lacks the built-in.
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
#else
  return __builtin_bit_cast(To, value);
#endif
}

template <class Float>
ARGAND_INLINE auto is_number(Float value) {
  return value == value;  // NOLINT(misc-redundant-expression): false for NaN.
}

// If either operand is NaN, these two give the second.
template <class Lane>
ARGAND_INLINE Lane lesser(Lane a, Lane b) {
  return a < b ? a : b;
}

template <class Lane>
ARGAND_INLINE Lane greater(Lane a, Lane b) {
  return a > b ? a : b;
}

/// The code of a finite magnitude, given by its bits, as if the format had no largest exponent.
/// Bits past the sixteenth are arbitrary.
template <class Float, class Int, class Format>
ARGAND_INLINE Int round_magnitude(const Format& f, Int magnitude) {
  const int dropped = float_mantissa_bits - f.mantissa_bits;
  if (!f.has_sign) {
    return magnitude < smallest_scale * 3 / 2 ? 0 : (magnitude + (1 << (dropped - 1))) >> dropped;
  }
  // Adding a number whose last place is the format's makes the hardware round, subnormals included.
  // That number's low bits hold the exponent's share of the code, so the sum's hold all of it.
  const int smallest_normal = (float_bias + 1 - f.bias) << float_mantissa_bits;
  const Int binade = greater(magnitude & float_infinity, Int{} + smallest_normal);
  const int offset = (dropped << float_mantissa_bits) - (smallest_normal >> dropped);
  const Int anchor = binade + (binade >> dropped) + offset;
  return reinterpret<Int>(reinterpret<Float>(magnitude) + reinterpret<Float>(anchor));
}

/// bfloat16 is the high half of float32, so rounding the bits is enough.
template <class Int, class Float>
ARGAND_INLINE Int encode_high_half(Float value) {
  const Int bits = is_number(value) ? reinterpret<Int>(value) : float_nan;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

/// The code of the value nearest to `value`, in the low byte or two: the others are arbitrary. So
/// is the code of NaN if the format has none.
template <class Int, class Float, class Format>
ARGAND_INLINE Int encode(const Format& f, Float value, bool saturate) {
  if (f.bias == float_bias && f.has_sign) {
    const Float max = Float{} + static_cast<float>(f.max);
    return encode_high_half<Int>(saturate ? lesser(max, greater(-max, value)) : value);
  }
  const Int bits = reinterpret<Int>(value);
  const Int magnitude = bits & float_magnitude;
  const int nan_code = static_cast<int>(f.nan_code);

  // The code after the largest finite one is what an overflow gives: infinity, or else NaN.
  const int top_code = static_cast<int>(f.max_code) + (f.has_nan && !saturate ? 1 : 0);
  const int top = (top_code << (float_mantissa_bits - f.mantissa_bits)) +
                  ((float_bias - f.bias) << float_mantissa_bits);
  Int code = round_magnitude<Float>(f, lesser(magnitude, Int{} + top));
  if (!f.has_sign) code = bits > 0 ? code : (saturate ? 0 : nan_code);
  if (f.has_nan && top_code != nan_code) code = magnitude > float_infinity ? nan_code : code;
  if (!f.has_sign) return code;

  const int width = f.exponent_bits + f.mantissa_bits;
  const Int sign = (bits >> (31 - width)) & (1 << width);
  return code | (f.has_negative_zero ? sign : ((code & 0xff) == 0 ? 0 : sign));
}

/// The value of `code`, whose bits beyond the format's are ignored.
template <class Float, class Int, class Format>
ARGAND_INLINE Float decode(const Format& f, Int code) {
  const int width = f.exponent_bits + f.mantissa_bits;
  if (f.bias == float_bias && f.has_sign) return reinterpret<Float>(code << (31 - width));

  const Int magnitude = code & ((1 << width) - 1);
  Int bits = (magnitude << (float_mantissa_bits - f.mantissa_bits)) +
             ((float_bias - f.bias) << float_mantissa_bits);
  if (f.has_sign) {
    // A subnormal was read with a leading 1 and half its scale. Undoing both lowers only those.
    const auto as_normal = reinterpret<Float>(bits);
    const Float as_subnormal = (as_normal + as_normal) - static_cast<float>(f.smallest_normal);
    bits = reinterpret<Int>(lesser(as_normal, as_subnormal));
  } else {
    bits = greater(bits, Int{} + smallest_scale);
  }

  const int max_code = static_cast<int>(f.max_code);
  if (f.has_infinity) {
    bits = magnitude > max_code ? bits | float_infinity : bits;
  } else if (f.has_nan) {
    bits = (f.has_negative_zero ? magnitude : code) == max_code + 1 ? float_nan : bits;
  }
  return reinterpret<Float>(f.has_sign ? bits | ((code << (31 - width)) & float_sign) : bits);
}

/// Clears the low `dropped` bits, and sets the next one if any was set. A later rounding to at
/// least two bits fewer then gives what it would have given on `bits`.
template <int dropped, class Integer>
ARGAND_INLINE Integer round_to_odd(Integer bits) {
  constexpr long long low = (1LL << dropped) - 1;
  return (bits | ((bits & low) + low)) & ~low;
}

/// A double that, converted to float32, encodes in every narrow format as `value` does.
template <class Int64, class Double>
ARGAND_INLINE Double shorten(Double value) {
  // 14 significant bits are enough for float16, and survive where bfloat16 is subnormal.
  const auto shortened = reinterpret<Double>(round_to_odd<39>(reinterpret<Int64>(value)));
  // e8m0 tells a tiny value from zero.
  return value > 0 ? greater(shortened, Double{} + 0x1p-149) : shortened;
}

/// A 64-bit integer as a double, rounded to odd if it must be rounded.
template <class Integer>
ARGAND_INLINE double widen_to_odd(Integer value) {
  const Integer high = value >> 53;
  const bool is_exact = high == 0 || high == static_cast<Integer>(-1);
  return static_cast<double>(is_exact ? value : round_to_odd<11>(value));
}

}  // namespace argand::math::minifloat
