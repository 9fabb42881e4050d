#pragma once

#include "math/arithmetic.hpp"
#include "math/exponential.hpp"
#include "math/hyperbolic.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/logarithm.hpp"
#include "math/phase.hpp"
#include "math/polynomials.hpp"

// sigmoid, sinc, log_cosh and erf.

namespace argand::math {

template <RealLane R>
ARGAND_INLINE R sigmoid(R x) {
  const R decay = exp(-abs(x));
  return select(x < 0, decay, R(1)) / (decay + 1);
}

/// In terms of e^-|x| - 1 and 1 + cos y, which both vanish at the poles.
template <RealLane R>
ARGAND_INLINE GuardedComplex<R> sigmoid(Complex<R> z) {
  const auto [decay, drop] = exponentials(-abs(z.re));
  const Circular<R> turn = circular(z.im);
  const R lift = select(turn.cos < -near_axis, turn.cos_gap, 1 + turn.cos);
  const R bottom = mul_add(drop, drop, (decay + decay) * lift);
  const R re = select(z.re < 0, decay * (drop + lift), mul_add(decay, lift, -drop));
  return {{re / bottom, decay * turn.sin / bottom}, is_reducible(z.im)};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> sinc(R x) {
  const R size = abs(x);
  const R value =
      circular(reduce_half_turns(size)).sin / mul_add(size, pi, size * tail_of<R>(pi, pi_tail));
  return {select(size < 0x1p-30, R(1), value), size < half_turn_limit<R>};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> sinc(Complex<R> z) {
  // The error of pi y would be multiplied by y, so its tail is carried along.
  const R y = abs(z.im);
  const Extended<R> height = exact_product(y, R(pi));
  const R height_tail = mul_add(y, tail_of<R>(pi, pi_tail), height.tail);
  const ReducedExponent<R> reduced = reduce_exponent(height.head);
  const Hyperbolic<R> h =
      hyperbolic(reduced, reduced.head + mul_add(reduced.n, -ln2_tail<R>, height_tail));
  const Circular<R> turn = circular(reduce_half_turns(z.re));
  const Complex<R> sine{turn.sin * h.cosh, turn.cos * flip_sign(h.sinh, z.im)};
  const R size = norm(z);
  const Complex<R> value =
      divide(product_conj(sine, z), mul_add(size, pi, size * tail_of<R>(pi, pi_tail)));
  const auto usual = (height.head < exp_limit<R> - 20) &
                     (abs(z.re) < half_turn_limit<R>)&((size > least_moderate<R>) | is_zero(z));
  return {select(is_zero(z), Complex<R>{1, 0}, value), usual};
}

template <RealLane R>
ARGAND_INLINE R log_cosh(R x) {
  const R size = abs(x);
  const R bounded = lesser(R(saturation), size);
  const R sinh = hyperbolic(bounded).sinh;
  return mul_add(bounded_log1p(sinh * sinh), 0.5, size - bounded);
}

/// From |cosh z|^2 = sinh^2 x + cos^2 y = 1 + sinh^2 x - sin^2 y.
template <RealLane R>
ARGAND_INLINE GuardedComplex<R> log_cosh(Complex<R> z) {
  const R size = abs(z.re);
  const R bounded = lesser(size, R(saturation));
  const Hyperbolic<R> h = hyperbolic(bounded);
  const Circular<R> turn = circular(z.im);
  const Binade<R> squared_modulus =
      binade(norm(Complex<R>{h.sinh, turn.cos}), mul_add(h.sinh, h.sinh, -(turn.sin * turn.sin)));
  return {{mul_add(logarithm(squared_modulus), 0.5, size - bounded),
           phase(flip_sign(h.sinh, z.re) * turn.sin, h.cosh * turn.cos)},
          is_reducible(z.im) & (size == size)};
}

template <RealLane R>
ARGAND_INLINE R erf(R x) {
  const R size = abs(x);
  const R near = mul_add(size, erf_tail(x * x), size);
  const auto beyond = size > 1;
  if (!any(beyond)) return flip_sign(near, x);
  const R far = 1 - bounded_exp(log_erfc(lesser(size - 1, R(5))));
  return flip_sign(select(beyond, far, near), x);
}

namespace careful {

ARGAND_OUTLINE Number sigmoid(Number z) {
  const double decay = exp(-fabs(z.re));
  if (is_infinite(z.re) && !is_finite(z.im)) return {z.re < 0 ? 0.0 : 1.0, 0};
  const double drop = expm1(-fabs(z.re));
  const Number unit = cis(z.im);
  const double lift = unit.re < -0.5 ? unit.im * unit.im / (1 - unit.re) : 1 + unit.re;
  const double bottom = drop * drop + 2 * decay * lift;
  const double re = z.re < 0 ? decay * (drop + lift) : decay * lift - drop;
  return {re / bottom, decay * unit.im / bottom};
}

/// cis(pi x), exact at the multiples of 1/2.
ARGAND_OUTLINE Number cis_half_turns(double x) {
  const double turn = fmod(x, 2);
  const double quarters = rint(2 * turn);
  Number unit = cis(pi * (turn - quarters / 2));
  for (int i = 0; i < quarters + 4; ++i) unit = {-unit.im, unit.re};
  return unit;
}

ARGAND_OUTLINE double sinc(double x) { return is_infinite(x) ? 0 : cis_half_turns(x).im / pi / x; }

ARGAND_OUTLINE Number sinc(Number z) {
  if (fabs(z.re) + fabs(z.im) < 0x1p-30) return {1, -pi * pi / 3 * z.re * z.im};
  if (is_infinite(z.re) && is_finite(z.im)) return {0, 0};
  if (is_infinite(z.im)) return {infinity(), z.re == 0 ? 0 : not_a_number()};
  // Beyond this height the result overflows, whatever z is.
  const double y = fabs(z.im) > 1000 ? copysign(1000, z.im) : z.im;
  const double height = pi * y;
  const double slope = tanh(height);
  const double height_tail = fma(pi, y, -height) + pi_tail * y;
  const Number unit = cis_half_turns(z.re);
  // The sine's growth and z's size come last, lest the quotient leave the range before them.
  const int shift = exponent_of(z);
  const Number ratio = divide({unit.im, unit.re * slope}, scalbn(z, -shift));
  const double factor = 1 / pi + height_tail * slope / pi;
  if (fabs(height) < 709) return scalbn(scale(ratio, factor * cosh(height)), -shift);
  const Number grown = scalbn(scale(ratio, factor * cosh(709)), -shift);
  return {times_exp(grown.re, fabs(height) - 709), times_exp(grown.im, fabs(height) - 709)};
}

ARGAND_OUTLINE Number log_cosh(Number z) {
  const Number unit = cis(z.im);
  const double phase = z.im == 0 ? z.im * copysign(1, z.re) : atan2(tanh(z.re) * unit.im, unit.re);
  if (is_infinite(z.re)) return {infinity(), phase};
  if (fabs(z.re) > saturation && is_finite(z.im)) return {fabs(z.re) - ln2, phase};
  const double odd = sinh(z.re);
  const double whole = odd * odd + unit.re * unit.re;
  return {(whole < 0.5 ? log(whole) : log1p((odd - unit.im) * (odd + unit.im))) / 2, phase};
}

}  // namespace careful
}  // namespace argand::math
