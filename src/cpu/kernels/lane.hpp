#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// GCC 12 warns of its own AVX-512 intrinsics, which leave an unused operand undefined.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop

#include "math/lane.hpp"

// The CPU's lane for the formulas in src/math: a few SIMD vectors, numbered by the pack `I`. Their
// instructions alternate, which hides the latency of a long formula. The vectors are `mutable`
// because GCC 12 keeps a const aggregate in memory, not in registers.

namespace argand::cpu::ARGAND_TARGET {

// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef __aarch64__
// On NEON, xsimd picks each instruction from a table, which takes GCC minutes to see through.
#define ARGAND_LANE_OPERATOR(Result, Operand, symbol)                                           \
  ARGAND_INLINE friend Result operator symbol(Operand a, Operand b) {                           \
    using Part = typename Result::Vector;                                                       \
    return Result(Part(typename Part::register_type(a.part[I].data symbol b.part[I].data))...); \
  }
#else
#define ARGAND_LANE_OPERATOR(Result, Operand, symbol)                 \
  ARGAND_INLINE friend Result operator symbol(Operand a, Operand b) { \
    return Result((a.part[I] symbol b.part[I])...);                   \
  }
#endif
// NOLINTEND(bugprone-macro-parentheses)

/// On NEON, xsimd's own cast goes through a table of all 81.
template <class To, class From>
ARGAND_INLINE xsimd::batch<To> same_bits(xsimd::batch<From> x) {
  return __builtin_bit_cast(typename xsimd::batch<To>::register_type, x.data);
}

template <class T, std::size_t... I>
struct LaneMask {
  using Vector = xsimd::batch_bool<T>;

  ARGAND_INLINE explicit LaneMask(std::same_as<Vector> auto... vectors) : part{vectors...} {}

  ARGAND_LANE_OPERATOR(LaneMask, LaneMask, &)
  ARGAND_LANE_OPERATOR(LaneMask, LaneMask, |)
  ARGAND_LANE_OPERATOR(LaneMask, LaneMask, ^)
  ARGAND_INLINE friend LaneMask operator!(LaneMask m) { return LaneMask(~m.part[I]...); }
  ARGAND_INLINE friend bool any(LaneMask m) { return xsimd::any((m.part[I] | ...)); }
  ARGAND_INLINE friend bool all(LaneMask m) { return xsimd::all((m.part[I] & ...)); }

  /// Bit i stands for element i.
  ARGAND_INLINE friend std::uint64_t to_bitset(LaneMask m) {
    return ((m.part[I].mask() << (I * Vector::size)) | ...);
  }

  mutable Vector part[sizeof...(I)];
};

template <class T, std::size_t... I>
struct LaneBits {
  using Vector = xsimd::batch<T>;

  ARGAND_INLINE LaneBits(std::uint64_t value) : part{(void(I), Vector(static_cast<T>(value)))...} {}
  ARGAND_INLINE explicit LaneBits(std::same_as<Vector> auto... vectors) : part{vectors...} {}

  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, +)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, -)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, &)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, |)
  ARGAND_LANE_OPERATOR(LaneBits, LaneBits, ^)
#ifdef __aarch64__
  ARGAND_INLINE friend LaneBits operator<<(LaneBits a, int n) {
    return LaneBits(Vector(a.part[I].data << n)...);
  }
  ARGAND_INLINE friend LaneBits operator>>(LaneBits a, int n) {
    return LaneBits(Vector(a.part[I].data >> n)...);
  }
#else
  ARGAND_INLINE friend LaneBits operator<<(LaneBits a, int n) {
    return LaneBits(a.part[I] << n...);
  }
  ARGAND_INLINE friend LaneBits operator>>(LaneBits a, int n) {
    return LaneBits(a.part[I] >> n...);
  }
#endif

  mutable Vector part[sizeof...(I)];
};

template <class T, std::size_t... I>
struct Lane {
  using Scalar = T;
  using Vector = xsimd::batch<T>;
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using Mask = LaneMask<T, I...>;
  using Bits = LaneBits<Word, I...>;

  static constexpr std::size_t size = sizeof...(I) * Vector::size;
#if defined(__FMA__) || defined(__aarch64__)
  static constexpr bool has_fma = true;
#else
  static constexpr bool has_fma = false;
#endif

  ARGAND_INLINE Lane(double value) : part{(void(I), Vector(static_cast<T>(value)))...} {}
  ARGAND_INLINE explicit Lane(std::same_as<Vector> auto... vectors) : part{vectors...} {}

