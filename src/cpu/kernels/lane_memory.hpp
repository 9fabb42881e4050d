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

/// Loads a vector that is used more than once. GCC would load it again for each use.
template <class T>
ARGAND_INLINE xsimd::batch<T> load_once(const T* from) {
  auto x = xsimd::batch<T>::load_unaligned(from);
#ifdef __AVX2__
  asm("" : "+v"(x.data));
#endif
  return x;
}

#if defined(__AVX2__) && !defined(__AVX512F__)

// A shuffle that crosses the halves of a vector is slow, so these avoid it where they can.
inline constexpr bool gains_from_any_order = true;

ARGAND_INLINE VectorPair<float> load_interleaved(const float* from, bool ordered) {
  const __m256 a = ordered ? _mm256_loadu2_m128(from + 8, from) : load_once(from).data;
  const __m256 b = ordered ? _mm256_loadu2_m128(from + 12, from + 4) : load_once(from + 8).data;
  return {_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd)};
}

ARGAND_INLINE VectorPair<double> load_interleaved(const double* from, bool ordered) {
  const __m256d a = ordered ? _mm256_loadu2_m128d(from + 4, from) : load_once(from).data;
  const __m256d b = ordered ? _mm256_loadu2_m128d(from + 6, from + 2) : load_once(from + 4).data;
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
  return unzip(load_once(from), load_once(from + Vector::size),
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
    return {Part(load_once(parts + 2 * I * n)...), Part(load_once(parts + (2 * I + 1) * n)...)};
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
#ifdef __AVX2__
    return Value(load_vector(from + I * Vector::size)...);
#else
    // xsimd needs each byte to be 0 or 1.
    bool flags[bytes];
    for (std::size_t i = 0; i < bytes; ++i) flags[i] = from[i] != std::byte{0};
    return Value(Vector::load_unaligned(flags + I * Vector::size)...);
#endif
  }
  ARGAND_INLINE static void store(std::byte* to, Value mask, Layout /*layout*/) {
#if defined(__AVX512F__)
    const __m512i bools = _mm512_maskz_set1_epi8(to_bitset(mask), 1);
    std::memcpy(to, &bools, bytes);
#else
#ifdef __AVX2__
    if constexpr (sizeof...(I) == 4) return store_packed(to, __m256i(mask.part[I].data)...);
#endif
    (store_vector(to + I * Vector::size, mask.part[I].mask()), ...);
#endif
  }

 private:
#ifdef __AVX2__
  ARGAND_INLINE static Vector load_vector(const std::byte* from) {
    __m128i bools{};
    if constexpr (Vector::size == 16)
      bools = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    if constexpr (Vector::size == 8) bools = _mm_loadu_si64(from);
    if constexpr (Vector::size == 4) bools = _mm_loadu_si32(from);
    using Register = typename Vector::register_type;
#ifdef __AVX512F__
    return static_cast<Register>(_mm_test_epi8_mask(bools, bools));
#else
    return Register(sizeof(T) == 4 ? _mm256_cmpgt_epi32(_mm256_cvtepu8_epi32(bools), __m256i{})
                                   : _mm256_cmpgt_epi64(_mm256_cvtepu8_epi64(bools), __m256i{}));
#endif
  }

  ARGAND_INLINE static void store_packed(std::byte* to, __m256i a, __m256i b, __m256i c,
                                         __m256i d) {
    const __m256i packed = _mm256_permutevar8x32_epi32(
        _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d)),
        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    if constexpr (sizeof(T) == 4) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm256_abs_epi8(packed));
    } else {
      // Each element is two bytes so far.
      const __m128i halved =
          _mm_packs_epi16(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1));
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm_abs_epi8(halved));
    }
  }
#endif

  ARGAND_INLINE static void store_vector(std::byte* to, std::uint64_t bits) {
    constexpr std::size_t run = Vector::size < 8 ? Vector::size : 8;
    for (std::size_t i = 0; i < Vector::size; i += run) {
      std::memcpy(to + i, bits_as_bools.of[bits >> i & 0xff], run);
    }
  }
};

}  // namespace argand::cpu::ARGAND_TARGET
