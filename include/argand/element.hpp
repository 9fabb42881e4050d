#pragma once

#include <compare>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "argand/dtype.hpp"
#include "argand/float_format.hpp"

// The element types that C++ lacks. They only hold values: compute in `float`.

namespace argand {

namespace detail {
std::uint16_t encode_narrow(DType dtype, double value);
std::uint16_t encode_narrow(DType dtype, std::int64_t value);
std::uint16_t encode_narrow(DType dtype, std::uint64_t value);
float decode_narrow(DType dtype, std::uint16_t code);
}  // namespace detail

/// One element of a narrow real dtype, such as `bfloat16` or `float8_e4m3fn`.
template <DType D>
struct SmallFloat {
  using Bits = std::conditional_t<itemsize(D) == 1, std::uint8_t, std::uint16_t>;

  /// 4- and 6-bit values lie in the low bits, and the others are ignored.
  Bits bits;

  SmallFloat() = default;

  /// Rounds once, to nearest. A value beyond the range becomes infinity or NaN where the format has
  /// one, and otherwise saturates. Throws `ValueError` for NaN if the format has none.
  explicit SmallFloat(double value) : bits(static_cast<Bits>(detail::encode_narrow(D, value))) {}
  template <std::integral T>
  explicit SmallFloat(T value)
      : bits(static_cast<Bits>(detail::encode_narrow(
            D, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value}))) {}
  template <DType Other>
  explicit SmallFloat(SmallFloat<Other> value) : SmallFloat(static_cast<double>(value)) {}

  static constexpr SmallFloat from_bits(std::uint64_t code) {
    SmallFloat result;
    result.bits = static_cast<Bits>(code);
    return result;
  }

  explicit operator float() const { return detail::decode_narrow(D, bits); }
  explicit operator double() const { return detail::decode_narrow(D, bits); }

  SmallFloat operator-() const { return SmallFloat(-static_cast<double>(*this)); }

  friend bool operator==(SmallFloat a, SmallFloat b) {
    return static_cast<float>(a) == static_cast<float>(b);
  }
  friend std::partial_ordering operator<=>(SmallFloat a, SmallFloat b) {
    return static_cast<float>(a) <=> static_cast<float>(b);
  }
};

/// One element of `complex32` or `bcomplex32`.
template <class Part>
struct SmallComplex {
  using value_type = Part;

  SmallComplex() = default;
  constexpr SmallComplex(Part real, Part imag) : real_(real), imag_(imag) {}
  template <class Real, class Imag = int>
    requires std::constructible_from<Part, Real> && std::constructible_from<Part, Imag>
  explicit SmallComplex(Real real, Imag imag = 0) : real_(real), imag_(imag) {}
  template <std::floating_point T>
  explicit SmallComplex(std::complex<T> value) : real_(value.real()), imag_(value.imag()) {}
  template <class Other>
  explicit SmallComplex(SmallComplex<Other> value) : real_(value.real()), imag_(value.imag()) {}

  constexpr Part real() const { return real_; }
  constexpr Part imag() const { return imag_; }

  template <std::floating_point T>
  explicit operator std::complex<T>() const {
    return {static_cast<float>(real_), static_cast<float>(imag_)};
  }

  SmallComplex operator-() const { return {-real_, -imag_}; }

  friend bool operator==(const SmallComplex&, const SmallComplex&) = default;

 private:
  Part real_;
  Part imag_;
};

}  // namespace argand

template <argand::DType D>
class std::numeric_limits<argand::SmallFloat<D>> {
  using T = argand::SmallFloat<D>;
  static constexpr argand::FloatFormat format = argand::float_format(D);
  static constexpr int one = format.bias << format.mantissa_bits;

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = format.has_sign;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool is_bounded = true;
  static constexpr bool has_infinity = format.has_infinity;
  static constexpr bool has_quiet_NaN = format.has_nan;
  static constexpr int radix = 2;
  static constexpr int digits = format.mantissa_bits + 1;

  static constexpr T max() { return T::from_bits(format.max_code); }
  static constexpr T min() { return T::from_bits(is_signed ? 1 << format.mantissa_bits : 0); }
  static constexpr T denorm_min() { return T::from_bits(is_signed ? 1 : 0); }
  static constexpr T lowest() {
    return is_signed ? T::from_bits(format.max_code | 1 << (argand::info(D).bits - 1)) : min();
  }
  static constexpr T epsilon() {
    // In the formats with two exponent bits it is the smallest subnormal.
    return T::from_bits(format.bias == 1 ? 1
                                         : one - (format.mantissa_bits << format.mantissa_bits));
  }
  static constexpr T infinity() { return T::from_bits(has_infinity ? format.max_code + 1 : 0); }
  static constexpr T quiet_NaN() { return T::from_bits(format.nan_code); }
};
