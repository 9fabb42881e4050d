#pragma once

#include "math/comparison.hpp"
#include "math/lane.hpp"
#include "math/libm.hpp"
#include "math/modulus.hpp"

// The four operations on real, complex and mixed operands. A real operand has no imaginary part,
// not even a zero one, which could turn an infinity into a NaN or lose a zero's sign.

namespace argand::math {

// clang-format off
template <class T> ARGAND_INLINE T positive(T x) { return x; }
template <RealLane R> ARGAND_INLINE R negative(R x) { return -x; }
template <RealLane R> ARGAND_INLINE R conj(R x) { return x; }
template <RealLane R> ARGAND_INLINE R add(R a, R b) { return a + b; }
template <RealLane R> ARGAND_INLINE R subtract(R a, R b) { return a - b; }
template <RealLane R> ARGAND_INLINE R multiply(R a, R b) { return a * b; }
template <RealLane R> ARGAND_INLINE R multiply_conj(R a, R b) { return a * b; }
template <RealLane R> ARGAND_INLINE R divide(R a, R b) { return a / b; }
template <RealLane R> ARGAND_INLINE R square(R x) { return x * x; }
template <RealLane R> ARGAND_INLINE R reciprocal(R x) { return 1 / x; }

template <RealLane R> ARGAND_INLINE R real(Complex<R> z) { return z.re; }
template <RealLane R> ARGAND_INLINE R imag(Complex<R> z) { return z.im; }
template <RealLane R> ARGAND_INLINE Complex<R> complex(R re, R im) { return {re, im}; }
template <RealLane R> ARGAND_INLINE Complex<R> negative(Complex<R> z) { return {-z.re, -z.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> conj(Complex<R> z) { return {z.re, -z.im}; }

template <RealLane R> ARGAND_INLINE Complex<R> add(Complex<R> a, Complex<R> b) { return {a.re + b.re, a.im + b.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> add(Complex<R> a, R b) { return {a.re + b, a.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> add(R a, Complex<R> b) { return {a + b.re, b.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> subtract(Complex<R> a, Complex<R> b) { return {a.re - b.re, a.im - b.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> subtract(Complex<R> a, R b) { return {a.re - b, a.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> subtract(R a, Complex<R> b) { return {a - b.re, -b.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> multiply(Complex<R> a, R b) { return {a.re * b, a.im * b}; }
template <RealLane R> ARGAND_INLINE Complex<R> multiply(R a, Complex<R> b) { return {a * b.re, a * b.im}; }
template <RealLane R> ARGAND_INLINE Complex<R> multiply_conj(Complex<R> a, R b) { return multiply(a, b); }
template <RealLane R> ARGAND_INLINE Complex<R> multiply_conj(R a, Complex<R> b) { return multiply(a, conj(b)); }
template <RealLane R> ARGAND_INLINE Complex<R> divide(Complex<R> a, R b) { return {a.re / b, a.im / b}; }
// clang-format on

template <class A, RealLane R, class B>
ARGAND_INLINE auto add_scaled(A a, R k, B b) {
  return add(a, multiply(k, b));
}

template <class A, RealLane R, class B>
ARGAND_INLINE auto subtract_scaled(A a, R k, B b) {
  return subtract(a, multiply(k, b));
}

template <class A, RealLane R, class B>
ARGAND_INLINE auto lerp(A a, R k, B b) {
  return add_scaled(a, k, subtract_scaled(multiply(R(0.5), b), R(0.5), a));
}

/// a * b, with no regard for range. The imaginary part is not fused, so that a * b equals b * a and
/// z * conj(z) is real.
template <RealLane R>
ARGAND_INLINE Complex<R> product(Complex<R> a, Complex<R> b) {
  return {mul_add(a.re, b.re, -(a.im * b.im)), a.re * b.im + a.im * b.re};
}

/// The same value as `product(a, conj(b))`.
template <RealLane R>
ARGAND_INLINE Complex<R> product_conj(Complex<R> a, Complex<R> b) {
  return {mul_add(a.re, b.re, a.im * b.im), a.im * b.re - a.re * b.im};
}

/// Guards `value`, the plain product of a and b, against overflow and lost infinities.
template <RealLane R>
ARGAND_INLINE GuardedComplex<R> checked_product(Complex<R> value, Complex<R> a, Complex<R> b) {
  const auto finite = isfinite(value);
  if (all(finite)) [[likely]]
    return {value, finite};
  // Missing data is often marked by NaN, which needs no care.
  return {value, finite | (isnan(value.re) & isnan(value.im) & !(isinf(a) | isinf(b)))};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> multiply(Complex<R> a, Complex<R> b) {
  return checked_product(product(a, b), a, b);
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> multiply_conj(Complex<R> a, Complex<R> b) {
  return checked_product(product_conj(a, b), a, b);
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> square(Complex<R> z) {
  return multiply(z, z);
}

/// a / b for operands of any size, unless one is infinite.
template <RealLane R>
ARGAND_OUTLINE GuardedComplex<R> rescaled_quotient(Complex<R> a, Complex<R> b) {
  const Moderated<R> top = moderate(a);
  const Moderated<R> bottom = moderate(b);
  const R half_step = two_to((top.exponent - bottom.exponent) * 0.5);
  const Complex<R> scaled = divide(product_conj(top.z, bottom.z), bottom.norm);
  return {select(is_zero(b), divide(a, b.re), multiply(multiply(scaled, half_step), half_step)),
          !(isinf(a) | isinf(b))};
}

/// a / b, from `top` = a * conj(b).
template <RealLane R>
ARGAND_INLINE GuardedComplex<R> quotient(Complex<R> top, Complex<R> a, Complex<R> b) {
  const R bottom = norm(b);
  const R size = select(is_zero(a), bottom, abs(top.re) + abs(top.im));
  const auto usual = (lesser(size, bottom) >= least_moderate<R>)&(size + bottom < infinity<R>());
  if (all(usual)) [[likely]]
    return {divide(top, bottom), usual};
  const GuardedComplex<R> rescaled = rescaled_quotient(a, b);
  return {select(usual, divide(top, bottom), rescaled.value), rescaled.usual};
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> divide(Complex<R> a, Complex<R> b) {
  return quotient(product_conj(a, b), a, b);
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> divide(R a, Complex<R> b) {
  return quotient(multiply_conj(a, b), {a, 0}, b);
}

template <RealLane R>
ARGAND_INLINE GuardedComplex<R> reciprocal(Complex<R> z) {
  return divide(R(1), z);
}

namespace careful {

ARGAND_INLINE Number conj(Number z) { return {z.re, -z.im}; }
ARGAND_INLINE Number scale(Number z, double factor) { return {z.re * factor, z.im * factor}; }
ARGAND_INLINE Number scalbn(Number z, int n) { return {scalbn(z.re, n), scalbn(z.im, n)}; }

ARGAND_INLINE Number product(Number a, Number b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// The binary exponent of the larger part of a finite z.
ARGAND_INLINE int exponent_of(Number z) {
  return is_zero(z) ? 0 : ilogb(fmax(fabs(z.re), fabs(z.im)));
}

/// What counts of z beside an infinite factor.
ARGAND_INLINE Number beside_infinity(Number z) {
  if (is_infinite(z)) return direction(z);
  return {is_nan(z.re) ? 0 : z.re, is_nan(z.im) ? 0 : z.im};
}

ARGAND_OUTLINE Number multiply(Number a, Number b) {
  const Number plain = product(a, b);
  if (is_finite(plain)) return plain;
  if (is_finite(a) && is_finite(b)) {
    const Number rescaled = scalbn(product(scale(a, 0x1p-520), scale(b, 0x1p-520)), 1040);
    return {is_finite(plain.re) ? plain.re : rescaled.re,
            is_finite(plain.im) ? plain.im : rescaled.im};
  }
  const bool lost_infinity =
      is_nan(plain.re) && is_nan(plain.im) && (is_infinite(a) || is_infinite(b));
  return lost_infinity ? scale(product(beside_infinity(a), beside_infinity(b)), infinity()) : plain;
}

ARGAND_INLINE Number multiply_conj(Number a, Number b) { return multiply(a, conj(b)); }
ARGAND_INLINE Number square(Number z) { return multiply(z, z); }

ARGAND_OUTLINE Number divide(Number a, Number b) {
  if (is_zero(b)) return scale(a, copysign(infinity(), b.re));
  if (is_finite(a) && is_finite(b)) {
    const int a_exponent = exponent_of(a);
    const int b_exponent = exponent_of(b);
    const Number unit = scalbn(b, -b_exponent);
    const Number top = product(scalbn(a, -a_exponent), conj(unit));
    const double bottom = unit.re * unit.re + unit.im * unit.im;
    return scalbn({top.re / bottom, top.im / bottom}, a_exponent - b_exponent);
  }
  if (is_infinite(a) && is_finite(b)) return scale(product(direction(a), conj(b)), infinity());
  if (is_finite(a) && is_infinite(b)) {
    const Number toward = product(a, conj(direction(b)));
    return {copysign(0, toward.re), copysign(0, toward.im)};
  }
  return {not_a_number(), not_a_number()};
}

ARGAND_INLINE Number divide(double a, Number b) {
  // The signs are those of a * conj(b), whatever the zero that stands in for an imaginary part.
  const Number result = divide({a, 0}, b);
  const double sign = copysign(1, a);
  return {copysign(result.re, sign * b.re), copysign(result.im, -sign * b.im)};
}

ARGAND_INLINE Number reciprocal(Number z) { return divide(1, z); }

}  // namespace careful
}  // namespace argand::math
