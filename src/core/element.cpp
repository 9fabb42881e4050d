#include "argand/element.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/missing_nan.hpp"
#include "math/minifloat.hpp"

namespace argand {

namespace minifloat = math::minifloat;

void fail_missing_nan(DType dtype) {
  fail(text_of("conversion to ", dtype), "a value is NaN, which this dtype cannot hold");
}

std::uint16_t detail::encode_narrow(DType dtype, double value) {
  const FloatFormat& format = float_format(dtype);
  if (!format.has_nan && std::isnan(value)) fail_missing_nan(dtype);
  const auto shortened = static_cast<float>(minifloat::shorten<std::int64_t>(value));
  return static_cast<std::uint16_t>(minifloat::encode<int>(format, shortened, false));
}

std::uint16_t detail::encode_narrow(DType dtype, std::int64_t value) {
  return encode_narrow(dtype, minifloat::widen_to_odd(value));
}

std::uint16_t detail::encode_narrow(DType dtype, std::uint64_t value) {
  return encode_narrow(dtype, minifloat::widen_to_odd(value));
}

float detail::decode_narrow(DType dtype, std::uint16_t code) {
  return minifloat::decode<float>(float_format(dtype), int{code});
}

}  // namespace argand
