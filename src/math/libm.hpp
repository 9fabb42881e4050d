#pragma once

#include "math/lane.hpp"

// The platform's real functions in double precision, on which the careful formulas stand. Their
// range reduction is exact, and their special values are those of C.

#ifdef __CUDACC__
#define ARGAND_LIBM(name) ::name
#define ARGAND_INFINITY __longlong_as_double(0x7ff0000000000000)
#else
#define ARGAND_LIBM(name) __builtin_##name
#define ARGAND_INFINITY __builtin_inf()
#endif

namespace argand::math::careful {

using Number = Complex<double>;

#define ARGAND_UNARY(name) \
  ARGAND_INLINE double name(double x) { return ARGAND_LIBM(name)(x); }
#define ARGAND_BINARY(name) \
  ARGAND_INLINE double name(double x, double y) { return ARGAND_LIBM(name)(x, y); }
// clang-format off
ARGAND_UNARY(fabs) ARGAND_UNARY(floor) ARGAND_UNARY(rint) ARGAND_UNARY(sqrt)
ARGAND_UNARY(exp) ARGAND_UNARY(expm1) ARGAND_UNARY(log) ARGAND_UNARY(log1p)
ARGAND_UNARY(sin) ARGAND_UNARY(cos) ARGAND_UNARY(tan)
ARGAND_UNARY(sinh) ARGAND_UNARY(cosh) ARGAND_UNARY(tanh) ARGAND_UNARY(asinh) ARGAND_UNARY(acosh)
ARGAND_BINARY(atan2) ARGAND_BINARY(copysign) ARGAND_BINARY(fmax) ARGAND_BINARY(fmod)
ARGAND_BINARY(hypot) ARGAND_BINARY(pow)
#undef ARGAND_BINARY
#undef ARGAND_UNARY

ARGAND_INLINE double fma(double a, double b, double c) { return ARGAND_LIBM(fma)(a, b, c); }
// clang-format on
ARGAND_INLINE double scalbn(double x, int n) { return ARGAND_LIBM(scalbn)(x, n); }
ARGAND_INLINE int ilogb(double x) { return ARGAND_LIBM(ilogb)(x); }
ARGAND_INLINE double infinity() { return ARGAND_INFINITY; }
ARGAND_INLINE double not_a_number() { return ARGAND_LIBM(nan)(""); }

ARGAND_INLINE bool is_nan(double x) { return x != x; }
ARGAND_INLINE bool is_infinite(double x) { return fabs(x) == infinity(); }
ARGAND_INLINE bool is_finite(double x) { return fabs(x) < infinity(); }
ARGAND_INLINE bool is_infinite(Number z) { return is_infinite(z.re) || is_infinite(z.im); }
ARGAND_INLINE bool is_finite(Number z) { return is_finite(z.re) && is_finite(z.im); }
ARGAND_INLINE bool is_zero(Number z) { return z.re == 0 && z.im == 0; }

}  // namespace argand::math::careful
