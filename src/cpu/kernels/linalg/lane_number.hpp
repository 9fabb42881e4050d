#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "cpu/kernels/linalg/lane_matrix.hpp"

// Arithmetic that lets one algorithm serve real and complex lanes.

namespace argand::cpu::ARGAND_TARGET {

template <class T, bool IsComplex>
struct LaneNumbers {
  using R = Real<T>;
  using Mask = typename R::Mask;
  using N = std::conditional_t<IsComplex, math::Complex<R>, R>;
  using Matrix = LaneMatrix<N>;
  template <class Value>
  using Row = LaneMatrix<Value, lane_matrix_limit>;

  static constexpr int parts = IsComplex ? 2 : 1;
  static constexpr int lanes = R::size;
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();

  ARGAND_INLINE static Mask no_lane() { return R(0) != 0; }

  ARGAND_INLINE static N number(R re, [[maybe_unused]] R im = 0) {
    if constexpr (IsComplex) {
      return {re, im};
    } else {
      return re;
    }
  }
  ARGAND_INLINE static R re(const N& z) { return reinterpret_cast<const R*>(&z)[0]; }
  ARGAND_INLINE static R im(const N& z) {
    return IsComplex ? reinterpret_cast<const R*>(&z)[parts - 1] : R(0);
  }

  ARGAND_INLINE static N conjugate(N z) { return number(re(z), -im(z)); }
  ARGAND_INLINE static N negated(N z) { return number(-re(z), -im(z)); }
  ARGAND_INLINE static N plus(N a, N b) { return number(re(a) + re(b), im(a) + im(b)); }
  ARGAND_INLINE static N scaled(N z, R factor) { return number(re(z) * factor, im(z) * factor); }
  /// z, or NaN where `poison` is.
  ARGAND_INLINE static N poisoned(N z, R poison) { return number(re(z) + poison, im(z) + poison); }

  ARGAND_INLINE static N times(N a, N b) {
    if constexpr (!IsComplex) return number(re(a) * re(b));
    return number(mul_add(re(a), re(b), -(im(a) * im(b))), mul_add(re(a), im(b), im(a) * re(b)));
  }
  /// sum + a b
  ARGAND_INLINE static N add_product(N sum, N a, N b) {
    if constexpr (!IsComplex) return number(mul_add(re(a), re(b), re(sum)));
    return number(mul_add(-im(a), im(b), mul_add(re(a), re(b), re(sum))),
                  mul_add(im(a), re(b), mul_add(re(a), im(b), im(sum))));
  }

  /// |re| + |im|, which is cheap and within a factor of 1.5 of the modulus.
  ARGAND_INLINE static R magnitude(N z) {
    return IsComplex ? math::abs(re(z)) + math::abs(im(z)) : math::abs(re(z));
  }
  ARGAND_INLINE static R larger_part(N z) {
    return IsComplex ? greater_of(math::abs(re(z)), math::abs(im(z))) : math::abs(re(z));
  }
  /// sum + |z|^2
  ARGAND_INLINE static R add_square(R sum, N z) {
    return mul_add(re(z), re(z), IsComplex ? mul_add(im(z), im(z), sum) : sum);
  }

