#include "cpu/kernels/sort_network.hpp"
#include "cpu/sort_kernels.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace argand::cpu::ARGAND_TARGET {
namespace {

using namespace generic;

template <class Key>
constexpr int width = lanes<Vector<Key>>;

/// A network gains little on two lanes without a 64-bit comparison, and is slow to compile.
constexpr int most_rows = register_bytes > 16 ? 16 : 4;

template <class Key, int rows = most_rows>
void sort_few(Key* keys, std::int64_t count) {
  if constexpr (rows > 2) {
    if (count <= rows / 2 * width<Key>) return sort_few<Key, rows / 2>(keys, count);
  } else if (count < width<Key>) {
    // Each key bubbles down, without a branch that depends on it.
    for (std::int64_t end = 1; end < count; ++end) {
      Key key = keys[end];
      for (std::int64_t i = 0; i < end; ++i) {
        const Key other = keys[i];
        keys[i] = other < key ? other : key;
        key = other > key ? other : key;
      }
      keys[end] = key;
    }
    return;
  }
  sort_in_registers<rows>(keys, count);
}

#ifdef __AVX2__

#ifndef __AVX512F__
/// For each mask of `count` lanes, the permutation that puts its lanes first, keeping order.
template <int count>
struct Permutations {
  constexpr Permutations() {
    for (int mask = 0; mask < 1 << count; ++mask) {
      int next = 0;
      for (int wanted = 1; wanted >= 0; --wanted) {
        for (int word = 0; word < 8; ++word) {
          if ((mask >> word * count / 8 & 1) == wanted) of[mask][next++] = word;
        }
      }
    }
  }
  alignas(32) int of[1 << count][8]{};
};
template <int count>
constexpr Permutations<count> permutations;
#endif

/// The two ends of a partition. A vector's room must be free at each.
template <class Key>
struct Ends {
  using V = Vector<Key>;

  /// Adds the last `count` lanes of `v`, each to its end.
  [[gnu::always_inline]] void add(V v, int count = width<Key>) {
    const unsigned used = ((1U << count) - 1) << (width<Key> - count);
#ifdef __AVX512F__
    const auto bits = __m512i(v);
    const auto is_low = __m512i(v < pivot);
    const unsigned lows =
        used & (sizeof(Key) == 4 ? _mm512_movepi32_mask(is_low) : _mm512_movepi64_mask(is_low));
    const int low_count = __builtin_popcount(lows);
    const unsigned high_lanes = (1U << (count - low_count)) - 1;
    Key* const highs = high - (count - low_count);
    if constexpr (sizeof(Key) == 4) {
      _mm512_storeu_si512(low, _mm512_mask_compress_epi32(bits, lows, bits));
      _mm512_mask_storeu_epi32(highs, high_lanes,
                               _mm512_mask_compress_epi32(bits, used ^ lows, bits));
    } else {
      _mm512_storeu_si512(low, _mm512_mask_compress_epi64(bits, lows, bits));
      _mm512_mask_storeu_epi64(highs, high_lanes,
                               _mm512_mask_compress_epi64(bits, used ^ lows, bits));
    }
#else
    unsigned lows = sizeof(Key) == 4 ? _mm256_movemask_ps(__m256(v < pivot))
                                     : _mm256_movemask_pd(__m256d(v < pivot));
    if (count != width<Key>) lows &= used;
    const std::int64_t low_count = __builtin_popcountll(lows);
    const __m256i arranged = _mm256_permutevar8x32_epi32(
        __m256i(v), load_unaligned<__m256i>(permutations<width<Key>>.of[lows]));
    store_unaligned(low, arranged);
    store_unaligned(high - width<Key>, arranged);
#endif
    low += low_count;
    high += low_count - count;
  }

