#pragma once

#include <cstdint>

#include "argand/dtype.hpp"

namespace argand {

/// The encoding and the range of a real floating dtype.
struct FloatFormat {
  int exponent_bits;
  int mantissa_bits;
  int bias;
  bool has_infinity = true;
  bool has_nan = true;
  /// Without one, its code is the only NaN.
  bool has_negative_zero = true;
  /// False for float8_e8m0fnu, whose values are powers of two: it has no zero either.
  bool has_sign = true;

  std::uint64_t max_code = 0;  ///< The bits of `max`.
  std::uint64_t nan_code = 0;  ///< The bits of a quiet NaN, if it has one.
  double max = 0;
  double lowest = 0;
  double smallest_normal = 0;
  double smallest_subnormal = 0;
  double eps = 0;  ///< The gap between 1 and the next value.
  /// Half way from `max` to the value that would follow it.
  double overflow_tie = 0;
  /// Whether `overflow_tie` rounds up, and so overflows.
  bool tie_overflows = true;
};

namespace detail {

constexpr double power_of_two(int exponent) {
  double value = 1;
  for (; exponent > 0; --exponent) value *= 2;
  for (; exponent < 0; ++exponent) value /= 2;
  return value;
}

constexpr FloatFormat with_range(FloatFormat f) {
  const std::uint64_t binade = std::uint64_t{1} << f.mantissa_bits;
  const std::uint64_t all_ones = (binade << f.exponent_bits) - 1;
  const bool nan_is_all_ones = f.has_nan && (f.has_negative_zero || !f.has_sign);
  f.max_code = all_ones - (f.has_infinity ? binade : std::uint64_t{nan_is_all_ones});
  if (f.has_nan) f.nan_code = f.max_code + 1 + (f.has_infinity ? binade / 2 : 0);

  f.eps = power_of_two(-f.mantissa_bits);
  const double top_gap = f.eps * power_of_two(static_cast<int>(f.max_code / binade) - f.bias);
  f.max = top_gap * static_cast<double>(binade + f.max_code % binade);
  f.smallest_normal = power_of_two(f.has_sign ? 1 - f.bias : -f.bias);
  f.smallest_subnormal = f.smallest_normal * f.eps;
  f.lowest = f.has_sign ? -f.max : f.smallest_normal;

  const bool holds_any_double = f.mantissa_bits == 52;
  f.overflow_tie = holds_any_double ? f.max : f.max + top_gap / 2;
  f.tie_overflows = !holds_any_double && (f.max_code % 2 == 1 || !f.has_sign);
  return f;
}

/// In the order of `DType`.
// clang-format off
inline constexpr FloatFormat float_formats[]{
  //          exponent mantissa bias  infinity NaN    -0     sign
  with_range({2,       1,       1,    false,   false}),               // float4_e2m1fn
  with_range({2,       3,       1,    false,   false}),               // float6_e2m3fn
  with_range({3,       2,       3,    false,   false}),               // float6_e3m2fn
  with_range({4,       3,       7,    false}),                        // float8_e4m3fn
  with_range({4,       3,       8,    false,   true,  false}),        // float8_e4m3fnuz
  with_range({5,       2,       15}),                                 // float8_e5m2
  with_range({5,       2,       16,   false,   true,  false}),        // float8_e5m2fnuz
  with_range({8,       0,       127,  false,   true,  false, false}), // float8_e8m0fnu
  with_range({5,       10,      15}),                                 // float16
  with_range({8,       7,       127}),                                // bfloat16
  with_range({8,       23,      127}),                                // float32
  with_range({11,      52,      1023}),                               // float64
};
// clang-format on

}  // namespace detail

/// The format of `dtype`, which must be inexact, or of its parts if it is complex.
constexpr const FloatFormat& float_format(DType dtype) {
  return detail::float_formats[static_cast<int>(real_type(dtype)) -
                               static_cast<int>(DType::float4_e2m1fn)];
}

}  // namespace argand
