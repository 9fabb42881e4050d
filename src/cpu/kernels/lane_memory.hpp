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

/// One vector's worth of complex values, from alternating real and imaginary parts.
template <class T>
ARGAND_INLINE VectorPair<T> load_interleaved(const T* from) {
  using Vector = xsimd::batch<T>;
#if defined(__AVX2__) && !defined(__AVX512F__)
  // Loading by halves spares the slow shuffles that cross them.
  if constexpr (sizeof(T) == 4) {
    const __m256 a = _mm256_loadu2_m128(from + 8, from);
    const __m256 b = _mm256_loadu2_m128(from + 12, from + 4);
    return {Vector(_mm256_shuffle_ps(a, b, 0x88)), Vector(_mm256_shuffle_ps(a, b, 0xdd))};
  } else {
    const __m256d a = _mm256_loadu2_m128d(from + 4, from);
    const __m256d b = _mm256_loadu2_m128d(from + 6, from + 2);
    return {Vector(_mm256_unpacklo_pd(a, b)), Vector(_mm256_unpackhi_pd(a, b))};
  }
#else
  const auto a = Vector::load_unaligned(from).data;
  const auto b = Vector::load_unaligned(from + Vector::size).data;
  return [&]<std::size_t... K>(std::index_sequence<K...>) -> VectorPair<T> {
    return {Vector(__builtin_shufflevector(a, b, (2 * K)...)),
            Vector(__builtin_shufflevector(a, b, (2 * K + 1)...))};
  }(std::make_index_sequence<Vector::size>{});
#endif
}

template <class T>
ARGAND_INLINE void store_interleaved(T* to, VectorPair<T> z) {
  using Vector = xsimd::batch<T>;
  constexpr std::size_t n = Vector::size;
  [&]<std::size_t... K>(std::index_sequence<K...>) {
    Vector(__builtin_shufflevector(z.re.data, z.im.data, (K / 2 + K % 2 * n)...))
        .store_unaligned(to);
    Vector(__builtin_shufflevector(z.re.data, z.im.data, (n / 2 + K / 2 + K % 2 * n)...))
        .store_unaligned(to + n);
  }(std::make_index_sequence<n>{});
}

/// Loads and stores a `Value`, which takes up `bytes`. `get` and `set` reach one element of it, as
/// the careful formulas take it. Only complex values heed `interleaved`.
template <class Value>
struct Memory;

template <class T, std::size_t... I>
struct Memory<Lane<T, I...>> {
  using Value = Lane<T, I...>;
  using Vector = xsimd::batch<T>;
  using Element = double;
  static constexpr std::size_t bytes = Value::size * sizeof(T);

  ARGAND_INLINE static Value load(const std::byte* from, bool /*interleaved*/) {
    return Value(Vector::load_unaligned(reinterpret_cast<const T*>(from) + I * Vector::size)...);
  }
  ARGAND_INLINE static void store(std::byte* to, Value x, bool /*interleaved*/) {
    (x.part[I].store_unaligned(reinterpret_cast<T*>(to) + I * Vector::size), ...);
  }
  static Element get(const std::byte* from, std::size_t i, bool /*interleaved*/) {
    return reinterpret_cast<const T*>(from)[i];
  }
  static void set(std::byte* to, std::size_t i, Element x, bool /*interleaved*/) {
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

  ARGAND_INLINE static Value load(const std::byte* from, bool interleaved) {
    const T* parts = reinterpret_cast<const T*>(from);
    if (interleaved) {
      const VectorPair<T> pairs[]{load_interleaved(parts + 2 * I * n)...};
      return {Part(pairs[I].re...), Part(pairs[I].im...)};
    }
    return {Part(Vector::load_unaligned(parts + 2 * I * n)...),
            Part(Vector::load_unaligned(parts + (2 * I + 1) * n)...)};
  }
  ARGAND_INLINE static void store(std::byte* to, Value z, bool interleaved) {
    T* parts = reinterpret_cast<T*>(to);
    if (interleaved) {
      (store_interleaved<T>(parts + 2 * I * n, {z.re.part[I], z.im.part[I]}), ...);
    } else {
      ((z.re.part[I].store_unaligned(parts + 2 * I * n),
        z.im.part[I].store_unaligned(parts + (2 * I + 1) * n)),
       ...);
    }
  }
  static Element get(const std::byte* from, std::size_t i, bool interleaved) {
    const T* re = reinterpret_cast<const T*>(from) + position(i, interleaved);
    return {re[0], re[interleaved ? 1 : n]};
  }
  static void set(std::byte* to, std::size_t i, Element z, bool interleaved) {
    T* re = reinterpret_cast<T*>(to) + position(i, interleaved);
    re[0] = static_cast<T>(z.re);
    re[interleaved ? 1 : n] = static_cast<T>(z.im);
  }

 private:
  static std::size_t position(std::size_t i, bool interleaved) {
    return interleaved ? 2 * i : i + i / n * n;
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

  ARGAND_INLINE static Value load(const std::byte* from, bool /*interleaved*/) {
    // xsimd needs each byte to be 0 or 1.
    bool flags[bytes];
    for (std::size_t i = 0; i < bytes; ++i) flags[i] = from[i] != std::byte{0};
    return Value(Vector::load_unaligned(flags + I * Vector::size)...);
  }
  ARGAND_INLINE static void store(std::byte* to, Value mask, bool /*interleaved*/) {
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
