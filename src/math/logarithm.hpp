#pragma once

#include "math/arithmetic.hpp"
#include "math/exponential.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/modulus.hpp"
#include "math/phase.hpp"
#include "math/polynomials.hpp"

// Logarithms.

namespace argand::math {

/// The number 2^exponent (1 + excess), where 1 + excess is between sqrt(1/2) and sqrt(2).
template <class R>
struct Binade {
  R exponent, excess;
  R inverse_power;  ///< 2^-exponent, if that is a normal number.
};

/// For a positive normal x.
template <RealLane R>
ARGAND_INLINE Binade<R> binade(R x) {
  const auto one = to_bits(R(1));
  const auto biased = (to_bits(x) + (one - to_bits(R(0.70710678118654752)))) >> fraction_bits<R>;
  const auto shift = one - (biased << fraction_bits<R>);
  return {R::from_bits(biased | to_bits(R(rounder<R>))) - (rounder<R> + exponent_bias<R>),
          R::from_bits(to_bits(x) + shift) - 1, R::from_bits(one + shift)};
}

/// Likewise, for a subnormal x too. It gives no `inverse_power`.
template <RealLane R>
ARGAND_INLINE Binade<R> any_binade(R x) {
  const R lift = select(x < least_normal<R>, R(fraction_bits<R>), R(0));
  Binade<R> split = binade(x * two_to(lift));
  split.exponent = split.exponent - lift;
  return split;
}

/// The binade of a number known both as `whole` and as 1 + `above_one`, from the more accurate.
template <RealLane R>
ARGAND_INLINE Binade<R> binade(R whole, R above_one) {
  Binade<R> split = binade(whole);
  const R unit = split.inverse_power;
  split.excess = select((whole > 0.5) & (whole < rounder<R>), mul_add(above_one, unit, unit - 1),
                        split.excess);
  return split;
}

/// log(1 + x), for the excess of a binade.
template <RealLane R>
ARGAND_INLINE R small_log1p(R x) {
  const R s = x / (x + 2);
  const R square = s * s;
  return mul_add(s, mul_add(square, log_tail(square), -x), x);
}

enum class Base : unsigned char { e, two, ten };

template <Base base>
inline constexpr double log_of_e = base == Base::e ? 1 : (base == Base::two ? log2_e : log10_e);

template <Base base = Base::e, RealLane R>
ARGAND_INLINE R logarithm(Binade<R> x) {
  const R small = small_log1p(x.excess);
  if constexpr (base == Base::e) {
    return mul_add(x.exponent, ln2_head<R>, mul_add(x.exponent, ln2_tail<R>, small));
  } else if constexpr (base == Base::two) {
    return mul_add(small, log2_e, x.exponent);
  } else {
    constexpr double log10_2_head = 0x1.344p-2;
    constexpr double log10_2_tail = 4.6050389811952137e-6;
    return mul_add(x.exponent, log10_2_head, mul_add(small, log10_e, x.exponent * log10_2_tail));
  }
}

/// `value` where x is positive and finite, and log(x) elsewhere.
template <RealLane R>
ARGAND_INLINE R with_log_edges(R x, R value) {
  const auto usual = (x > 0) & (x < infinity<R>());
  if (all(usual)) [[likely]]
    return value;
  return select(usual, value, select(x == 0, -infinity<R>(), select(x < 0, not_a_number<R>(), x)));
}

template <Base base, RealLane R>
ARGAND_INLINE R logarithm(R x) {
  if (all((x >= least_normal<R>)&(x < infinity<R>()))) [[likely]]
    return logarithm<base>(binade(x));
  return with_log_edges(x, logarithm<base>(any_binade(x)));
}

/// The binade of a moderate |z|^2. Near the unit circle its excess cancels, so the larger square is
/// taken exactly.
template <RealLane R>
ARGAND_INLINE Binade<R> binade_of_norm(Complex<R> z) {
  Binade<R> split = binade(norm(z));
  const R minor = lesser(abs(z.re), abs(z.im));
  const R major = greater_of(abs(z.im), abs(z.re));
  const auto [head, tail] = exact_product(major, major);
  const R unit = split.inverse_power;
  split.excess = mul_add(tail, unit, residual(mul_add(head, unit, -1), -(minor * unit), minor));
  return split;
}

template <Base base, RealLane R>
ARGAND_INLINE GuardedComplex<R> logarithm(Complex<R> z) {
  const auto usual = is_moderate(norm(z));
  if (all(usual)) [[likely]] {
    return {{logarithm<base>(binade_of_norm(z)) * 0.5, phase(z.im, z.re) * log_of_e<base>}, usual};
  }
  const Moderated<R> scaled = moderate(z);
  Binade<R> split = binade_of_norm(scaled.z);
  split.exponent = mul_add(scaled.exponent, 2, split.exponent);
  const R re = select(scaled.norm == 0, -infinity<R>(), logarithm<base>(split) * 0.5);
  return {{re, phase(z.im, z.re) * log_of_e<base>}, scaled.norm < infinity<R>()};
}

// clang-format off
template <class T> ARGAND_INLINE auto log(T x) { return logarithm<Base::e>(x); }
template <class T> ARGAND_INLINE auto log2(T x) { return logarithm<Base::two>(x); }
template <class T> ARGAND_INLINE auto log10(T x) { return logarithm<Base::ten>(x); }
// clang-format on

/// log(1 + x), for x from 0 to `greatest_moderate`.
template <RealLane R>
ARGAND_INLINE R bounded_log1p(R x) {
  Binade<R> split = binade(x + 1);
  split.excess = mul_add(x, split.inverse_power, split.inverse_power - 1);
  return logarithm(split);
}

template <RealLane R>
ARGAND_INLINE R log1p(R x) {
  const R whole = x + 1;
  return with_log_edges(whole, copysign(logarithm(binade(whole, x)), x));
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> log1p(Complex<R> z) {
  const Complex<R> shifted{z.re + 1, z.im};
  const R whole = norm(shifted);
  const R above_one = mul_add(z.im, z.im, mul_add(z.re, z.re, z.re + z.re));
  return {{logarithm(binade(whole, above_one)) * 0.5, phase(shifted.im, shifted.re)},
          is_moderate(whole)};
}

template <RealLane R>
ARGAND_INLINE R logaddexp(R a, R b) {
  // Equal infinities have no difference.
  const R gap = select(a == b, R(0), -abs(a - b));
  return greater_of(a, b) + bounded_log1p(exp(gap));
}

namespace careful {

/// Its real part is accurate against 1, not against itself.
ARGAND_OUTLINE Number log(Number z) {
  const double size = fabs(z.re) + fabs(z.im);
  const int shift = size > 0x1p1000 ? -2 : (size < 0x1p-1000 ? 100 : 0);
  const Number scaled = scalbn(z, shift);
  return {log(hypot(scaled.re, scaled.im)) - shift * ln2, angle(z)};
}

ARGAND_INLINE Number log2(Number z) { return scale(log(z), log2_e); }
ARGAND_INLINE Number log10(Number z) { return scale(log(z), log10_e); }

/// For a z that is far from 0.
ARGAND_INLINE Number log1p(Number z) { return log({z.re + 1, z.im}); }

}  // namespace careful
}  // namespace argand::math
