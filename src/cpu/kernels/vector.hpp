#pragma once

// The compiler's generic vectors, for kernels that move or combine values and need no maths.

namespace argand::cpu::ARGAND_TARGET::generic {

#if defined(__AVX512F__)
inline constexpr int register_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int register_bytes = 32;
#else
inline constexpr int register_bytes = 16;
#endif

template <class T, int Bytes>
struct VectorOf {
  using type [[gnu::vector_size(Bytes)]] = T;
};
template <class T, int Bytes = register_bytes>
using Vector = typename VectorOf<T, Bytes>::type;

template <class T>
[[gnu::always_inline]] inline T load_unaligned(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store_unaligned(void* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

}  // namespace argand::cpu::ARGAND_TARGET::generic
