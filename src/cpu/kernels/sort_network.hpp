#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "cpu/kernels/shuffle.hpp"

// Sorting networks over a few vectors. They count keys down the vectors first and across the lanes
// second, so that most comparisons need no shuffle, and transpose at the end.

namespace argand::cpu::ARGAND_TARGET::generic {

template <class V>
[[gnu::always_inline]] inline void order(V& low, V& high) {
  const V a = low;
  const V b = high;
  if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(a[0])>>) {
    low = a < b ? a : b;
    high = a < b ? b : a;
  } else {
    // Two different comparisons compile to one instruction each.
    low = a < b ? a : b;
    high = a > b ? a : b;
  }
}

/// Batcher's odd-even merge of every `step`-th of `count` vectors.
template <int count, int step, class V>
[[gnu::always_inline]] inline void merge_down(V* v) {
  if constexpr (2 * step < count) {
    merge_down<count, 2 * step>(v);
    merge_down<count, 2 * step>(v + step);
#pragma GCC unroll 16
    for (int i = step; i + step < count; i += 2 * step) order(v[i], v[i + step]);
  } else {
    order(v[0], v[step]);
  }
}

template <int rows, class V>
[[gnu::always_inline]] inline void sort_down(V* v) {
  if constexpr (rows > 1) {
    sort_down<rows / 2>(v);
    sort_down<rows / 2>(v + rows / 2);
    merge_down<rows, 1>(v);
  }
}

/// The last steps of a bitonic merge: between lanes `gap` apart, then half as far, and so on.
template <int gap, class V>
[[gnu::always_inline]] inline V settle_across(V v) {
  if constexpr (gap > 0) {
    V other = rearrange<Pattern::swap, gap>(v, v);
    order(v, other);
    return settle_across<gap / 2>(rearrange<Pattern::blend, gap>(v, other));
  } else {
    return v;
  }
}

/// The same between vectors.
template <int rows, class V>
[[gnu::always_inline]] inline void settle_down(V* v) {
  if constexpr (rows > 1) {
#pragma GCC unroll 8
    for (int i = 0; i < rows / 2; ++i) order(v[i], v[i + rows / 2]);
    settle_down<rows / 2>(v);
    settle_down<rows / 2>(v + rows / 2);
  }
}

/// Merges sorted runs of `span` / 2 lanes in pairs, and so on until one run is left.
template <int rows, int span, class V>
[[gnu::always_inline]] inline void merge_across(V* v) {
  if constexpr (span <= lanes<V>) {
#pragma GCC unroll 8
    for (int i = 0; i < rows / 2; ++i) {
      V& mirror = v[rows - 1 - i];
      V low = v[i];
      V high = rearrange<Pattern::swap, span - 1>(mirror, mirror);
      order(low, high);
      const V rest = rearrange<Pattern::blend, span / 2>(high, low);
      v[i] = settle_across<span / 4>(rearrange<Pattern::blend, span / 2>(low, high));
      mirror = settle_across<span / 4>(rearrange<Pattern::swap, span - 1>(rest, rest));
    }
    settle_down<rows>(v);
    merge_across<rows, 2 * span>(v);
  }
}

/// Stores lane 0 of every vector, then lane 1, and so on.
template <int rows, int rounds_left = rows / 2, class V>
[[gnu::always_inline]] inline void transpose(const V* v, V* out) {
  V zipped[rows];
  V* const to = rounds_left > 1 ? zipped : out;
#pragma GCC unroll 8
  for (int i = 0; i < rows / 2; ++i) {
    to[2 * i] = rearrange<Pattern::zip, 0>(v[i], v[i + rows / 2]);
    to[2 * i + 1] = rearrange<Pattern::zip, 1>(v[i], v[i + rows / 2]);
  }
  if constexpr (rounds_left > 1) transpose<rows, rounds_left / 2>(zipped, out);
}

template <class Key>
inline constexpr Key greatest_key = std::is_integral_v<Key> ? std::numeric_limits<Key>::max()
                                                            : std::numeric_limits<Key>::infinity();

/// Sorts keys that fill at least half of `rows` vectors.
template <int rows, class Key>
[[gnu::noinline]] void sort_in_registers(Key* keys, std::int64_t count) {
  using V = Vector<Key>;
  using Mask = decltype(V{} < V{});
  constexpr int width = lanes<V>;
  const std::int64_t last = count - width;
  V v[rows];
#pragma GCC unroll 16
  for (int i = 0; i < rows; ++i) {
    // A vector that would pass the end is loaded from further back, and padded where it repeats.
    const int repeated = i < rows / 2 || i * width < last ? 0 : static_cast<int>(i * width - last);
    v[i] = load_unaligned<V>(keys + i * width - repeated);
    if (i >= rows / 2) v[i] = lane_numbers<Mask>() < repeated ? V{} + greatest_key<Key> : v[i];
  }
  sort_down<rows>(v);
  merge_across<rows, 2>(v);
  V sorted[rows];
  transpose<rows>(v, sorted);
#pragma GCC unroll 16
  for (int i = 0; i < rows; ++i) {
    const std::int64_t at = i < rows / 2 || i * width < last ? i * width : last;
    store_unaligned(keys + at, load_unaligned<V>(reinterpret_cast<const Key*>(sorted) + at));
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::generic
