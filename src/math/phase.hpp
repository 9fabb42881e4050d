#pragma once

#include "math/arithmetic.hpp"
#include "math/comparison.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/polynomials.hpp"

// From a real angle to the unit circle, and back.

namespace argand::math {

/// The angle `rest` + n pi/2, where |rest| is at most about pi/4 and `quarters` ends in n's bits.
template <class R>
struct ReducedAngle {
  R rest;
  typename R::Bits quarters;
};

/// Whether `reduce_angle` keeps the relative accuracy of the rest, however small that is.
template <RealLane R>
ARGAND_INLINE MaskOf<R> is_reducible(R angle) {
  return abs(angle) <
         (R::has_fma ? by_precision<R>(0x1p20, 0x1p44) : by_precision<R>(0x1p13, 0x1p27));
}

/// Takes off multiples of pi/2, in pieces. The pieces are all positive, so that -0 stays -0.
template <RealLane R>
ARGAND_INLINE ReducedAngle<R> reduce_angle(R angle) {
  const R rounded = mul_add(angle, 2 / pi, rounder<R>);
  const R n = rounded - rounder<R>;
  if constexpr (R::has_fma) {
    R rest = mul_add(n, -by_precision<R>(0x1.921fb4p+0, 0x1.921fb54442d18p+0), angle);
    rest = mul_add(n, -by_precision<R>(0x1.4442dp-24, 0x1.1a62633145c06p-54), rest);
    return {mul_add(n, -by_precision<R>(0x1.84698ap-48, 0x1.c1cd129024e09p-107), rest),
            to_bits(rounded)};
  } else {
    // All but the last piece are short enough for exact products.
    const R exact = (angle - n * by_precision<R>(0x1.92p+0, 0x1.921fb5p+0)) -
                    n * by_precision<R>(0x1.fb4p-12, 0x1.110b46p-26);
    const R third = n * by_precision<R>(0x1.444p-24, 0x1.1a6263p-54);
    const R fourth = n * by_precision<R>(0x1.68cp-39, 0x1.8a2e03p-81);
    const R near = exact - third;
    const R nearer = near - fourth;
    const R excess = ((near - exact) + third) + ((nearer - near) + fourth);
    return {nearer - (excess + n * by_precision<R>(0x1.1a6264p-54, 0x1.c1cd129024e09p-107)),
            to_bits(rounded)};
  }
}

template <class R>
inline constexpr double half_turn_limit = is_single<R> ? 0x1p21 : 0x1p50;

/// The angle pi x, for |x| below `half_turn_limit`.
template <RealLane R>
ARGAND_INLINE ReducedAngle<R> reduce_half_turns(R x) {
  const R rounded = mul_add(x, 2, rounder<R>);
  const R rest = mul_add(rounded - rounder<R>, -0.5, x);
  return {mul_add(rest, pi, rest * tail_of<R>(pi, pi_tail)), to_bits(rounded)};
}

template <class R>
struct Circular {
  R cos, sin;
  /// 1 - |cos| without cancellation, where |cos| is above `near_axis`.
  R cos_gap;
};

inline constexpr double near_axis = 0.8;

/// For |x| up to about pi/4.
template <RealLane R>
ARGAND_INLINE Circular<R> small_circular(R x) {
  const R square = x * x;
  const R curve = cos_tail(square);
  // Adding 0 keeps the sign of sin(-0).
  return {mul_add(square, curve, 1), mul_add(x, mul_add(square, sin_tail(square), 0), x),
          -(square * curve)};
}

template <RealLane R>
ARGAND_INLINE Circular<R> circular(ReducedAngle<R> angle) {
  const auto [cos, sin, cos_gap] = small_circular(angle.rest);
  const auto odd_quarter = angle.quarters << sign_position<R>;
  const auto second_half = angle.quarters << (sign_position<R> - 1);
  const R swap = R::from_bits(odd_quarter);
  return {flip_sign(select_by_sign(swap, sin, cos), second_half ^ odd_quarter),
          flip_sign(select_by_sign(swap, cos, sin), second_half), cos_gap};
}

template <RealLane R>
ARGAND_INLINE Circular<R> circular(R angle) {
  return circular(reduce_angle(angle));
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> sin(R x) {
  return {circular(x).sin, is_reducible(x)};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> cos(R x) {
  return {circular(x).cos, is_reducible(x)};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> tan(R x) {
  const Circular<R> turn = circular(x);
  return {turn.sin / turn.cos, is_reducible(x)};
}

/// For a reducible x.
template <RealLane R>
ARGAND_INLINE Complex<R> on_circle(R x) {
  const Circular<R> turn = circular(x);
  return {turn.cos, turn.sin};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> cis(R x) {
  // The small phases of a time step are their own reduction.
  if (const auto small = abs(x) < 0.78; all(small)) {
    const Circular<R> turn = small_circular(x);
    return {{turn.cos, turn.sin}, small};
  }
  return {on_circle(x), is_reducible(x)};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> polar(R modulus, R phase) {
  const auto [unit, usual] = cis(phase);
  return {multiply(modulus, unit), usual & isfinite(modulus)};
}

/// The phase of |x| + i |y|, or NaN if both are infinite.
template <RealLane R>
ARGAND_INLINE R acute_phase(R y, R x) {
  const R height = abs(y);
  const R width = abs(x);
  // In this order a NaN in either reaches the ratio.
  const R longer = greater_of(height, width);
  const R ratio = lesser(width, height) / select(longer == 0, R(1), longer);
  const R square = ratio * ratio;
  const R flat = mul_add(ratio * square, atan_tail(square), ratio);
  return select(height > width, pi / 2 - flat, flat);
}

/// The phase of x + i y, or NaN if both are infinite.
template <RealLane R>
ARGAND_INLINE R phase(R y, R x) {
  const R acute = acute_phase(y, x);
  return flip_sign(select_by_sign(x, pi - acute, acute), y);
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> atan2(R y, R x) {
  const R value = phase(y, x);
  return {value, value == value};
}

template <RealLane R>
ARGAND_INLINE R atan(R x) {
  return flip_sign(acute_phase(x, R(1)), x);
}

template <RealLane R>
ARGAND_INLINE R angle(R x) {
  return select(isnan(x), x, select_by_sign(x, R(pi), R(0)));
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> angle(Complex<R> z) {
  return atan2(z.im, z.re);
}

template <RealLane R>
ARGAND_INLINE R deg2rad(R x) {
  return x * (pi / 180);
}

template <RealLane R>
ARGAND_INLINE R rad2deg(R x) {
  return x * (180 / pi);
}

template <RealLane R>
ARGAND_INLINE Complex<R> deg2rad(Complex<R> z) {
  return {deg2rad(z.re), deg2rad(z.im)};
}

template <RealLane R>
ARGAND_INLINE Complex<R> rad2deg(Complex<R> z) {
  return {rad2deg(z.re), rad2deg(z.im)};
}

namespace careful {

ARGAND_INLINE double angle(Number z) { return atan2(z.im, z.re); }
ARGAND_INLINE Number cis(double x) { return {cos(x), sin(x)}; }

ARGAND_OUTLINE Number polar(double modulus, double phase) {
  if (phase == 0) return {modulus, phase * copysign(1, modulus)};
  if (!is_finite(phase) && modulus == 0) return {0, 0};
  if (!is_finite(phase) && is_infinite(modulus)) return {modulus, not_a_number()};
  return scale(cis(phase), modulus);
}

}  // namespace careful
}  // namespace argand::math
