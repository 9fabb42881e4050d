#pragma once

#include "cuda/kernels/types.hpp"
#include "math/minifloat.hpp"

// Conversions of one value, with the rules of `astype`.

namespace argand::gpu {

template <Narrow T>
ARGAND_INLINE float decode(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, float16>) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(x.bits));
    return value;
  }
#endif
  return math::minifloat::decode<float>(T::format(), static_cast<int>(x.bits));
}

/// The code of NaN is arbitrary if the format has none.
template <Narrow T>
ARGAND_INLINE T encode(float value, bool saturate) {
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, float16>) {
    if (!saturate) {
      T x;
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(x.bits) : "f"(value));
      return x;
    }
  }
#endif
  return {
      static_cast<decltype(T::bits)>(math::minifloat::encode<int>(T::format(), value, saturate))};
}

/// To float32 in a way that leaves the one real rounding to a narrow float's encoder.
template <class T>
ARGAND_INLINE float shorten(T x) {
  if constexpr (is_same<T, float> || sizeof(T) < sizeof(float)) {
    return static_cast<float>(x);
  } else if constexpr (is_same<T, int64> || is_same<T, uint64>) {
    return shorten(math::minifloat::widen_to_odd(x));
  } else {
    return static_cast<float>(math::minifloat::shorten<int64>(static_cast<double>(x)));
  }
}

template <class Integer>
ARGAND_INLINE constexpr Integer greatest_integer() {
  constexpr bool is_signed = static_cast<Integer>(-1) < Integer{};
  return static_cast<Integer>(~0ULL >> (64 - 8 * sizeof(Integer) + (is_signed ? 1 : 0)));
}

template <class Integer>
ARGAND_INLINE constexpr Integer least_integer() {
  return static_cast<Integer>(~static_cast<uint64>(greatest_integer<Integer>()));
}

/// Truncates and saturates, with NaN giving 0.
template <class Integer, Floating T>
ARGAND_INLINE Integer truncate(T x) {
  // Both bounds are exact, which the greatest value of a wide type is not.
  constexpr T first = static_cast<T>(least_integer<Integer>());
  constexpr T end = static_cast<T>(greatest_integer<Integer>() / 2 + 1) * 2;
  if (x >= end) return greatest_integer<Integer>();
  if (x > first) return static_cast<Integer>(x);
  return x <= first ? least_integer<Integer>() : 0;
}

/// From real to real, or from complex to complex.
template <class To, class From>
ARGAND_INLINE To convert(From x, bool saturate = false) {
  if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (ComplexNumber<To>) {
    using Part = decltype(To::re);
    return {convert<Part>(x.re, saturate), convert<Part>(x.im, saturate)};
  } else if constexpr (Narrow<From>) {
    return convert<To>(decode(x), saturate);
  } else if constexpr (Narrow<To>) {
    return encode<To>(shorten(x), saturate);
  } else if constexpr (is_same<To, bool>) {
    return x != 0;
  } else if constexpr (Floating<From> && !Floating<To>) {
    return truncate<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace argand::gpu
