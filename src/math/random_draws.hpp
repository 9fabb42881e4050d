#pragma once

#include "math/lane.hpp"
#include "math/minifloat.hpp"

// From random bits to numbers. `Real` and the integers are scalars, or GCC vectors of them.

namespace argand::math::draws {

template <class Real, class Int>
ARGAND_INLINE Real converted(Int value) {
#ifndef __CUDACC__
  if constexpr (sizeof(Int) > sizeof(int))
    return __builtin_convertvector(value, Real);
  else
#endif
    return static_cast<Real>(value);
}

/// In [0, 1), from the top 24 or 52 bits. `T` is float or double, and `Int` is signed.
template <class T, class Real, class Int, class Bits>
ARGAND_INLINE Real fraction(Bits bits) {
  if constexpr (sizeof(T) == 4) {
    return converted<Real>(Int(bits >> 8)) * 0x1p-24F;
  } else {
    return minifloat::reinterpret<Real>(bits >> 12 | 0x3FFULL << 52) - 1;
  }
}

/// In (0, 1]. The finer steps near 0 give single precision a normal tail of 6.6 deviations.
template <class T, class Real, class Int, class Bits>
ARGAND_INLINE Real positive_fraction(Bits bits) {
  if constexpr (sizeof(T) == 4) {
    return (converted<Real>(Int(bits >> 1)) + 0.5F) * 0x1p-31F;
  } else {
    return 1 - fraction<T, Real, Int>(bits);
  }
}

/// In [-pi, pi).
template <class T, class Real, class Int, class Bits>
ARGAND_INLINE Real angle(Bits bits) {
  return (fraction<T, Real, Int>(bits) - T{0.5}) * T(2 * pi);
}

/// Lemire's unbiased integer in [0, bound). `redraw(attempt)`, from attempt 1 on, replaces a word
/// that would bias the result.
template <class Word, class Redraw>
ARGAND_INLINE Word below(Word bound, Word word, Redraw redraw) {
  if (word * bound < bound) [[unlikely]] {
    const Word biased = -bound % bound;
    for (Word attempt = 1; word * bound < biased; ++attempt) word = redraw(attempt);
  }
#ifdef __CUDA_ARCH__
  return __umul64hi(word, bound);
#else
  return static_cast<Word>(static_cast<__uint128_t>(word) * bound >> 64);
#endif
}

}  // namespace argand::math::draws
