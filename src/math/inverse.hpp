#pragma once

#include "math/hyperbolic.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/logarithm.hpp"
#include "math/modulus.hpp"
#include "math/phase.hpp"
#include "math/polynomials.hpp"

// The inverse circular and hyperbolic functions. Real atan is in phase.hpp.

namespace argand::math {

/// The greatest value whose square is moderate.
template <class R>
inline constexpr double squarable = is_single<R> ? 0x1p49 : 0x1p449;

/// asin(|x|) as head + tail up to 1/2. Beyond that, where `steep`, acos(|x|) / 2.
template <class R>
struct Arcsine {
  R head, tail;
  MaskOf<R> steep;
};

template <RealLane R>
ARGAND_INLINE Arcsine<R> arcsine(R x) {
  const R size = abs(x);
  const auto steep = size > 0.5;
  const R square = select(steep, mul_add(size, -0.5, 0.5), size * size);
  const R head = select(steep, square_root(square), size);
  return {head, head * square * asin_tail(square), steep};
}

template <RealLane R>
ARGAND_INLINE R asin(R x) {
  const auto [head, tail, steep] = arcsine(x);
  const R from_top = mul_add(head, -2, pi / 2) + mul_add(tail, -2, tail_of<R>(pi, pi_tail) / 2);
  return flip_sign(select(steep, from_top, head + tail), x);
}

template <RealLane R>
ARGAND_INLINE R acos(R x) {
  const auto [head, tail, steep] = arcsine(x);
  const R arc = flip_sign(head + tail, x);
  return select(steep, mul_add(arc, 2, select(x < 0, R(pi), R(0))), pi / 2 - arc);
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> asinh(R x) {
  const R size = abs(x);
  const R square = x * x;
  const R value = bounded_log1p(size + square / (square_root(square + 1) + 1));
  return {flip_sign(value, x), !(size > squarable<R>)};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> acosh(R x) {
  const R above = x - 1;
  const R value = bounded_log1p(above + square_root(mul_add(above, above, above + above)));
  return {select(x < 1, not_a_number<R>(), value), !(x > squarable<R>)};
}

template <RealLane R>
ARGAND_INLINE R atanh(R x) {
  const R size = abs(x);
  const R value = bounded_log1p((size + size) / (1 - size)) * 0.5;
  return flip_sign(select(size < 1, value, select(size == 1, infinity<R>(), not_a_number<R>())), x);
}

/// Where z lies among the ellipses and hyperbolas with foci at -1 and 1:
/// asin(|x| + i |y|) = atan2(|x|, adjacent) + i depth.
template <class R>
struct Elliptic {
  R adjacent, depth;
};

/// After Hull, Fairgrieve and Tang (1997), with every difference rewritten as a sum.
template <RealLane R>
ARGAND_INLINE Guarded<Elliptic<R>, R> elliptic(Complex<R> z) {
  const R x = abs(z.re);
  const R y = abs(z.im);
  const R y_square = y * y;
  const R far_leg = x + 1;
  const R near_leg = abs(x - 1);
  const R far = square_root(mul_add(far_leg, far_leg, y_square));
  const R near = square_root(mul_add(near_leg, near_leg, y_square));
  // By how much each distance to a focus exceeds its leg.
  const R far_excess = y_square / (far + far_leg);
  const R near_sum = near + near_leg;
  const R near_excess = y_square / greater_of(near_sum, R(least_normal<R>));
  const auto between = x < 1;
  const R semi_axis = (far + near) * 0.5;
  const R above_one = (far_excess + select(between, near_excess, near_sum)) * 0.5;
  const R above_x = (far_excess + select(between, near_sum, near_excess)) * 0.5;
  return {{square_root(above_x * (semi_axis + x)),
           bounded_log1p(above_one + square_root(above_one * (above_one + 2)))},
          (x + y < squarable<R>)&((y > far_leg * (1 / squarable<R>)) | (y == 0))};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> asin(Complex<R> z) {
  const auto [at, usual] = elliptic(z);
  return {{flip_sign(acute_phase(z.re, at.adjacent), z.re), flip_sign(at.depth, z.im)}, usual};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> acos(Complex<R> z) {
  const auto [at, usual] = elliptic(z);
  return {{phase(at.adjacent, z.re), flip_sign(-at.depth, z.im)}, usual};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> asinh(Complex<R> z) {
  return swapped(asin(swapped(z)));
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> acosh(Complex<R> z) {
  const auto [at, usual] = elliptic(z);
  return {{at.depth, flip_sign(phase(at.adjacent, z.re), z.im)}, usual};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> atanh(Complex<R> z) {
  const R x = abs(z.re);
  const R gap = 1 - x;
  const R y_square = z.im * z.im;
  const R distance = mul_add(gap, gap, y_square);
  const R re = bounded_log1p(x * 4 / distance) * 0.25;
  const R im = phase(z.im + z.im, mul_add(gap, 1 + x, -y_square)) * 0.5;
  return {{flip_sign(re, z.re), im}, is_moderate(distance)};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> atan(Complex<R> z) {
  return swapped(atanh(swapped(z)));
}

namespace careful {

/// For a z that is huge, not finite, or very near the real axis for its size.
ARGAND_OUTLINE Elliptic<double> elliptic(Number z) {
  const double x = fabs(z.re);
  const double y = fabs(z.im);
  if (x == 0 && is_nan(y)) return {1, y};
  if (!(x + y < 0x1p30)) return {y, log(z).re + ln2};
  if (x == 1) return {sqrt(y), sqrt(y)};
  const double root = sqrt(fabs(x - 1) * (x + 1));
  if (x < 1) return {root, y / root};
  return {x * y / root, acosh(x)};
}

ARGAND_OUTLINE Number asin(Number z) {
  const Elliptic<double> at = elliptic(z);
  return {atan2(z.re, at.adjacent), copysign(at.depth, z.im)};
}

ARGAND_OUTLINE Number acos(Number z) {
  const Elliptic<double> at = elliptic(z);
  return {atan2(at.adjacent, z.re), copysign(at.depth, -z.im)};
}

ARGAND_INLINE Number asinh(Number z) { return swapped(asin(swapped(z))); }

ARGAND_OUTLINE Number acosh(Number z) {
  const Number arc = acos(z);
  return {fabs(arc.im), copysign(arc.re, z.im)};
}

/// For a z that is huge, not finite, or very near 1 or -1.
ARGAND_OUTLINE Number atanh(Number z) {
  const double y = fabs(z.im);
  if (is_nan(y)) return {z.re == 0 || is_infinite(z.re) ? copysign(0, z.re) : y, y};
  if (is_infinite(z)) return {copysign(0, z.re), copysign(pi / 2, z.im)};
  if (is_nan(z.re)) return {z.re, z.re};
  if (fabs(z.re) + y > 2) return {reciprocal(z).re, copysign(pi / 2, z.im)};
  return {copysign((ln2 - log(y)) / 2, z.re), copysign(y == 0 ? 0 : pi / 4, z.im)};
}

ARGAND_INLINE Number atan(Number z) { return swapped(atanh(swapped(z))); }

}  // namespace careful
}  // namespace argand::math
