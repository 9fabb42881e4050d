#pragma once

#include "math/arithmetic.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/phase.hpp"
#include "math/polynomials.hpp"

// exp and expm1.

namespace argand::math {

/// ln(2) in two pieces, the first so short that its product with an exponent is exact.
template <class R>
inline constexpr double ln2_head = is_single<R> ? 0x1.62e4p-1 : 0x1.62e42feep-1;
template <class R>
inline constexpr double ln2_tail = is_single<R> ? 1.4286068203094173e-6 : 1.9082149292705877e-10;

/// Up to here, e^x, e^-x and their halves are normal numbers.
template <class R>
inline constexpr double exp_limit = is_single<R> ? 86 : 707;

/// x as n ln(2) + head + tail, where the head is exact and their sum is at most ln(2) / 2.
template <class R>
struct ReducedExponent {
  R head, n;
  /// Ends in the bits of n plus twice the bias, which is positive even where 2^n underflows.
  typename R::Bits biased;

  ARGAND_INLINE R rest() const { return mul_add(n, -ln2_tail<R>, head); }

  /// 2^(n + offset), which must be a normal number.
  ARGAND_INLINE R power(int offset = 0) const {
    return R::from_bits((biased << fraction_bits<R>)-field(exponent_bias<R> - offset));
  }

  /// 2^(offset - n), likewise.
  ARGAND_INLINE R inverse_power(int offset = 0) const {
    return R::from_bits(field(3 * exponent_bias<R> + offset) - (biased << fraction_bits<R>));
  }

  /// x 2^n in two steps, so that it overflows and underflows only as it should.
  ARGAND_INLINE R scale(R x) const {
    const auto half = biased >> 1;
    return x * R::from_bits(half << fraction_bits<R>) *
           R::from_bits((biased - half) << fraction_bits<R>);
  }

 private:
  ARGAND_INLINE static typename R::Bits field(int exponent) {
    return static_cast<unsigned long long>(exponent) << fraction_bits<R>;
  }
};

/// Adding this rounds a value to an n, and gives the bits of `ReducedExponent::biased`.
template <class R>
inline constexpr double exponent_rounder = rounder<R> + 2 * exponent_bias<R>;

template <RealLane R>
ARGAND_INLINE ReducedExponent<R> reduce_exponent(R x) {
  const R rounded = mul_add(x, log2_e, exponent_rounder<R>);
  const R n = rounded - exponent_rounder<R>;
  return {mul_add(n, -ln2_head<R>, x), n, to_bits(rounded)};
}

/// Brings x within the reach of `reduce_exponent`, changing neither e^x nor a NaN.
template <RealLane R>
ARGAND_INLINE R clamp_exponent(R x) {
  return lesser(R(by_precision<R>(90, 711)), greater_of(R(by_precision<R>(-170, -1400)), x));
}

/// e^x - 1, for |x| <= ln(2) / 2.
template <RealLane R>
ARGAND_INLINE R small_expm1(R x) {
  return mul_add(x * x, exp_tail(x), x);
}

/// e^x, for |x| up to `exp_limit`.
template <RealLane R>
ARGAND_INLINE R bounded_exp(R x) {
  const ReducedExponent<R> reduced = reduce_exponent(x);
  return (small_expm1(reduced.rest()) + 1) * reduced.power();
}

/// e^x - 1, for |x| up to `exp_limit`.
template <RealLane R>
ARGAND_INLINE R bounded_expm1(R x) {
  const ReducedExponent<R> reduced = reduce_exponent(x);
  const R power = reduced.power();
  return mul_add(small_expm1(reduced.rest()), power, power - 1);
}

template <class R>
struct Exponentials {
  R exp, expm1;
};

/// Both from one reduction, for x up to `exp_limit`.
template <RealLane R>
ARGAND_INLINE Exponentials<R> exponentials(R x) {
  const ReducedExponent<R> reduced = reduce_exponent(clamp_exponent(x));
  const R small = small_expm1(reduced.rest());
  const R power = reduced.scale(1);
  return {reduced.scale(small + 1), mul_add(small, power, power - 1)};
}

template <RealLane R>
ARGAND_INLINE R exp(R x) {
  const ReducedExponent<R> reduced = reduce_exponent(clamp_exponent(x));
  return reduced.scale(small_expm1(reduced.rest()) + 1);
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> expm1(R x) {
  return {copysign(bounded_expm1(greater_of(R(-exp_limit<R>), x)), x), !(x > exp_limit<R>)};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> exp(Complex<R> z) {
  // An imaginary exponent is common, and e^0 is exactly 1.
  if (all(z.re == 0)) return {on_circle(z.im), is_reducible(z.im)};
  const auto tame = (abs(z.re) < exp_limit<R>)&is_reducible(z.im);
  if (all(tame)) [[likely]]
    return {multiply(bounded_exp(z.re), on_circle(z.im)), tame};
  return {multiply(exp(z.re), on_circle(z.im)), (z.re < exp_limit<R>)&is_reducible(z.im)};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> expm1(Complex<R> z) {
  const Exponentials<R> e = exponentials(z.re);
  const Circular<R> turn = circular(z.im);
  const R versine = select(turn.cos > near_axis, turn.cos_gap, 1 - turn.cos);
  const auto far_left = z.re < -1;
  const R re =
      mul_add(select(far_left, e.exp, e.expm1), turn.cos, -select(far_left, R(1), versine));
  return {{re, e.exp * turn.sin}, is_reducible(z.im) & (z.re < exp_limit<R>)};
}

namespace careful {

/// factor * e^x, though e^x alone may overflow. A zero factor gives zero.
ARGAND_OUTLINE double times_exp(double factor, double x) {
  if (factor == 0) return factor;
  for (int step = 0; step < 2 && x > 709; ++step) {
    factor *= exp(709);
    x -= 709;
  }
  return factor * exp(x);
}

ARGAND_OUTLINE Number exp(Number z) {
  if (is_infinite(z.re) && !is_finite(z.im)) {
    return z.re < 0 ? Number{0, copysign(0, z.im)} : Number{z.re, not_a_number()};
  }
  const Number unit = cis(z.im);
  if (z.re < 709) return scale(unit, exp(z.re));
  return {times_exp(unit.re, z.re), times_exp(unit.im, z.re)};
}

ARGAND_OUTLINE Number expm1(Number z) {
  const Number power = exp(z);
  if (!(fabs(z.re) < 1)) return {power.re - 1, power.im};
  const double half_sin = sin(z.im / 2);
  const double cosine = cos(z.im);
  const double versine = cosine > 0.5 ? 2 * half_sin * half_sin : 1 - cosine;
  return {expm1(z.re) * cosine - versine, power.im};
}

}  // namespace careful
}  // namespace argand::math
