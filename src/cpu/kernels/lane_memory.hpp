#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "cpu/kernels/lane.hpp"

// How real, complex and bool lanes lie in a tile. See cpu/tile_kernel.hpp.

namespace argand::cpu::ARGAND_TARGET {

template <class T>
using VectorPair = math::Complex<xsimd::batch<T>>;

/// How complex values lie in memory. `unordered` is `interleaved`, for a loop that does not mind
/// which element goes where in a vector, so long as its loads and stores agree.
enum class Layout : std::uint8_t { split, interleaved, unordered };

#if defined(__AVX2__) && !defined(__AVX512F__)

// A shuffle that crosses the halves of a vector is slow, so these avoid it where they can.
inline constexpr bool gains_from_any_order = true;

ARGAND_INLINE VectorPair<float> load_interleaved(const float* from, bool ordered) {
  const __m256 a = ordered ? _mm256_loadu2_m128(from + 8, from) : _mm256_loadu_ps(from);
  const __m256 b = ordered ? _mm256_loadu2_m128(from + 12, from + 4) : _mm256_loadu_ps(from + 8);
  return {_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd)};
}

ARGAND_INLINE VectorPair<double> load_interleaved(const double* from, bool ordered) {
  const __m256d a = ordered ? _mm256_loadu2_m128d(from + 4, from) : _mm256_loadu_pd(from);
  const __m256d b = ordered ? _mm256_loadu2_m128d(from + 6, from + 2) : _mm256_loadu_pd(from + 4);
  return {_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)};
}

ARGAND_INLINE void store_interleaved(float* to, VectorPair<float> z, bool ordered) {
  const __m256 a = _mm256_unpacklo_ps(z.re, z.im);
  const __m256 b = _mm256_unpackhi_ps(z.re, z.im);
  _mm256_storeu_ps(to, ordered ? _mm256_permute2f128_ps(a, b, 0x20) : a);
  _mm256_storeu_ps(to + 8, ordered ? _mm256_permute2f128_ps(a, b, 0x31) : b);
}

ARGAND_INLINE void store_interleaved(double* to, VectorPair<double> z, bool ordered) {
  const __m256d a = _mm256_unpacklo_pd(z.re, z.im);
  const __m256d b = _mm256_unpackhi_pd(z.re, z.im);
  _mm256_storeu_pd(to, ordered ? _mm256_permute2f128_pd(a, b, 0x20) : a);
  _mm256_storeu_pd(to + 4, ordered ? _mm256_permute2f128_pd(a, b, 0x31) : b);
}

#else

inline constexpr bool gains_from_any_order = false;

template <class T, std::size_t... K>
ARGAND_INLINE VectorPair<T> unzip(xsimd::batch<T> a, xsimd::batch<T> b,
                                  std::index_sequence<K...> /*positions*/) {
  using Vector = xsimd::batch<T>;
  return {Vector(__builtin_shufflevector(a.data, b.data, (2 * K)...)),
          Vector(__builtin_shufflevector(a.data, b.data, (2 * K + 1)...))};
}

/// The elements of z from `first` on, as many as fit one vector.
template <std::size_t first, class T, std::size_t... K>
ARGAND_INLINE xsimd::batch<T> zip(VectorPair<T> z, std::index_sequence<K...> /*positions*/) {
  return __builtin_shufflevector(z.re.data, z.im.data, (first + K / 2 + K % 2 * sizeof...(K))...);
}

template <class T>
ARGAND_INLINE VectorPair<T> load_interleaved(const T* from, bool /*ordered*/) {
  using Vector = xsimd::batch<T>;
  return unzip(Vector::load_unaligned(from), Vector::load_unaligned(from + Vector::size),
               std::make_index_sequence<Vector::size>{});
}

template <class T>
ARGAND_INLINE void store_interleaved(T* to, VectorPair<T> z, bool /*ordered*/) {
  constexpr std::size_t n = xsimd::batch<T>::size;
  zip<0>(z, std::make_index_sequence<n>{}).store_unaligned(to);
  zip<n / 2>(z, std::make_index_sequence<n>{}).store_unaligned(to + n);
}

#endif

/// Loads and stores a `Value`, which takes up `bytes`. `get` and `set` reach the element at one
/// position of the lane, as the careful formulas take it. Only complex values heed the layout.
template <class Value>
struct Memory;

template <class T, std::size_t... I>
struct Memory<Lane<T, I...>> {
  using Value = Lane<T, I...>;
  using Vector = xsimd::batch<T>;
  using Element = double;
  static constexpr std::size_t bytes = Value::size * sizeof(T);

