#pragma once

#include "math/comparison.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"

// The modulus, and what follows from it: the sign and the square root.

namespace argand::math {

/// |z|^2, with no regard for range.
template <RealLane R>
ARGAND_INLINE R norm(Complex<R> z) {
  return mul_add(z.re, z.re, z.im * z.im);
}

/// The bounds of a sum of products that has lost nothing to underflow, and has room to grow.
template <class R>
inline constexpr double least_moderate = is_single<R> ? 0x1p-100 : 0x1p-900;
template <class R>
inline constexpr double greatest_moderate = 1 / least_moderate<R>;

template <RealLane R>
ARGAND_INLINE MaskOf<R> is_moderate(R x) {
  return (x >= least_moderate<R>)&(x <= greatest_moderate<R>);
}

/// A complex number as z * 2^exponent, where the exponent is even, and 0 unless that is needed to
/// make `norm`, |z|^2, safe to compute.
template <class R>
struct Moderated {
  Complex<R> z;
  R norm, exponent;
};

template <RealLane R>
ARGAND_INLINE Moderated<R> moderate(Complex<R> z) {
  const R plain = norm(z);
  const auto usual = is_moderate(plain);
  if (all(usual)) [[likely]]
    return {z, plain, 0};
  constexpr double step = by_precision<R>(100, 700);
  const R exponent = select(usual, R(0), flip_sign(R(step), plain - 1));
  const R factor = two_to(-exponent);
  const Complex<R> scaled{z.re * factor, z.im * factor};
  return {scaled, norm(scaled), exponent};
}

/// `size`, but infinite where a part of z is, even beside a NaN.
template <RealLane R>
ARGAND_INLINE R infinite_with(Complex<R> z, R size) {
  if (!any(isnan(size))) [[likely]]
    return size;
  return select(isinf(z), infinity<R>(), size);
}

template <RealLane R>
ARGAND_INLINE R abs2(R x) {
  return x * x;
}

template <RealLane R>
ARGAND_INLINE R abs2(Complex<R> z) {
  return infinite_with(z, norm(z));
}

template <RealLane R>
ARGAND_INLINE R abs(Complex<R> z) {
  const R plain = norm(z);
  if (all(is_moderate(plain))) [[likely]]
    return square_root(plain);
  const Moderated<R> scaled = moderate(z);
  return infinite_with(z, square_root(scaled.norm) * two_to(scaled.exponent));
}

template <RealLane R>
ARGAND_INLINE R hypot(R a, R b) {
  return abs(Complex<R>{a, b});
}

template <RealLane R>
ARGAND_INLINE R sign(R x) {
  return select(x > 0, R(1), select(x < 0, R(-1), abs(x)));
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> sign(Complex<R> z) {
  const Moderated<R> scaled = moderate(z);
  const R modulus = square_root(scaled.norm);
  const Complex<R> unit{scaled.z.re / modulus, scaled.z.im / modulus};
  return {select(modulus == 0, Complex<R>{0, 0}, unit), modulus < infinity<R>()};
}

template <RealLane R>
ARGAND_INLINE R sqrt(R x) {
  return square_root(x);
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> sqrt(Complex<R> z) {
  const Moderated<R> scaled = moderate(z);
  const R mean = (square_root(scaled.norm) + abs(scaled.z.re)) * 0.5;
  const R major = square_root(mean) * two_to(scaled.exponent * 0.5);
  const R minor = abs(z.im) / greater_of(R(least_normal<R>), major + major);
  const auto left = z.re < 0;
  return {{select(left, minor, major), flip_sign(select(left, major, minor), z.im)},
          scaled.norm < infinity<R>()};
}

namespace careful {

/// Where an infinite z points: its infinite parts become 1 and the others 0, keeping their signs.
ARGAND_INLINE Number direction(Number z) {
  return {copysign(is_infinite(z.re) ? 1 : 0, z.re), copysign(is_infinite(z.im) ? 1 : 0, z.im)};
}

/// For a z that is not finite.
ARGAND_OUTLINE Number sign(Number z) {
  if (is_nan(z.re) || is_nan(z.im)) return {not_a_number(), not_a_number()};
  const Number toward = direction(z);
  const double modulus = hypot(toward.re, toward.im);
  return {toward.re / modulus, toward.im / modulus};
}

/// For a z that is not finite.
ARGAND_OUTLINE Number sqrt(Number z) {
  if (is_infinite(z.im)) return {infinity(), z.im};
  if (!is_infinite(z.re)) return {not_a_number(), not_a_number()};
  if (z.re > 0) return {z.re, z.im * 0};
  return {fabs(z.im * 0), copysign(z.re, z.im)};
}

}  // namespace careful
}  // namespace argand::math
