#pragma once

#if defined(__AVX2__) || defined(__F16C__)
#include <immintrin.h>
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cpu/kernels/vector.hpp"
#include "cpu/tile_kernel.hpp"

// Casts compute in GCC vectors of one element width, and change width element by element, which GCC
// compiles better than it does a conversion of the whole vector.

namespace argand::cpu::ARGAND_TARGET::casts {

using generic::register_bytes;
using generic::Vector;

template <class T>
inline constexpr int lanes = register_bytes / sizeof(T);

/// Elements converted at a time.
inline constexpr int block = register_bytes;
static_assert(max_block % block == 0);

template <class T>
[[gnu::always_inline]] inline Vector<T> load(const T* first) {
  return generic::load_unaligned<Vector<T>>(first);
}

template <class T>
[[gnu::always_inline]] inline void store(T* first, Vector<T> vector) {
  generic::store_unaligned(first, vector);
}

template <class Mask>
[[gnu::always_inline]] inline bool any(Mask mask) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return _mm256_movemask_epi8(__builtin_bit_cast(__m256i, mask)) != 0;
#else
  const auto words = __builtin_bit_cast(Vector<std::int64_t>, mask);
  std::int64_t merged = 0;
#pragma GCC unroll 8
  for (int i = 0; i < lanes<std::int64_t>; ++i) merged |= words[i];
  return merged != 0;
#endif
}

template <class To, class From, std::size_t... i>
[[gnu::always_inline]] inline Vector<To> load_as(const From* first, std::index_sequence<i...>) {
  if constexpr (sizeof(From) == sizeof(To)) {
    return __builtin_convertvector(load(first), Vector<To>);
  } else {
    return Vector<To>{static_cast<To>(first[i])...};
  }
}

/// `static_cast` of one block.
template <class From, class To>
[[gnu::always_inline]] inline void convert_block(const From* __restrict in, To* __restrict out) {
  if constexpr (sizeof(From) == sizeof(To) ||
                (std::is_integral_v<To> && sizeof(From) < sizeof(To))) {
#pragma GCC unroll 8
    for (int i = 0; i < block; i += lanes<To>) {
      store(out + i, load_as<To>(in + i, std::make_index_sequence<lanes<To>>()));
    }
  } else if constexpr (sizeof(From) < sizeof(int) && std::is_floating_point_v<To>) {
    int integers[block];
    convert_block(in, integers);
    convert_block(integers, out);
  } else {
#pragma GCC unroll 4
    for (int i = 0; i < block; ++i) out[i] = static_cast<To>(in[i]);
  }
}

/// The `CastKernel` that calls `cast_block` on each block.
template <class From, class To, void (*cast_block)(const From*, To*)>
[[gnu::flatten]] void by_blocks(const std::byte* in, std::byte* out, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += block) {
    if constexpr (sizeof(From) > sizeof(To)) {
      // Reading is what limits these, and the hardware's own prefetch stays too close behind.
#pragma GCC unroll 8
      for (std::size_t line = 0; line < block * sizeof(From); line += 64) {
        __builtin_prefetch(in + i * sizeof(From) + line + 2048);
      }
    }
    cast_block(reinterpret_cast<const From*>(in) + i, reinterpret_cast<To*>(out) + i);
  }
}

/// From a narrow float to float32.
CastKernel find_decoder(DType from);

/// From float32 to a narrow float. It throws on a NaN that the format lacks.
CastKernel find_encoder(DType to, bool saturate);

}  // namespace argand::cpu::ARGAND_TARGET::casts
