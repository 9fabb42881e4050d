#pragma once

#include "math/lane.hpp"

// Formulas for one bool or integer. Arithmetic wraps around, and nothing traps.

namespace argand::math {

template <class T>
concept IntegerOrBool = requires(T x) { x % x; };

template <class T>
inline constexpr bool is_signed = static_cast<T>(-1) < T{};

/// x as an unsigned type that does not promote to int, so that overflow is defined.
template <IntegerOrBool T>
ARGAND_INLINE auto wrapping(T x) {
  if constexpr (sizeof(T) <= sizeof(unsigned)) {
    return static_cast<unsigned>(x);
  } else {
    return static_cast<unsigned long long>(x);
  }
}

template <IntegerOrBool T>
ARGAND_INLINE bool is_negative(T x) {
  if constexpr (is_signed<T>) return x < 0;
  return false;
}

// clang-format off
template <IntegerOrBool T> ARGAND_INLINE T negative(T x) { return static_cast<T>(0 - wrapping(x)); }
template <IntegerOrBool T> ARGAND_INLINE T add(T a, T b) { return static_cast<T>(wrapping(a) + wrapping(b)); }
template <IntegerOrBool T> ARGAND_INLINE T subtract(T a, T b) { return static_cast<T>(wrapping(a) - wrapping(b)); }
template <IntegerOrBool T> ARGAND_INLINE T multiply(T a, T b) { return static_cast<T>(wrapping(a) * wrapping(b)); }
template <IntegerOrBool T> ARGAND_INLINE T multiply_conj(T a, T b) { return multiply(a, b); }
template <IntegerOrBool T> ARGAND_INLINE T square(T x) { return multiply(x, x); }
template <IntegerOrBool T> ARGAND_INLINE T abs2(T x) { return multiply(x, x); }
template <IntegerOrBool T> ARGAND_INLINE T abs(T x) { return is_negative(x) ? negative(x) : x; }
template <IntegerOrBool T> ARGAND_INLINE T sign(T x) { return static_cast<T>((x > 0) - is_negative(x)); }
template <IntegerOrBool T> ARGAND_INLINE T maximum(T a, T b) { return a < b ? b : a; }
template <IntegerOrBool T> ARGAND_INLINE T minimum(T a, T b) { return a < b ? a : b; }
template <IntegerOrBool T> ARGAND_INLINE T fmax(T a, T b) { return maximum(a, b); }
template <IntegerOrBool T> ARGAND_INLINE T fmin(T a, T b) { return minimum(a, b); }
template <IntegerOrBool T> ARGAND_INLINE T clip(T x, T low, T high) { return minimum(maximum(x, low), high); }
template <IntegerOrBool T> ARGAND_INLINE T where(bool condition, T a, T b) { return condition ? a : b; }

template <IntegerOrBool T> ARGAND_INLINE T conj(T x) { return x; }
template <IntegerOrBool T> ARGAND_INLINE T floor(T x) { return x; }
template <IntegerOrBool T> ARGAND_INLINE T ceil(T x) { return x; }
template <IntegerOrBool T> ARGAND_INLINE T trunc(T x) { return x; }
template <IntegerOrBool T> ARGAND_INLINE T round(T x) { return x; }
template <IntegerOrBool T> ARGAND_INLINE bool isnan(T /*x*/) { return false; }
template <IntegerOrBool T> ARGAND_INLINE bool isinf(T /*x*/) { return false; }
template <IntegerOrBool T> ARGAND_INLINE bool isfinite(T /*x*/) { return true; }

template <IntegerOrBool T> ARGAND_INLINE T bitwise_invert(T x) { return static_cast<T>(~x); }
template <IntegerOrBool T> ARGAND_INLINE T bitwise_and(T a, T b) { return static_cast<T>(a & b); }
template <IntegerOrBool T> ARGAND_INLINE T bitwise_or(T a, T b) { return static_cast<T>(a | b); }
template <IntegerOrBool T> ARGAND_INLINE T bitwise_xor(T a, T b) { return static_cast<T>(a ^ b); }
// clang-format on

ARGAND_INLINE bool logical_not(bool x) { return !x; }
ARGAND_INLINE bool logical_and(bool a, bool b) { return bitwise_and(a, b); }
ARGAND_INLINE bool logical_or(bool a, bool b) { return bitwise_or(a, b); }
ARGAND_INLINE bool logical_xor(bool a, bool b) { return a != b; }
ARGAND_INLINE bool bitwise_invert(bool x) { return !x; }
ARGAND_INLINE bool add(bool a, bool b) { return logical_or(a, b); }
ARGAND_INLINE bool multiply(bool a, bool b) { return logical_and(a, b); }
ARGAND_INLINE bool where(bool condition, bool a, bool b) {
  return logical_or(logical_and(condition, a), logical_and(!condition, b));
}

/// A count that is negative, or the width or more, shifts every bit out.
template <IntegerOrBool T>
ARGAND_INLINE T bitwise_left_shift(T x, T count) {
  constexpr unsigned width = 8 * sizeof(T);
  const auto shifted = static_cast<T>(wrapping(x) << (wrapping(count) % width));
  return wrapping(count) < width ? shifted : T{};
}

template <IntegerOrBool T>
ARGAND_INLINE T bitwise_right_shift(T x, T count) {
  constexpr unsigned width = 8 * sizeof(T);
  const bool within = wrapping(count) < width;
  const auto shifted = static_cast<T>(x >> (within ? wrapping(count) : width - 1));
  return is_signed<T> || within ? shifted : T{};
}

/// a / b toward 0, for a quotient that fits. Floating-point division vectorises, and truncates to
/// the same value when its type has bits to spare.
template <IntegerOrBool T>
ARGAND_INLINE T truncated_quotient(T a, T b) {
  if constexpr (sizeof(T) <= 2) {
    return static_cast<T>(static_cast<int>(static_cast<float>(a) / static_cast<float>(b)));
  } else if constexpr (sizeof(T) == 4) {
    return static_cast<T>(static_cast<double>(a) / static_cast<double>(b));
  } else {
    return a / b;
  }
}

template <class T>
struct Division {
  T quotient, remainder;
};

/// Division by 0 gives 0 and 0. The least value divided by -1 wraps around.
template <IntegerOrBool T>
ARGAND_INLINE Division<T> truncated_division(T a, T b) {
  // Both would trap. Their quotient is a * b, so divide that by 1. Masks keep this free of
  // branches.
  const T special = negative(static_cast<T>((b == 0) | (is_signed<T> & (b == static_cast<T>(-1)))));
  const T dividend = static_cast<T>((multiply(a, b) & special) | (a & ~special));
  const T divisor = static_cast<T>((1 & special) | (b & ~special));
  const T quotient = truncated_quotient(dividend, divisor);
  return {quotient, subtract(dividend, multiply(quotient, divisor))};
}

template <IntegerOrBool T>
ARGAND_INLINE Division<T> floor_division(T a, T b) {
  const auto [quotient, rest] = truncated_division(a, b);
  const T too_high = negative(static_cast<T>((rest != 0) & is_negative(bitwise_xor(rest, b))));
  return {add(quotient, too_high), add(rest, bitwise_and(b, too_high))};
}

template <IntegerOrBool T>
ARGAND_INLINE T fmod(T a, T b) {
  return truncated_division(a, b).remainder;
}

template <IntegerOrBool T>
ARGAND_INLINE T floor_divide(T a, T b) {
  return floor_division(a, b).quotient;
}

template <IntegerOrBool T>
ARGAND_INLINE T remainder(T a, T b) {
  return floor_division(a, b).remainder;
}

/// A negative exponent gives the true value rounded toward 0, and 0 for a base of 0.
template <IntegerOrBool T>
ARGAND_INLINE T pow(T base, T exponent) {
  if (exponent == 2) return square(base);
  if (is_negative(exponent)) {
    if (abs(base) != 1) return 0;
    return (exponent & 1) != 0 ? base : T{1};
  }
  T power = 1;
  for (auto rest = wrapping(exponent); rest != 0; rest >>= 1) {
    power = multiply(power, (rest & 1) != 0 ? base : T{1});
    base = square(base);
  }
  return power;
}

}  // namespace argand::math
