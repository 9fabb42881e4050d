#include "argand/scalar.hpp"

#include <charconv>
#include <cmath>
#include <cstring>

#include "argand/convert.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

/// Python's `repr` of a float, without a final ".0".
std::string python_digits(double value) {
  if (std::isnan(value)) return "nan";
  const double magnitude = std::abs(value);
  const bool is_plain = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  std::array<char, 32> text{};
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format).ptr};
}

std::string python_text(bool value) { return value ? "True" : "False"; }
std::string python_text(std::integral auto value) { return std::to_string(value); }

std::string python_text(double value) {
  const std::string digits = python_digits(value);
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

std::string python_text(complex128 value) {
  const std::string imag = python_digits(value.imag());
  if (value.real() == 0 && !std::signbit(value.real())) return imag + "j";
  return text_of('(', python_digits(value.real()), imag[0] == '-' ? "" : "+", imag, "j)");
}

}  // namespace

void detail::fail_overflow(const Scalar& value, DType dtype) {
  const std::string subject = text_of("conversion to ", dtype);
  if (!is_complex(dtype) && value.to<complex128>().imag() != 0) {
    fail<OverflowError>(subject, value, " has an imaginary part, which would be lost");
  }
  fail<OverflowError>(subject, value, " overflows its range");
}

Scalar Scalar::load(DType dtype, const void* element) {
  if (dtype == DType::bool_) return *static_cast<const std::uint8_t*>(element) != 0;
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    T value;
    std::memcpy(&value, element, sizeof value);
    return Scalar(value);
  });
}

void Scalar::store(DType dtype, void* element) const {
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    const T converted = std::visit([](auto value) { return convert<T>(value); }, value_);
    std::memcpy(element, &converted, sizeof converted);
  });
}

bool Scalar::overflows(DType dtype) const {
  return visit_dtype(dtype, [&]<class T>(std::type_identity<T>) {
    return std::visit([](auto value) { return argand::overflows<T>(value); }, value_);
  });
}

void Scalar::store_checked(DType dtype, void* element) const {
  if (overflows(dtype)) detail::fail_overflow(*this, dtype);
  store(dtype, element);
}

Scalar Scalar::operator-() const {
  if (dtype() == DType::bool_) fail<TypeError>("negative", "a bool has no negation");
  if (is_complex()) return -std::get<complex128>(value_);
  if (const auto* real = std::get_if<double>(&value_)) return -*real;

  constexpr std::uint64_t lowest_magnitude = std::uint64_t{1} << 63U;
  if (const auto* integer = std::get_if<std::int64_t>(&value_)) {
    return *integer == INT64_MIN ? Scalar(lowest_magnitude) : Scalar(-*integer);
  }
  if (std::get<std::uint64_t>(value_) == lowest_magnitude) return INT64_MIN;
  fail<OverflowError>("negative", "no 64-bit integer holds -", *this);
}

bool operator==(const Scalar& a, const Scalar& b) {
  if (a.to<complex128>() != b.to<complex128>()) return false;
  // Doubles cannot tell large integers apart, so compare again in an integer operand's type.
  const DType integer = is_integer(a.dtype()) ? a.dtype() : b.dtype();
  if (!is_integer(integer)) return true;
  if (a.overflows(integer) || b.overflows(integer)) return false;
  return integer == DType::int64 ? a.to<std::int64_t>() == b.to<std::int64_t>()
                                 : a.to<std::uint64_t>() == b.to<std::uint64_t>();
}

std::string to_string(const Scalar& scalar) {
  return std::visit([](auto value) { return python_text(value); }, scalar.value());
}

}  // namespace argand
