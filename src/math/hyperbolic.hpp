#pragma once

#include "math/arithmetic.hpp"
#include "math/exponential.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/phase.hpp"
#include "math/polynomials.hpp"

// The hyperbolic functions, and the complex circular ones, which are those with the parts swapped.

namespace argand::math {

template <class R>
struct Hyperbolic {
  R cosh, sinh;
};

/// Of n ln(2) + `rest`, by the addition formulas, which need no division.
template <RealLane R>
ARGAND_INLINE Hyperbolic<R> hyperbolic(ReducedExponent<R> reduced, R rest) {
  const R square = rest * rest;
  const R even = square * cosh_tail(square);
  const R odd = mul_add(rest * square, sinh_tail(square), rest);
  const R cosh = reduced.power(-1) + reduced.inverse_power(-1);
  const R sinh = reduced.power(-1) - reduced.inverse_power(-1);
  return {cosh + mul_add(sinh, odd, cosh * even), sinh + mul_add(cosh, odd, sinh * even)};
}

/// For |x| up to `exp_limit`.
template <RealLane R>
ARGAND_INLINE Hyperbolic<R> hyperbolic(R x) {
  const ReducedExponent<R> reduced = reduce_exponent(abs(x));
  const Hyperbolic<R> positive = hyperbolic(reduced, reduced.rest());
  return {positive.cosh, flip_sign(positive.sinh, x)};
}

/// From here on tanh(x) rounds to 1, and cosh(x) to e^x / 2.
inline constexpr double saturation = 20;

template <RealLane R>
ARGAND_INLINE GuardedReal<R> sinh(R x) {
  return {hyperbolic(x).sinh, !(abs(x) > exp_limit<R>)};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> cosh(R x) {
  return {hyperbolic(x).cosh, !(abs(x) > exp_limit<R>)};
}

template <RealLane R>
ARGAND_INLINE R tanh(R x) {
  const R size = lesser(R(saturation), abs(x));
  const R grown = bounded_expm1(size + size);
  return flip_sign(grown / (grown + 2), x);
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> sinh(Complex<R> z) {
  const Hyperbolic<R> h = hyperbolic(z.re);
  const Circular<R> turn = circular(z.im);
  return {{h.sinh * turn.cos, h.cosh * turn.sin}, (abs(z.re) < exp_limit<R>)&is_reducible(z.im)};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> cosh(Complex<R> z) {
  const Hyperbolic<R> h = hyperbolic(z.re);
  const Circular<R> turn = circular(z.im);
  return {{h.cosh * turn.cos, h.sinh * turn.sin}, (abs(z.re) < exp_limit<R>)&is_reducible(z.im)};
}

/// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels at the poles.
template <RealLane R>
ARGAND_INLINE GuardedComplex<R> tanh(Complex<R> z) {
  // Past this, sinh^2 overflows and the imaginary part underflows.
  constexpr double limit = by_precision<R>(44.5, 355);
  const R size = abs(z.re);
  const Hyperbolic<R> h = hyperbolic(lesser(size, R(limit)));
  const Circular<R> turn = circular(z.im);
  const R bottom = mul_add(turn.cos, turn.cos, h.sinh * h.sinh);
  const R im = turn.sin * turn.cos / select(size < limit, bottom, infinity<R>());
  return {{flip_sign(h.sinh * h.cosh / bottom, z.re), im}, isfinite(z.re) & is_reducible(z.im)};
}

/// i conj(z). For an odd function f with real values on the real axis, -i f(i z) is
/// swapped(f(swapped(z))).
template <class R>
ARGAND_INLINE Complex<R> swapped(Complex<R> z) {
  return {z.im, z.re};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> swapped(GuardedComplex<R> z) {
  return {swapped(z.value), z.usual};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> sin(Complex<R> z) {
  return swapped(sinh(swapped(z)));
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> cos(Complex<R> z) {
  return cosh(Complex<R>{-z.im, z.re});
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> tan(Complex<R> z) {
  return swapped(tanh(swapped(z)));
}

namespace careful {

/// factor * cosh(x), though cosh(x) alone may overflow. A zero factor gives zero.
ARGAND_OUTLINE double times_cosh(double factor, double x) {
  if (factor == 0) return factor;
  return fabs(x) > 709 ? times_exp(factor * cosh(709), fabs(x) - 709) : factor * cosh(x);
}

/// Likewise, and a zero x gives zero too.
ARGAND_OUTLINE double times_sinh(double factor, double x) {
  if (x == 0) return x * copysign(1, factor);
  return fabs(x) < saturation ? factor * sinh(x) : times_cosh(factor * copysign(1, x), x);
}

ARGAND_OUTLINE Number sinh(Number z) {
  if (is_infinite(z.re) && !is_finite(z.im)) return {z.re, not_a_number()};
  return {times_sinh(cos(z.im), z.re), times_cosh(sin(z.im), z.re)};
}

ARGAND_OUTLINE Number cosh(Number z) {
  if (is_infinite(z.re) && !is_finite(z.im)) return {infinity(), not_a_number()};
  return {times_cosh(cos(z.im), z.re), times_sinh(sin(z.im), z.re)};
}

ARGAND_OUTLINE Number tanh(Number z) {
  if (is_infinite(z.re)) return {copysign(1, z.re), copysign(0, z.im)};
  if (!is_finite(z)) return {z.re == 0 ? z.re : not_a_number(), z.im == 0 ? z.im : not_a_number()};
  const Number unit = cis(z.im);
  const double cross = unit.re * unit.im;
  if (fabs(z.re) > saturation) return {copysign(1, z.re), 4 * cross * exp(-2 * fabs(z.re))};
  const double odd = sinh(z.re);
  const double bottom = odd * odd + unit.re * unit.re;
  return {odd * cosh(z.re) / bottom, cross / bottom};
}

ARGAND_INLINE Number sin(Number z) { return swapped(sinh(swapped(z))); }
ARGAND_INLINE Number cos(Number z) { return cosh({-z.im, z.re}); }
ARGAND_INLINE Number tan(Number z) { return swapped(tanh(swapped(z))); }

}  // namespace careful
}  // namespace argand::math
