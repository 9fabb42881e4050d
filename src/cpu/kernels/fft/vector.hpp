#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "cpu/fft/kernels.hpp"

// Vectors of real and complex numbers, and the shuffles that carry lines into and out of lanes.

#define ARGAND_FFT_INLINE [[gnu::always_inline]] inline
#define ARGAND_FFT_LAMBDA __attribute__((always_inline))
#define ARGAND_FFT_UNROLL _Pragma("GCC unroll 32")

namespace argand::cpu::ARGAND_TARGET::fft {

using namespace cpu::fft;

template <class T>
inline constexpr int lanes = xsimd::batch<T>::size;

template <class T, int Lanes = lanes<T>>
struct VectorOf {
  using type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};
template <class T>
using Vector = typename VectorOf<T>::type;

template <class V>
using ScalarOf = std::remove_cvref_t<decltype(V{}[0])>;

template <class T>
ARGAND_FFT_INLINE Vector<T> broadcast(T value) {
  return value - Vector<T>{};
}

template <class T>
ARGAND_FFT_INLINE Vector<T> load(const T* source) {
  Vector<T> vector;
  __builtin_memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class T>
ARGAND_FFT_INLINE void store(T* target, Vector<T> vector) {
  __builtin_memcpy(target, &vector, sizeof vector);
}

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
inline constexpr bool has_multiply_add = true;
#else
inline constexpr bool has_multiply_add = false;
#endif

/// a * b + c, in one rounding where the instruction set can.
template <class V>
ARGAND_FFT_INLINE V multiply_add(V a, V b, V c) {
  using Batch = xsimd::batch<ScalarOf<V>>;
  return xsimd::fma(Batch(a), Batch(b), Batch(c)).data;
}

/// A complex number in each lane: the content of a slot.
template <class T>
struct Packet {
  Vector<T> re;
  Vector<T> im;

  ARGAND_FFT_INLINE friend Packet operator+(const Packet& a, const Packet& b) {
    return {a.re + b.re, a.im + b.im};
  }
  ARGAND_FFT_INLINE friend Packet operator-(const Packet& a, const Packet& b) {
    return {a.re - b.re, a.im - b.im};
  }
  ARGAND_FFT_INLINE friend Packet operator*(const Packet& a, Vector<T> b) {
    return {a.re * b, a.im * b};
  }
  ARGAND_FFT_INLINE friend Packet operator*(const Packet& a, const Packet& b) {
    return {multiply_add(-a.im, b.im, a.re * b.re), multiply_add(a.re, b.im, a.im * b.re)};
  }
};

// Packets move part by part: GCC would copy a whole one through the stack in 16-byte pieces.
template <class T>
ARGAND_FFT_INLINE Packet<T> get(const Packet<T>& slot) {
  return {slot.re, slot.im};
}

template <class T>
ARGAND_FFT_INLINE void put(Packet<T>& slot, const Packet<T>& value) {
  slot.re = value.re;
  slot.im = value.im;
}

template <class T>
ARGAND_FFT_INLINE Packet<T> broadcast_complex(const T* parts) {
  return {broadcast(parts[0]), broadcast(parts[1])};
}

/// Lane i of the result is lane Pattern::source(i, lanes) of `a` followed by `b`.
template <class Pattern, class V, int... Lane>
ARGAND_FFT_INLINE V shuffle(V a, V b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, Pattern::source(Lane, sizeof...(Lane))...);
}

template <class Pattern, class V>
ARGAND_FFT_INLINE V shuffle(V a, V b) {
  return shuffle<Pattern>(a, b, std::make_integer_sequence<int, lanes<ScalarOf<V>>>{});
}

/// The lanes in 16 bytes. Shuffles within such blocks are the cheapest.
template <class T>
inline constexpr int block_lanes = 16 / sizeof(T);

/// Within each `Span` lanes, alternates the lanes of one half of `a` with those of `b`.
template <int Span, int Half>
struct Zip {
  static constexpr int source(int lane, int lanes) {
    return lane / Span * Span + Half * Span / 2 + lane % Span / 2 + lane % 2 * lanes;
  }
};

/// Within each `Span` lanes, takes every other run of `Run` lanes from `a` and then from `b`.
template <int Span, int Parity, int Run = 1>
struct Unzip {
  static constexpr int source(int lane, int lanes) {
    const int position = (lane % Span / Run * 2 + Parity) * Run + lane % Run;
    return lane / Span * Span + position % Span + position / Span * lanes;
  }
};

struct Reverse {
  static constexpr int source(int lane, int lanes) { return lanes - 1 - lane; }
};

template <class T>
struct IntoLaneOrder {
  static constexpr int source(int lane, int lanes) { return line_in_lane<T>(lane, lanes); }
};

template <class T>
struct OutOfLaneOrder {
  static constexpr int source(int line, int lanes) {
    int lane = 0;
    while (line_in_lane<T>(lane, lanes) != line) ++lane;
    return lane;
  }
};

/// Two vectors of complex numbers, in the order of `line_in_lane`.
template <class T>
ARGAND_FFT_INLINE Packet<T> split(Vector<T> low, Vector<T> high) {
  return {shuffle<Unzip<block_lanes<T>, 0>>(low, high),
          shuffle<Unzip<block_lanes<T>, 1>>(low, high)};
}

template <class T>
ARGAND_FFT_INLINE Packet<T> load_interleaved(const T* source) {
  return split<T>(load(source), load(source + lanes<T>));
}

template <class T>
ARGAND_FFT_INLINE void store_interleaved(T* target, const Packet<T>& value) {
  store(target, shuffle<Zip<block_lanes<T>, 0>>(value.re, value.im));
  store(target + lanes<T>, shuffle<Zip<block_lanes<T>, 1>>(value.re, value.im));
}

template <class V, int... Lane>
ARGAND_FFT_INLINE auto concatenate(V a, V b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, Lane...);
}

