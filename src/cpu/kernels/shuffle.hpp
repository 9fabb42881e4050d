#pragma once

#include <cstddef>
#include <utility>

#include "cpu/kernels/vector.hpp"

// Fixed rearrangements of generic vectors of any width.

namespace argand::cpu::ARGAND_TARGET::generic {

template <class V>
inline constexpr int lanes = sizeof(V) / sizeof(V{}[0]);

enum class Pattern : unsigned char {
  swap,   ///< Lane i of the first vector goes to lane i ^ k.
  blend,  ///< The second vector in the lanes whose number has the bit k, and else the first.
  zip,    ///< Half k of both vectors, alternating.
  unzip,  ///< The even (k = 0) or odd lanes of both vectors.
};

consteval int source_lane(Pattern pattern, int k, int lane, int count) {
  if (pattern == Pattern::swap) return lane ^ k;
  if (pattern == Pattern::blend) return (lane & k) != 0 ? lane + count : lane;
  if (pattern == Pattern::zip) return (k * count + lane) / 2 + lane % 2 * count;
  return 2 * lane + k;
}

template <Pattern pattern, int k, class V, int... I>
[[gnu::always_inline]] inline V rearrange(V a, V b, std::integer_sequence<int, I...> /*lanes*/) {
  return __builtin_shufflevector(
      a, b, std::integral_constant<int, source_lane(pattern, k, I, lanes<V>)>::value...);
}

template <Pattern pattern, int k, class V>
[[gnu::always_inline]] inline V rearrange(V a, V b) {
  return rearrange<pattern, k>(a, b, std::make_integer_sequence<int, lanes<V>>{});
}

/// 0, 1, 2, ...
template <class V>
[[gnu::always_inline]] inline V lane_numbers() {
  V numbers{};
#pragma GCC unroll 64
  for (int i = 0; i < lanes<V>; ++i) numbers[i] = i;
  return numbers;
}

}  // namespace argand::cpu::ARGAND_TARGET::generic
