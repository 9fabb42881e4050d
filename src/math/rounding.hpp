#pragma once

#include "math/comparison.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/modulus.hpp"

// Rounding to integers, division with a remainder, and neighbouring values.

namespace argand::math {

// clang-format off
template <RealLane R> ARGAND_INLINE R floor(R x) { return copysign(round_down(x), x); }
template <RealLane R> ARGAND_INLINE R ceil(R x) { return copysign(round_up(x), x); }
template <RealLane R> ARGAND_INLINE R trunc(R x) { return flip_sign(round_down(abs(x)), x); }
template <RealLane R> ARGAND_INLINE R round(R x) { return copysign(round_even(x), x); }
// clang-format on

template <RealLane R>
ARGAND_INLINE Complex<R> round(Complex<R> z) {
  return {round(z.re), round(z.im)};
}

/// The floor of the exact quotient, so that 1 // 0.1 is 9.
template <RealLane R>
ARGAND_INLINE GuardedReal<R> floor_divide(R a, R b) {
  const R guess = floor(a / b);
  const auto too_high = flip_sign(residual(a, guess, b), b) < 0;
  return {select(too_high, guess - 1, guess),
          (abs(guess) < by_precision<R>(0x1p23, 0x1p52)) & is_moderate(abs(b))};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> remainder(R a, R b) {
  const auto [whole, usual] = floor_divide(a, b);
  return {copysign(residual(a, whole, b), b), usual};
}

template <RealLane R>
ARGAND_INLINE GuardedReal<R> fmod(R a, R b) {
  const auto [rest, usual] = remainder(abs(a), abs(b));
  return {flip_sign(rest, a), usual};
}

template <RealLane R>
ARGAND_INLINE R nextafter(R x, R toward) {
  const R outward = R::from_bits(to_bits(x) + 1);
  const R inward = R::from_bits(to_bits(x) - 1);
  const R next = select(x == 0, flip_sign(R::from_bits(1), toward),
                        select((x < toward) ^ (x < 0), outward, inward));
  return select(isnan(x) | isnan(toward), x + toward, select(x == toward, toward, next));
}

namespace careful {

ARGAND_OUTLINE double remainder(double a, double b) {
  const double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : copysign(rest, b);
}

ARGAND_OUTLINE double floor_divide(double a, double b) {
  const double guess = floor(a / b);
  if (!is_finite(guess) || !is_finite(b)) return guess;
  return fma(-guess, b, a) * copysign(1, b) < 0 ? guess - 1 : guess;
}

}  // namespace careful
}  // namespace argand::math
