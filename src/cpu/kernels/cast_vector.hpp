#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/tile_kernel.hpp"

// Casts compute in GCC vectors of one element width, and change width in loops of a fixed length,
// which the compiler vectorises better than it does a vector conversion.

namespace argand::cpu::ARGAND_TARGET::casts {

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T>
struct VectorOf {
  using type [[gnu::vector_size(vector_bytes)]] = T;
};
template <class T>
using Vector = typename VectorOf<T>::type;

template <class T>
inline constexpr int lanes = vector_bytes / sizeof(T);

/// Elements converted at a time.
inline constexpr int block = vector_bytes;
static_assert(max_block % block == 0);

template <class T>
[[gnu::always_inline]] inline Vector<T> load(const T* first) {
  Vector<T> vector;
  __builtin_memcpy(&vector, first, vector_bytes);
  return vector;
}

template <class T>
[[gnu::always_inline]] inline void store(T* first, Vector<T> vector) {
  __builtin_memcpy(first, &vector, vector_bytes);
}

template <class Mask>
[[gnu::always_inline]] inline bool any(Mask mask) {
  const auto words = __builtin_bit_cast(Vector<std::int64_t>, mask);
  std::int64_t merged = 0;
#pragma GCC unroll 8
  for (int i = 0; i < lanes<std::int64_t>; ++i) merged |= words[i];
  return merged != 0;
}

/// `static_cast` of one block.
template <class From, class To>
[[gnu::always_inline]] inline void convert_block(const From* __restrict in, To* __restrict out) {
#pragma GCC unroll 4
  for (int i = 0; i < block; ++i) out[i] = static_cast<To>(in[i]);
}

/// The `CastKernel` that calls `cast_block` on each block.
template <class From, class To, void (*cast_block)(const From*, To*)>
[[gnu::flatten]] void by_blocks(const std::byte* in, std::byte* out, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += block) {
    cast_block(reinterpret_cast<const From*>(in) + i, reinterpret_cast<To*>(out) + i);
  }
}

/// From a narrow float to float32.
CastKernel find_decoder(DType from);

/// From float32 to a narrow float. It throws on a NaN that the format lacks.
CastKernel find_encoder(DType to, bool saturate);

}  // namespace argand::cpu::ARGAND_TARGET::casts