  /// `poison` is 0 until it meets a value that is not finite, and then NaN.
  ARGAND_INLINE static R with_poison_of(R poison, N z) {
    const auto bits = to_bits(poison) | to_bits(re(z) * 0);
    return R::from_bits(IsComplex ? bits | to_bits(im(z) * 0) : bits);
  }
  ARGAND_INLINE static R poison_of(const N* x, std::int64_t count) {
    R poison = 0;
    for (std::int64_t i = 0; i < count; ++i) poison = with_poison_of(poison, x[i]);
    return math::abs(poison);
  }
  /// Of the lower triangle, whose diagonal is taken as real.
  ARGAND_INLINE static R poison_of_lower(Matrix& a, std::int64_t n) {
    R poison = 0;
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t j = 0; j <= i; ++j) poison = with_poison_of(poison, a[i][j]);
    }
    return math::abs(poison);
  }

  /// The sum of x[k] y[k step], or of x[k] conj(y[k step]).
  template <bool Conjugate = false>
  ARGAND_INLINE static N dot(const N* x, const N* y, std::int64_t step, std::int64_t count) {
    R rr = 0, ii = 0, ri = 0, ir = 0;
    for (const N* const end = x + count; x < end; ++x, y += step) {
      rr = mul_add(re(*x), re(*y), rr);
      if constexpr (IsComplex) {
        ii = mul_add(im(*x), im(*y), ii);
        ri = mul_add(re(*x), im(*y), ri);
        ir = mul_add(im(*x), re(*y), ir);
      }
    }
    if constexpr (!IsComplex) return number(rr);
    return Conjugate ? number(rr + ii, ir - ri) : number(rr - ii, ir + ri);
  }

  /// y += factor x
  ARGAND_INLINE static void add_multiple(N* y, N factor, const N* x, std::int64_t count) {
    for (std::int64_t j = 0; j < count; ++j) y[j] = add_product(y[j], factor, x[j]);
  }

  /// The power of two at or below `size`, but one whose reciprocal is finite.
  ARGAND_INLINE static R binade(R size) {
    const R least = math::by_precision<R>(0x1p-125, 0x1p-1021);
    return R::from_bits(to_bits(greater_of(size, least)) & to_bits(math::infinity<R>()));
  }
  /// Divides by the power of two, which it returns, that brings the largest part near 1.
  ARGAND_INLINE static R normalise(N* x, std::int64_t count) {
    R largest = 0;
    for (std::int64_t i = 0; i < count; ++i) largest = greater_of(larger_part(x[i]), largest);
    const R scale = binade(largest), inverse = 1 / scale;
    for (std::int64_t i = 0; i < count; ++i) x[i] = scaled(x[i], inverse);
    return scale;
  }

  /// LAPACK's 1 - tau v v^H, whose adjoint takes a normalised vector to (beta, 0, ...).
  struct Reflection {
    /// From the vector's first element and the sum of the squares of the others.
    ARGAND_INLINE Reflection(N head, R others) {
      // Squares below this have lost digits, and are far below epsilon.
      constexpr double negligible = math::by_precision<R>(0x1p-110, 0x1p-900);
      const R rest = mul_add(im(head), im(head), others);
      const Mask is_done = rest < negligible;
      const R length = square_root(mul_add(re(head), re(head), rest));
      beta = select(is_done, re(head), -math::copysign(length, re(head)));
      const N gap = number(re(head) - beta, im(head));
      tau = select(is_done, number(0), scaled(gap, -1 / beta));
      to_v = select(is_done, number(0), scaled(conjugate(gap), 1 / add_square(0, gap)));
    }

    R beta;
    N tau;
    N to_v;  ///< v is 1, and then the other elements times this.
  };

  /// x -= tau v v^H x
  ARGAND_INLINE static void reflect(N* x, N tau, const N* v, std::int64_t count) {
    add_multiple(x, times(negated(tau), dot<true>(x, v, 1, count)), v, count);
  }

  /// Swaps `count` real vectors in the lanes of `mask`.
  ARGAND_INLINE static void swap_where(Mask mask, void* first, void* second, std::int64_t count) {
    if (!any(mask)) return;
    R* const x = static_cast<R*>(first);
    R* const y = static_cast<R*>(second);
    for (std::int64_t j = 0; j < count; ++j) {
      const R a = x[j], b = y[j];
      x[j] = select(mask, b, a);
      y[j] = select(mask, a, b);
    }
  }

  /// Divides by a number of any size, with no overflow on the way.
  class Divisor {
   public:
    ARGAND_INLINE explicit Divisor(N z) : value_(z), boost_(1) {
      if constexpr (IsComplex) {
        const R size = larger_part(z);
        boost_ = select(size < math::least_normal<R>, R(2 / epsilon), R(1));
        const R shrink = 1 / (size * boost_);
        const N unit = scaled(scaled(z, boost_), shrink);
        value_ = scaled(conjugate(unit), shrink / add_square(0, unit));
      }
    }
    ARGAND_INLINE N divide(N x) const {
      return IsComplex ? times(scaled(x, boost_), value_) : number(re(x) / re(value_));
    }

   private:
    N value_;  ///< A real divisor itself, or the reciprocal of a complex one times `boost_`.
    R boost_;
  };

  /// The first failure among `count` matrices, given those of the group that starts at `first`.
  ARGAND_INLINE static std::int64_t earliest(std::int64_t known, Mask failed, std::int64_t first) {
    if (!any(failed)) return known;
    const std::int64_t index = first + __builtin_ctzll(to_bitset(failed));
    return index < known ? index : known;
  }
};

}  // namespace argand::cpu::ARGAND_TARGET
