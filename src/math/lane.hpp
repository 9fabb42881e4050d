#pragma once

// The formulas in this folder are templates over a lane: some floats or doubles, computed side by
// side. They include no outside header, so that a GPU compiler can take them too.
//
// A back end's lane `R` converts from a number, and has these members and friends:
//
//   R::Scalar, R::has_fma    float or double; whether `mul_add` rounds only once
//   + - * /, comparisons     as IEEE 754 has them. A comparison gives an `R::Mask`
//   R::Mask                  & | ^ !, `any(m)`, `all(m)` and `select(m, a, b)`
//   R::Bits                  unsigned integers of the same width, with + - & | ^ << >>
//   to_bits(x), R::from_bits(bits), sign_set(x), select_by_sign(x, if_set, if_clear)
//   mul_add(a, b, c)         a * b + c
//   lesser(a, b)             a < b ? a : b, and so b if either is NaN. `greater_of` is its like
//   square_root(x), round_down(x), round_up(x), round_even(x)
//
// `any` and `all` only ever skip work: no element's result depends on the others in its lane.

#ifdef __CUDACC__
#define ARGAND_INLINE __device__ __forceinline__
#define ARGAND_OUTLINE static __device__ __noinline__
#else
#define ARGAND_INLINE [[gnu::always_inline]] inline
// Internal linkage keeps each instruction set's copy apart.
#define ARGAND_OUTLINE [[gnu::noinline, maybe_unused]] static
#endif

namespace argand::math {

template <class R>
concept RealLane = requires { typename R::Mask; };

template <class R>
using MaskOf = typename R::Mask;

template <class R>
struct Complex {
  R re, im;
};

/// What a fast path gives. Where `usual` is false, the back end replaces the value with that of the
/// op's function in `math::careful`, which takes one element in double precision.
template <class Value, class R>
struct Guarded {
  Value value;
  MaskOf<R> usual;
};

template <class R>
using GuardedReal = Guarded<R, R>;
template <class R>
using GuardedComplex = Guarded<Complex<R>, R>;

template <class R>
inline constexpr bool is_single = sizeof(typename R::Scalar) == 4;

/// The constant for the precision of `R`.
template <class R>
ARGAND_INLINE constexpr double by_precision(double for_float, double for_double) {
  return is_single<R> ? for_float : for_double;
}

template <class R>
inline constexpr int fraction_bits = is_single<R> ? 23 : 52;
template <class R>
inline constexpr int exponent_bias = is_single<R> ? 127 : 1023;
template <class R>
inline constexpr int sign_position = is_single<R> ? 31 : 63;
template <class R>
inline constexpr double least_normal = is_single<R> ? 0x1p-126 : 0x1p-1022;

/// Adding this rounds a value to an integer, which the sum then holds in its low bits.
template <class R>
inline constexpr double rounder = is_single<R> ? 0x1.8p23 : 0x1.8p52;

inline constexpr double pi = 3.14159265358979323846;
inline constexpr double pi_tail = 1.2246467991473532e-16;  ///< What `pi` is short of.
inline constexpr double ln2 = 0.69314718055994530942;
inline constexpr double log2_e = 1.44269504088896340736;
inline constexpr double log10_e = 0.43429448190325182765;

/// What a constant loses in the precision of `R`, given what it lost as a double.
template <class R>
ARGAND_INLINE constexpr double tail_of(double constant, double double_tail) {
  return (constant - static_cast<typename R::Scalar>(constant)) + double_tail;
}

template <RealLane R>
ARGAND_INLINE R infinity() {
  return R::from_bits((2ULL * exponent_bias<R> + 1) << fraction_bits<R>);
}

template <RealLane R>
ARGAND_INLINE R not_a_number() {
  return R::from_bits((4ULL * exponent_bias<R> + 3) << (fraction_bits<R> - 1));
}

template <RealLane R>
ARGAND_INLINE R abs(R x) {
  return R::from_bits(to_bits(x) & ((1ULL << sign_position<R>)-1));
}

/// x, negated where the top bit of `sign` is set.
template <RealLane R>
ARGAND_INLINE R flip_sign(R x, typename R::Bits sign) {
  return R::from_bits(to_bits(x) ^ (sign & (1ULL << sign_position<R>)));
}

template <RealLane R>
ARGAND_INLINE R flip_sign(R x, R sign) {
  return flip_sign(x, to_bits(sign));
}

template <RealLane R>
ARGAND_INLINE R copysign(R x, R sign) {
  return flip_sign(abs(x), sign);
}

/// 2^n, for an integer n that makes it a normal number.
template <RealLane R>
ARGAND_INLINE R two_to(R n) {
  return R::from_bits(to_bits(n + (rounder<R> + exponent_bias<R>)) << fraction_bits<R>);
}

template <RealLane R>
ARGAND_INLINE Complex<R> select(MaskOf<R> mask, Complex<R> a, Complex<R> b) {
  return {select(mask, a.re, b.re), select(mask, a.im, b.im)};
}

template <RealLane R>
ARGAND_INLINE MaskOf<R> is_zero(R x) {
  return x == 0;
}

template <RealLane R>
ARGAND_INLINE MaskOf<R> is_zero(Complex<R> z) {
  return R::from_bits(to_bits(z.re) | to_bits(z.im)) == 0;
}

/// c0 + c1 x + c2 x^2 + ...
template <RealLane R>
ARGAND_INLINE R polynomial(R /*x*/, double c0) {
  return c0;
}

template <RealLane R, class... Rest>
ARGAND_INLINE R polynomial(R x, double c0, double c1, Rest... rest) {
  if constexpr (sizeof...(Rest) < 3) {
    return mul_add(polynomial(x, c1, rest...), x, c0);
  } else {
    // Two terms at a step halve the chain of dependent instructions.
    return mul_add(polynomial(x, rest...), x * x, mul_add(x, c1, c0));
  }
}

/// A value held as an unevaluated sum, to about twice the precision.
template <class R>
struct Extended {
  R head, tail;
};

/// a + b exactly, if a is 0 or at least as large as b.
template <RealLane R>
ARGAND_INLINE Extended<R> exact_sum(R a, R b) {
  const R sum = a + b;
  return {sum, (a - sum) + b};
}

/// Two halves of x, short enough that their products are exact.
template <RealLane R>
ARGAND_INLINE Extended<R> halves(R x) {
  const R spread = x * by_precision<R>(0x1p12 + 1, 0x1p27 + 1);
  const R head = spread - (spread - x);
  return {head, x - head};
}

/// a * b exactly, if neither it nor an operand is near the ends of the range.
template <RealLane R>
ARGAND_INLINE Extended<R> exact_product(R a, R b) {
  const R product = a * b;
  if constexpr (R::has_fma) {
    return {product, mul_add(a, b, -product)};
  } else {
    const auto [a1, a2] = halves(a);
    const auto [b1, b2] = halves(b);
    return {product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2};
  }
}

/// c - a * b, with no rounding of the product, for when the two nearly cancel.
template <RealLane R>
ARGAND_INLINE R residual(R c, R a, R b) {
  if constexpr (R::has_fma) {
    return mul_add(-a, b, c);
  } else {
    const auto [head, tail] = exact_product(a, b);
    return (c - head) - tail;
  }
}

}  // namespace argand::math
