#pragma once

#include "cuda/kernels/item.hpp"
#include "math/libm.hpp"

// Plain arithmetic, written alike for real and complex elements.

namespace argand::gpu::items {

/// Aligned only as its parts are, so that it suits every tensor.
using math::Complex;

// clang-format off
template <class R> ARGAND_INLINE Complex<R> operator+(Complex<R> a, Complex<R> b) { return {a.re + b.re, a.im + b.im}; }
template <class R> ARGAND_INLINE Complex<R> operator*(Complex<R> a, R b) { return {a.re * b, a.im * b}; }
template <class R> ARGAND_INLINE Complex<R> operator*(Complex<R> a, Complex<R> b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
// clang-format on

template <class T>
struct Traits {
  static constexpr bool is_complex = false;
  using Real = T;
  using Wide = double;
};

template <class R>
struct Traits<Complex<R>> {
  static constexpr bool is_complex = true;
  using Real = R;
  using Wide = Complex<double>;
};

template <class T>
using RealOf = typename Traits<T>::Real;
/// `T` in double precision.
template <class T>
using WideOf = typename Traits<T>::Wide;

template <class T>
ARGAND_INLINE math::careful::Number to_number(T x) {
  if constexpr (Traits<T>::is_complex) {
    return {x.re, x.im};
  } else {
    return {static_cast<double>(x), 0};
  }
}

/// A real `T` takes the real part.
template <class T>
ARGAND_INLINE T from_number(math::careful::Number z) {
  if constexpr (Traits<T>::is_complex) {
    return {static_cast<RealOf<T>>(z.re), static_cast<RealOf<T>>(z.im)};
  } else {
    return static_cast<T>(z.re);
  }
}

template <class To, class From>
ARGAND_INLINE To converted(From x) {
  return from_number<To>(to_number(x));
}

template <class T>
ARGAND_INLINE T conjugate_if(bool wanted, T x) {
  if constexpr (Traits<T>::is_complex) x.im = wanted ? -x.im : x.im;
  return x;
}

template <class T>
ARGAND_INLINE bool is_nan(T x) {
  return x != x;
}

/// An array whose element type the host does not name.
struct Elements {
  template <class T>
  ARGAND_INLINE T* as() const {
    return reinterpret_cast<T*>(data);
  }

  char* data;
};

}  // namespace argand::gpu::items