  ARGAND_LANE_OPERATOR(Lane, Lane, +)
  ARGAND_LANE_OPERATOR(Lane, Lane, -)
  ARGAND_LANE_OPERATOR(Lane, Lane, *)
  ARGAND_LANE_OPERATOR(Mask, Lane, ==)
  ARGAND_LANE_OPERATOR(Mask, Lane, !=)
  ARGAND_LANE_OPERATOR(Mask, Lane, <)
  ARGAND_LANE_OPERATOR(Mask, Lane, <=)
  ARGAND_LANE_OPERATOR(Mask, Lane, >)
  ARGAND_LANE_OPERATOR(Mask, Lane, >=)

  // The compiler's own negation, unlike xsimd's, folds into a fused multiply-add.
  ARGAND_INLINE friend Lane operator-(Lane x) { return Lane(Vector(-x.part[I].data)...); }

  ARGAND_INLINE friend Lane mul_add(Lane a, Lane b, Lane c) {
    return Lane(xsimd::fma(a.part[I], b.part[I], c.part[I])...);
  }
#if defined(__AVX2__) && !defined(__AVX512F__) && !defined(__clang__)
  ARGAND_INLINE friend Lane select(Mask mask, Lane a, Lane b) {
    return Lane(blend(mask.part[I].data, a.part[I], b.part[I])...);
  }
  ARGAND_INLINE friend Lane select_by_sign(Lane sign, Lane a, Lane b) {
    return Lane(blend(sign.part[I].data, a.part[I], b.part[I])...);
  }
  /// GCC 12 puts a needless comparison before each of its own blends.
  ARGAND_INLINE static Vector blend(auto sign, Vector a, Vector b) {
    if constexpr (sizeof(T) == 4) {
      asm("vblendvps %3, %2, %1, %0" : "=x"(a.data) : "x"(b.data), "x"(a.data), "x"(sign));
    } else {
      asm("vblendvpd %3, %2, %1, %0" : "=x"(a.data) : "x"(b.data), "x"(a.data), "x"(sign));
    }
    return a;
  }
#else
  ARGAND_INLINE friend Lane select(Mask mask, Lane a, Lane b) {
#ifdef __aarch64__
    if constexpr (sizeof(T) == 4)
      return Lane(Vector(vbslq_f32(mask.part[I].data, a.part[I].data, b.part[I].data))...);
#endif
    return Lane(xsimd::select(mask.part[I], a.part[I], b.part[I])...);
  }
  ARGAND_INLINE friend Lane select_by_sign(Lane sign, Lane a, Lane b) {
    return select(sign_set(sign), a, b);
  }
#endif
#ifdef __x86_64__
  // One instruction each. Of a NaN and a number, xsimd's functions give their first operand here.
  ARGAND_INLINE friend Lane lesser(Lane a, Lane b) {
    return Lane(xsimd::min(b.part[I], a.part[I])...);
  }
  ARGAND_INLINE friend Lane greater_of(Lane a, Lane b) {
    return Lane(xsimd::max(b.part[I], a.part[I])...);
  }
#else
  ARGAND_INLINE friend Lane lesser(Lane a, Lane b) { return select(a < b, a, b); }
  ARGAND_INLINE friend Lane greater_of(Lane a, Lane b) { return select(a > b, a, b); }
#endif

  // On NEON, xsimd only estimates the quotient and the square root of floats.
  ARGAND_INLINE friend Lane operator/(Lane a, Lane b) {
    return Lane(Vector(a.part[I].data / b.part[I].data)...);
  }
  ARGAND_INLINE friend Lane square_root(Lane x) {
#ifdef __aarch64__
    if constexpr (sizeof(T) == 4) return Lane(Vector(vsqrtq_f32(x.part[I].data))...);
#endif
    return Lane(xsimd::sqrt(x.part[I])...);
  }

  ARGAND_INLINE friend Lane round_down(Lane x) { return Lane(xsimd::floor(x.part[I])...); }
  ARGAND_INLINE friend Lane round_up(Lane x) { return Lane(xsimd::ceil(x.part[I])...); }
  ARGAND_INLINE friend Lane round_even(Lane x) {
#ifdef __aarch64__
    if constexpr (sizeof(T) == 4) return Lane(Vector(vrndnq_f32(x.part[I].data))...);
    if constexpr (sizeof(T) == 8) return Lane(Vector(vrndnq_f64(x.part[I].data))...);
#endif
    return Lane(xsimd::nearbyint(x.part[I])...);
  }

  ARGAND_INLINE friend Bits to_bits(Lane x) { return Bits(same_bits<Word>(x.part[I])...); }
  ARGAND_INLINE static Lane from_bits(Bits bits) { return Lane(same_bits<T>(bits.part[I])...); }
  ARGAND_INLINE friend Mask sign_set(Lane x) {
    using Signed = std::make_signed_t<Word>;
    return Mask(xsimd::batch_bool_cast<T>(same_bits<Signed>(x.part[I]) < Signed{0})...);
  }

  mutable Vector part[sizeof...(I)];
};

#undef ARGAND_LANE_OPERATOR

}  // namespace argand::cpu::ARGAND_TARGET