  ARGAND_INLINE static Value load(const std::byte* from, Layout /*layout*/) {
    return Value(Vector::load_unaligned(reinterpret_cast<const T*>(from) + I * Vector::size)...);
  }
  ARGAND_INLINE static void store(std::byte* to, Value x, Layout /*layout*/) {
    (x.part[I].store_unaligned(reinterpret_cast<T*>(to) + I * Vector::size), ...);
  }
  static Element get(const std::byte* from, std::size_t i, Layout /*layout*/) {
    return reinterpret_cast<const T*>(from)[i];
  }
  static void set(std::byte* to, std::size_t i, Element x, Layout /*layout*/) {
    reinterpret_cast<T*>(to)[i] = static_cast<T>(x);
  }
};

template <class T, std::size_t... I>
struct Memory<math::Complex<Lane<T, I...>>> {
  using Part = Lane<T, I...>;
  using Value = math::Complex<Part>;
  using Vector = xsimd::batch<T>;
  using Element = math::Complex<double>;
  static constexpr std::size_t bytes = 2 * Part::size * sizeof(T);
  static constexpr std::size_t n = Vector::size;

  ARGAND_INLINE static Value load(const std::byte* from, Layout layout) {
    const T* parts = reinterpret_cast<const T*>(from);
    if (gains_from_any_order && layout == Layout::unordered) {
      return join({load_interleaved(parts + 2 * I * n, false)...});
    }
    if (layout != Layout::split) return join({load_interleaved(parts + 2 * I * n, true)...});
    return {Part(Vector::load_unaligned(parts + 2 * I * n)...),
            Part(Vector::load_unaligned(parts + (2 * I + 1) * n)...)};
  }
  ARGAND_INLINE static void store(std::byte* to, Value z, Layout layout) {
    T* parts = reinterpret_cast<T*>(to);
    if (gains_from_any_order && layout == Layout::unordered) {
      (store_interleaved(parts + 2 * I * n, VectorPair<T>{z.re.part[I], z.im.part[I]}, false), ...);
    } else if (layout != Layout::split) {
      (store_interleaved(parts + 2 * I * n, VectorPair<T>{z.re.part[I], z.im.part[I]}, true), ...);
    } else {
      ((z.re.part[I].store_unaligned(parts + 2 * I * n),
        z.im.part[I].store_unaligned(parts + (2 * I + 1) * n)),
       ...);
    }
  }
  static Element get(const std::byte* from, std::size_t i, Layout layout) {
    const T* re = reinterpret_cast<const T*>(from) + position(i, layout);
    return {re[0], re[layout == Layout::split ? n : 1]};
  }
  static void set(std::byte* to, std::size_t i, Element z, Layout layout) {
    T* re = reinterpret_cast<T*>(to) + position(i, layout);
    re[0] = static_cast<T>(z.re);
    re[layout == Layout::split ? n : 1] = static_cast<T>(z.im);
  }

 private:
  static std::size_t position(std::size_t i, Layout layout) {
    if (layout == Layout::split) return i + i / n * n;
    if (layout == Layout::interleaved) return 2 * i;
    // The vector's two middle quarters have changed places.
    const std::size_t quarter = 4 * i / n % 4;
    return 2 * i + (quarter == 1 ? n / 2 : 0) - (quarter == 2 ? n / 2 : 0);
  }
  ARGAND_INLINE static Value join(VectorPair<T> (&&pairs)[sizeof...(I)]) {
    return {Part(pairs[I].re...), Part(pairs[I].im...)};
  }
};

/// For each byte, its eight bits as bools.
struct BitsAsBools {
  constexpr BitsAsBools() {
    for (unsigned byte = 0; byte < 256; ++byte) {
      for (unsigned bit = 0; bit < 8; ++bit) of[byte][bit] = (byte >> bit & 1) != 0;
    }
  }
  bool of[256][8]{};
};
inline constexpr BitsAsBools bits_as_bools;

template <class T, std::size_t... I>
struct Memory<LaneMask<T, I...>> {
  using Value = LaneMask<T, I...>;
  using Vector = xsimd::batch_bool<T>;
  static constexpr std::size_t bytes = sizeof...(I) * Vector::size;

  ARGAND_INLINE static Value load(const std::byte* from, Layout /*layout*/) {
    // xsimd needs each byte to be 0 or 1.
    bool flags[bytes];
    for (std::size_t i = 0; i < bytes; ++i) flags[i] = from[i] != std::byte{0};
    return Value(Vector::load_unaligned(flags + I * Vector::size)...);
  }
  ARGAND_INLINE static void store(std::byte* to, Value mask, Layout /*layout*/) {
    (store_vector(to + I * Vector::size, mask.part[I].mask()), ...);
  }

 private:
  ARGAND_INLINE static void store_vector(std::byte* to, std::uint64_t bits) {
    constexpr std::size_t run = Vector::size < 8 ? Vector::size : 8;
    for (std::size_t i = 0; i < Vector::size; i += run) {
      std::memcpy(to + i, bits_as_bools.of[bits >> i & 0xff], run);
    }
  }
};

}  // namespace argand::cpu::ARGAND_TARGET
