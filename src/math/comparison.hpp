#pragma once

#include "math/lane.hpp"

// Comparisons, classification and selection. All are exact.

namespace argand::math {

// clang-format off
template <class T> ARGAND_INLINE auto equal(T a, T b) { return a == b; }
template <class T> ARGAND_INLINE auto not_equal(T a, T b) { return a != b; }
template <class T> ARGAND_INLINE auto less(T a, T b) { return a < b; }
template <class T> ARGAND_INLINE auto less_equal(T a, T b) { return a <= b; }
template <class T> ARGAND_INLINE auto greater(T a, T b) { return a > b; }
template <class T> ARGAND_INLINE auto greater_equal(T a, T b) { return a >= b; }

template <RealLane R> ARGAND_INLINE auto isnan(R x) { return x != x; }
template <RealLane R> ARGAND_INLINE auto isinf(R x) { return abs(x) == infinity<R>(); }
template <RealLane R> ARGAND_INLINE auto isfinite(R x) { return abs(x) < infinity<R>(); }
template <RealLane R> ARGAND_INLINE auto signbit(R x) { return sign_set(x); }

template <RealLane R> ARGAND_INLINE auto isnan(Complex<R> z) { return isnan(z.re) | isnan(z.im); }
template <RealLane R> ARGAND_INLINE auto isinf(Complex<R> z) { return isinf(z.re) | isinf(z.im); }
// clang-format on

template <RealLane R>
ARGAND_INLINE auto isfinite(Complex<R> z) {
  // Less itself, only an infinity or a NaN leaves a trace.
  return z.re - z.re == z.im - z.im;  // NOLINT(misc-redundant-expression)
}

template <RealLane R>
ARGAND_INLINE auto equal(Complex<R> a, Complex<R> b) {
  return (a.re == b.re) & (a.im == b.im);
}

template <RealLane R>
ARGAND_INLINE auto not_equal(Complex<R> a, Complex<R> b) {
  return (a.re != b.re) | (a.im != b.im);
}

template <RealLane R>
ARGAND_INLINE R maximum(R a, R b) {
  return select(isnan(a), a, greater_of(a, b));
}

template <RealLane R>
ARGAND_INLINE R minimum(R a, R b) {
  return select(isnan(a), a, lesser(a, b));
}

template <RealLane R>
ARGAND_INLINE R fmax(R a, R b) {
  return select(isnan(a), b, greater_of(b, a));
}

template <RealLane R>
ARGAND_INLINE R fmin(R a, R b) {
  return select(isnan(a), b, lesser(b, a));
}

template <RealLane R>
ARGAND_INLINE R clip(R x, R low, R high) {
  return minimum(maximum(x, low), high);
}

template <RealLane R>
ARGAND_INLINE R nan_to_num(R x, R replacement, R limit) {
  return select(isnan(x), replacement, greater_of(lesser(x, limit), -limit));
}

template <RealLane R>
ARGAND_INLINE R heaviside(R x, R at_zero) {
  return select(x == 0, at_zero, select(x > 0, R(1), greater_of(R(0), x)));
}

template <RealLane R>
ARGAND_INLINE R where(MaskOf<R> condition, R a, R b) {
  return select(condition, a, b);
}

template <RealLane R>
ARGAND_INLINE Complex<R> where(MaskOf<R> condition, Complex<R> a, Complex<R> b) {
  return select(condition, a, b);
}

}  // namespace argand::math