  V pivot;
  Key* low;
  Key* high;
};

/// In place. Three groups of vectors are set aside to make room, and each later one is read from
/// the end with less of it. A group is read one step early, so that no load waits for a count.
template <class Key>
std::int64_t partition(Key* keys, std::int64_t count, Key pivot) {
  using V = Vector<Key>;
  constexpr int step = width<Key>;
  constexpr int group = 4;
  V held[3 * group];
#pragma GCC unroll 12
  for (int i = 0; i < 3 * group; ++i) {
    held[i] =
        load_unaligned<V>(i < 2 * group ? keys + i * step : keys + count - (3 * group - i) * step);
  }
  const auto odd = static_cast<int>(count % step);
  const Key* front = keys + 2 * group * step + odd;
  const Key* back = keys + count - group * step;
  Ends<Key> ends{V{} + pivot, keys, keys + count};
  const auto claim = [&](std::int64_t length) {
    // Arithmetic, since a branch here is mispredicted.
    const std::int64_t ahead = -std::int64_t{front - ends.low < ends.high - back};
    back -= length & ~ahead;
    const Key* from = back + ((front - back) & ahead);
    front += length & ahead;
    return from;
  };
  ends.add(load_unaligned<V>(front - step), odd);
  while ((back - front) % (group * step) != 0) ends.add(load_unaligned<V>(claim(step)));
  while (front != back) {
    const Key* from = claim(group * step);
    V next[group];
#pragma GCC unroll 4
    for (int i = 0; i < group; ++i) next[i] = load_unaligned<V>(from + i * step);
#pragma GCC unroll 4
    for (int i = 0; i < group; ++i) {
      ends.add(held[i]);
      held[i] = next[i];
    }
  }
#pragma GCC unroll 12
  for (const V& v : held) ends.add(v);
  return ends.low - keys;
}

#else

template <class Key>
std::int64_t partition(Key* keys, std::int64_t count, Key pivot) {
  std::int64_t lows = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const Key key = keys[i];
    keys[i] = keys[lows];
    keys[lows] = key;
    lows += std::int64_t{key < pivot};
  }
  return lows;
}

#endif

template <class T>
using Word = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

/// Maps words through `function`, which takes a whole vector and a vector of one alike.
template <class W, class Function>
[[gnu::always_inline]] inline void map_words(const void* in, void* out, std::int64_t count,
                                             Function function) {
  const auto run = [&]<class V>(V /*type*/, std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; i += lanes<V>) {
      store_unaligned(static_cast<W*>(out) + i,
                      function(load_unaligned<V>(static_cast<const W*>(in) + i)));
    }
  };
  const std::int64_t whole = count - count % width<W>;
  run(Vector<W>{}, 0, whole);
  run(Vector<W, sizeof(W)>{}, whole, count);
}

/// Between a float's bits and an integer of the same order, either way.
template <class T, class V>
[[gnu::always_inline]] inline V reorder(V bits) {
  if constexpr (std::is_same_v<T, float>) bits ^= bits >> 31 & 0x7FFFFFFF;
  return bits;
}

template <class T>
bool encode(const void* values, void* keys, std::int64_t count, std::uint64_t flip) {
  using W = Word<T>;
  constexpr W sign = std::numeric_limits<W>::min();
  Vector<W> unusual{};
  map_words<W>(values, keys, count, [&]<class V>(V bits) {
    V key = bits ^ static_cast<W>(flip);
    if constexpr (std::is_floating_point_v<T>) {
      constexpr auto infinity = __builtin_bit_cast(W, greatest_key<T>);
      const V is_nan = (bits & ~sign) > infinity;
      const V lost = is_nan | (bits == sign);
      if constexpr (lanes<V> == 1) {
        unusual |= lost[0];
      } else {
        unusual |= lost;
      }
      key = is_nan ? V{} + infinity : key;
    }
    return reorder<T>(key);
  });
  W any = 0;
  for (int i = 0; i < width<W>; ++i) any |= unusual[i];
  return any != 0;
}

template <class T>
void decode(void* keys, std::int64_t count, std::uint64_t flip) {
  if (flip == 0 && !std::is_same_v<T, float>) return;
  map_words<Word<T>>(keys, keys, count,
                     [&](auto key) { return reorder<T>(key) ^ static_cast<Word<T>>(flip); });
}

template <class T>
void pack(const void* values, std::uint64_t* __restrict words, std::int64_t begin, std::int64_t end,
          Packing packing) {
  constexpr std::int64_t block = 16;  // The compiler vectorises a loop of a fixed length.
  const auto fill = [&](std::int64_t i) {
    words[i] = packing.word(static_cast<const T*>(values), i);
  };
  for (; begin + block <= end; begin += block) {
    for (std::int64_t i = 0; i < block; ++i) fill(begin + i);
  }
  for (; begin < end; ++begin) fill(begin);
}

void unpack(std::uint64_t* words, std::int64_t count, std::uint64_t mask) {
  map_words<std::uint64_t>(words, words, count, [mask](auto word) { return word & mask; });
}

template <class Key>
constexpr SortKernels<Key> kernels{most_rows * width<Key>, sort_few<Key>, partition<Key>};
template <class T>
constexpr KeyCodec codec{encode<T>, decode<T>, pack<T>};

}  // namespace

SortKernelSet sort_kernels() {
  return {kernels<std::int32_t>, kernels<std::int64_t>, kernels<double>, codec<std::int32_t>,
          codec<std::int64_t>,   codec<float>,          codec<double>,   unpack};
}

}  // namespace argand::cpu::ARGAND_TARGET
