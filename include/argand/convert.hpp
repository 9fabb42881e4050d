#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "argand/dtype.hpp"
#include "argand/element.hpp"
#include "argand/scalar.hpp"

// Conversions of one value between any two element types, with the rules of `astype`.

namespace argand {

namespace detail {

template <class T>
concept ComplexNumber = requires(T z) { z.imag(); };

/// The exact value of a real number as int64, uint64 or double.
template <class T>
auto widen(T value) {
  if constexpr (std::signed_integral<T>) {
    return std::int64_t{value};
  } else if constexpr (std::integral<T>) {
    return std::uint64_t{value};
  } else {
    return static_cast<double>(value);
  }
}

/// Whether the integer type `To` holds `value` once its fraction is dropped.
template <class To>
constexpr bool truncation_fits(double value) {
  // Both bounds are exact, which the largest value of a 64-bit type is not.
  constexpr double end = power_of_two(std::numeric_limits<To>::digits);
  constexpr double first = std::is_signed_v<To> ? -end : 0;
  return value < end && value - first > -1;
}

constexpr bool overflows_format(const FloatFormat& format, double value) {
  if (value != value) return !format.has_nan;
  if (!format.has_sign && value <= 0) return true;
  const double magnitude = value < 0 ? -value : value;
  if (magnitude == std::numeric_limits<double>::infinity()) return !format.has_infinity;
  return magnitude == format.overflow_tie ? format.tie_overflows : magnitude > format.overflow_tie;
}

[[noreturn]] void fail_overflow(const Scalar& value, DType dtype);

}  // namespace detail

/// `value` as `To`, rounded once. Complex to real keeps the real part, and any non-zero value is
/// true. Integers wrap. A float is truncated to an integer and saturates, with NaN giving 0.
template <class To, class From>
To convert(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (detail::ComplexNumber<To>) {
    using Part = typename To::value_type;
    if constexpr (detail::ComplexNumber<From>) {
      return To(convert<Part>(value.real()), convert<Part>(value.imag()));
    } else {
      return To(convert<Part>(value), Part{});
    }
  } else if constexpr (detail::ComplexNumber<From> && std::same_as<To, bool>) {
    return convert<bool>(value.real()) || convert<bool>(value.imag());
  } else if constexpr (detail::ComplexNumber<From>) {
    return convert<To>(value.real());
  } else if constexpr (std::integral<To> && !std::same_as<To, bool> && !std::integral<From>) {
    const double real = detail::widen(value);
    if (detail::truncation_fits<To>(real)) return static_cast<To>(real);
    if (real > 0) return std::numeric_limits<To>::max();
    return real < 0 ? std::numeric_limits<To>::min() : To{0};
  } else {
    return static_cast<To>(detail::widen(value));
  }
}

/// Whether a component of `value`, rounded as `convert` rounds it, is outside the range of `To`. A
/// non-zero imaginary part overflows a type that is not complex. Infinity and NaN overflow only a
/// type that lacks them.
template <class To, class From>
bool overflows(From value) {
  if constexpr (detail::ComplexNumber<To>) {
    using Part = typename To::value_type;
    if constexpr (detail::ComplexNumber<From>) {
      return overflows<Part>(value.real()) || overflows<Part>(value.imag());
    } else {
      return overflows<Part>(value);
    }
  } else if constexpr (detail::ComplexNumber<From>) {
    return convert<bool>(value.imag()) || overflows<To>(value.real());
  } else if constexpr (std::same_as<To, bool>) {
    const double real = convert<double>(value);
    return !(real >= 0 && real <= 1);
  } else if constexpr (!std::integral<To>) {
    return detail::overflows_format(float_format(dtype_of<To>), convert<double>(value));
  } else if constexpr (std::integral<From>) {
    return !std::in_range<To>(detail::widen(value));
  } else {
    return !detail::truncation_fits<To>(detail::widen(value));
  }
}

/// `convert<To>(value)`, but throws `OverflowError` if `overflows<To>(value)`.
template <Element To, class From>
To checked_convert(From value) {
  if (overflows<To>(value)) detail::fail_overflow(value, dtype_of<To>);
  return convert<To>(value);
}

}  // namespace argand