/// A vector of the 16-byte blocks at `offset` in each of `Count` lines.
template <int Count, class T>
ARGAND_FFT_INLINE auto load_blocks(const T* const* lines, std::int64_t offset) {
  if constexpr (Count == 1) {
    typename VectorOf<T, block_lanes<T>>::type block;
    __builtin_memcpy(&block, *lines + offset, sizeof block);
    return block;
  } else {
    return concatenate(load_blocks<Count / 2>(lines, offset),
                       load_blocks<Count / 2>(lines + Count / 2, offset),
                       std::make_integer_sequence<int, Count * block_lanes<T>>{});
  }
}

/// Transposes a square of vectors: first within 16-byte blocks, and then the blocks themselves.
template <class T>
ARGAND_FFT_INLINE void transpose(Vector<T>* rows) {
  constexpr int width = lanes<T>;
  constexpr int block = block_lanes<T>;
  Vector<T> next[width];
  ARGAND_FFT_UNROLL
  for (int round = 1; round < block; round *= 2) {
    ARGAND_FFT_UNROLL
    for (int i = 0; i < width; i += 2) {
      const int first = i / block * block + i % block / 2;
      next[i] = shuffle<Zip<block, 0>>(rows[first], rows[first + block / 2]);
      next[i + 1] = shuffle<Zip<block, 1>>(rows[first], rows[first + block / 2]);
    }
    ARGAND_FFT_UNROLL
    for (int i = 0; i < width; ++i) rows[i] = next[i];
  }
  ARGAND_FFT_UNROLL
  for (int round = block; round < width; round *= 2) {
    ARGAND_FFT_UNROLL
    for (int i = 0; i < width / 2; ++i) {
      const int first = i / block * 2 * block + i % block;
      next[i] = shuffle<Unzip<width, 0, block>>(rows[first], rows[first + block]);
      next[i + width / 2] = shuffle<Unzip<width, 1, block>>(rows[first], rows[first + block]);
    }
    ARGAND_FFT_UNROLL
    for (int i = 0; i < width; ++i) rows[i] = next[i];
  }
}

/// Hides where a value came from. Otherwise GCC keeps an address for every leg from one butterfly
/// to the next, which is more than there are registers for.
template <class T>
ARGAND_FFT_INLINE T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Puts a vector in a register here and now. Otherwise GCC loads a constant anew for each use, and
/// computes each of several sums from start to end before the next.
template <class V>
ARGAND_FFT_INLINE V in_register(V vector) {
#if defined(__x86_64__)
  asm volatile("" : "+v"(vector));
#elif defined(__aarch64__)
  asm volatile("" : "+w"(vector));
#endif
  return vector;
}

/// Offsets in bytes go into an instruction's address as they are.
template <class T>
ARGAND_FFT_INLINE T* offset_by(T* pointer, std::int64_t bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(pointer) + bytes);
}

/// Asks for the cache lines of one packet's worth of memory.
template <class T>
ARGAND_FFT_INLINE void prefetch_packet(const T* address) {
  __builtin_prefetch(address, 0, 3);
  if constexpr (sizeof(Packet<T>) > 64) __builtin_prefetch(address + lanes<T>, 0, 3);
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
