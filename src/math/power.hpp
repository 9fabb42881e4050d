#pragma once

#include "math/arithmetic.hpp"
#include "math/exponential.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/logarithm.hpp"
#include "math/polynomials.hpp"

// Real and complex powers, and the cube root.

namespace argand::math {

/// log(x) to 10 more bits than `R` has, since a power multiplies its error by up to 2^10.
template <RealLane R>
ARGAND_INLINE Extended<R> extended_log(R x) {
  const Binade<R> split = binade(x);
  // As in `small_log1p`, the logarithm is 2 s + 2/3 s^3 + ...
  const Extended<R> bottom = exact_sum(R(2), split.excess);
  const R inverse = 1 / bottom.head;
  const R s = split.excess * inverse;
  const R s_tail = mul_add(-s, bottom.tail, residual(split.excess, s, bottom.head)) * inverse;
  const Extended<R> square = exact_product(s, s);
  const Extended<R> cube = exact_product(square.head, s);
  const Extended<R> cubic = exact_product(cube.head, R(2.0 / 3));

  constexpr double two_thirds_tail = tail_of<R>(2.0 / 3, 0x1p-53 / 3);
  R tail = cube.head * mul_add(square.head, long_log_tail(square.head), two_thirds_tail);
  tail = tail + mul_add(mul_add(square.tail, s, cube.tail), 2.0 / 3, cubic.tail);
  tail = mul_add(s_tail, polynomial(square.head, 2, 2, 2), tail);

  const Extended<R> small = exact_sum(s + s, cubic.head);
  const Extended<R> whole = exact_sum(split.exponent * ln2_head<R>, small.head);
  return exact_sum(whole.head,
                   mul_add(split.exponent, ln2_tail<R>, tail + small.tail + whole.tail));
}

/// Rounds in effect only once, so that a representable power comes out exactly.
template <RealLane R>
ARGAND_INLINE R extended_exp(Extended<R> x) {
  const ReducedExponent<R> reduced = reduce_exponent(clamp_exponent(x.head));
  const auto [rest, rest_tail] = exact_sum(reduced.head, mul_add(reduced.n, -ln2_tail<R>, x.tail));
  const Extended<R> linear = exact_sum(R(1), rest);
  const R tail = mul_add(rest * rest, exp_tail(rest), mul_add(rest_tail, linear.head, linear.tail));
  return reduced.scale(linear.head + tail);
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> general_pow(R x, R y) {
  const R size = abs(x);
  const Extended<R> logarithm = extended_log(size);
  const Extended<R> exponent = exact_product(y, logarithm.head);
  R value = extended_exp<R>({exponent.head, mul_add(y, logarithm.tail, exponent.tail)});
  if (!all(x > 0)) {
    value = select(x == 0, select(y < 0, infinity<R>(), select(y == 0, R(1), R(0))), value);
    const auto whole = round_even(y) == y;
    const auto odd = whole & (round_even(y * 0.5) != y * 0.5);
    value = select((x < 0) & !whole, not_a_number<R>(), select(odd, flip_sign(value, x), value));
  }
  // The bound on y keeps the exponent's tail small even when its head is far out of range.
  return {value, ((size >= least_normal<R>) | (x == 0)) & (size < infinity<R>()) &
                     (abs(y) < by_precision<R>(0x1p14, 0x1p40))};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> pow(R x, R y) {
  if (all(y == 2)) return {x * x, y == 2};
  const auto simple = (y == 2) | (y == 3) | (y == 1) | (y == -1) | (y == 0.5);
  GuardedReal<R> power{x, simple};
  if (!all(simple)) {
    power = general_pow(x, y);
    if (!any(simple)) return power;
  }
  R value = select(y == 1, x, x * x * select(y == 3, x, R(1)));
  if (any(y == -1)) value = select(y == -1, 1 / x, value);
  // Unlike the square root, this power is +0 at -0 and infinite at -infinity.
  if (any(y == 0.5)) value = select(y == 0.5, square_root(select(isinf(x), abs(x), x + 0)), value);
  return {select(simple, value, power.value), simple | power.usual};
}

/// z^n by repeated squaring, which is exact where the powers on the way are representable.
template <RealLane R>
ARGAND_INLINE GuardedComplex<R> whole_pow(Complex<R> z, R n) {
  Complex<R> power{1, 0};
  R rest = abs(n);
  // The first factor is taken as it is: multiplying it by 1 could change the sign of a zero.
  for (auto started = rest < 0;; z = product(z, z)) {
    const R half = round_down(rest * 0.5);
    const auto odd = half + half != rest;
    if (any(odd)) power = select(odd, select(started, product(power, z), z), power);
    started = started | odd;
    rest = half;
    if (all(rest == 0)) break;
  }
  const auto inverted = n < 0;
  if (!any(inverted)) return {power, isfinite(power)};
  const R size = norm(power);
  return {select(inverted, divide(conj(power), size), power),
          isfinite(power) & (is_moderate(size) | !inverted)};
}

template <RealLane R>
ARGAND_OUTLINE GuardedComplex<R> general_pow(Complex<R> z, Complex<R> w) {
  const GuardedComplex<R> logarithm = log(z);
  const GuardedComplex<R> power = exp(product(w, logarithm.value));
  const auto vanishes = is_zero(z) & (w.re > 0);
  return {select(vanishes, Complex<R>{0, 0}, power.value),
          vanishes | (logarithm.usual & power.usual)};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> pow(Complex<R> z, Complex<R> w) {
  if (all((w.re == 2) & (w.im == 0))) return square(z);
  auto whole = (w.im == 0) & (round_even(w.re) == w.re);
  if (!any(whole)) return general_pow(z, w);
  // The error of squaring grows with the exponent, but near 1 the error allowed does not.
  whole = whole & (abs(w.re) <= select(norm(subtract(z, R(1))) < 0.25, R(4), R(64)));
  const GuardedComplex<R> exact = whole_pow(z, select(whole, w.re, R(0)));
  if (all(whole)) return exact;
  const GuardedComplex<R> general = general_pow(z, w);
  return {select(whole, exact.value, general.value),
          (whole & exact.usual) | (general.usual & !whole)};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> pow(Complex<R> z, R y) {
  return pow(z, Complex<R>{y, 0});
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> pow(R x, Complex<R> w) {
  return pow(Complex<R>{x, 0}, w);
}

template <RealLane R>
ARGAND_INLINE R exp2(R x) {
  x = lesser(R(exponent_bias<R> + 2), greater_of(R(-1.5 * exponent_bias<R>), x));
  const R rounded = x + exponent_rounder<R>;
  const R n = rounded - exponent_rounder<R>;
  const ReducedExponent<R> reduced{(x - n) * ln2, n, to_bits(rounded)};
  return reduced.scale(small_expm1(reduced.head) + 1);
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> exp2(Complex<R> z) {
  const R angle = z.im * ln2;
  return {multiply(exp2(z.re), on_circle(angle)), is_reducible(angle) & (z.re < exponent_bias<R>)};
}

/// A step of Halley's method toward the cube root of x, which triples the correct digits.
template <RealLane R>
ARGAND_INLINE R nearer_cube_root(R root, R x) {
  const R shortfall = residual(x, root * root, root);
  return mul_add(root, shortfall / mul_add(x, 3, -(shortfall + shortfall)), root);
}

template <RealLane R>
ARGAND_INLINE R cbrt(R x) {
  const R size = abs(x);
  const Binade<R> split = any_binade(size);
  const R third = round_even(split.exponent * (1.0 / 3));
  const R spare = mul_add(third, -3, split.exponent);  // -1, 0 or 1.
  const R reduced = (split.excess + 1) * two_to(spare);
  // Good to 3 digits: a Taylor series, times a parabola through the roots of 2^spare.
  R root = polynomial(split.excess, 1, 1.0 / 3, -1.0 / 9, 5.0 / 81) *
           polynomial(spare, 1, 0.23311, 0.02681);
  root = nearer_cube_root(root, reduced);
  if constexpr (!is_single<R>) root = nearer_cube_root(root, reduced);
  return select((size > 0) & (size < infinity<R>()), flip_sign(root * two_to(third), x), x);
}

namespace careful {

ARGAND_OUTLINE Number pow(Number z, Number w) {
  if (is_zero(w)) return {1, 0};
  if (w.im == 0 && w.re == 1) return z;
  if (w.im == 0 && w.re == 2) return square(z);
  Number logarithm = log(z);
  const double major = fmax(fabs(z.re), fabs(z.im));
  if (fabs(logarithm.re) < 0.5) {
    const double minor = major == fabs(z.re) ? z.im : z.re;
    logarithm.re = log1p(fma(minor, minor, fma(major, major, -1))) / 2;
  }
  if (w.im != 0) return exp(multiply(w, logarithm));
  // A zero part stays zero, even for an infinite exponent.
  return exp({logarithm.re == 0 && !is_nan(w.re) ? 0 : logarithm.re * w.re,
              logarithm.im * (logarithm.im == 0 && !is_nan(w.re) ? copysign(1, w.re) : w.re)});
}

ARGAND_INLINE Number pow(Number z, double y) { return pow(z, {y, 0}); }
ARGAND_INLINE Number pow(double x, Number w) { return pow({x, 0}, w); }
ARGAND_INLINE Number exp2(Number z) { return exp(scale(z, ln2)); }

}  // namespace careful
}  // namespace argand::math
