#pragma once

#include "cuda/kernels/tables.hpp"
#include "math/lane.hpp"
#include "math/minifloat.hpp"

// The headers in this folder run on the GPU. They are embedded in the library and compiled by
// NVRTC, so they include only each other and src/math. tables.hpp is written at run time, from the
// tables of dtypes and ops.
//
// Each dtype has a type of its own name here.

namespace argand::gpu {

using int8 = signed char;
using int16 = short;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned;
using uint64 = unsigned long long;
using float32 = float;
using float64 = double;

/// The part of `FloatFormat` that the codecs use.
struct Format {
  int exponent_bits, mantissa_bits, bias;
  bool has_infinity, has_nan, has_negative_zero, has_sign;
  int max_code, nan_code;
  double max, smallest_normal;
};

#define ARGAND_ROW(name, Bits, ...)                                          \
  struct name {                                                              \
    ARGAND_INLINE static constexpr Format format() { return {__VA_ARGS__}; } \
    Bits bits;                                                               \
  };
ARGAND_NARROW_FORMATS(ARGAND_ROW)
#undef ARGAND_ROW

/// It loads in one instruction. Beware that a tensor's elements may be aligned only as their parts
/// are.
template <class Part>
struct alignas(2 * sizeof(Part)) Complex {
  Part re, im;
};

using complex32 = Complex<float16>;
using bcomplex32 = Complex<bfloat16>;
using complex64 = Complex<float>;
using complex128 = Complex<double>;

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class T>
concept ComplexNumber = requires(T z) { z.im; };
template <class T>
concept Narrow = requires { T::format(); };
template <class T>
concept Floating = is_same<T, float> || is_same<T, double>;

template <bool condition, class IfTrue, class IfFalse>
struct Choice {
  using Type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Choice<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};
template <bool condition, class IfTrue, class IfFalse>
using Choose = typename Choice<condition, IfTrue, IfFalse>::Type;

template <class To, class From>
ARGAND_INLINE To bit_cast(From value) {
  return math::minifloat::reinterpret<To>(value);
}

}  // namespace argand::gpu
