#pragma once

#include "cuda/kernels/item.hpp"

#ifdef ARGAND_ITEM_KERNELS
#include "cuda/kernels/apply.hpp"
#include "math/philox.hpp"
#include "math/random_draws.hpp"
#endif

namespace argand::gpu::items {

struct RandomStream {
  Word seed, first;
};

/// An item is one of Philox's blocks, and gives the parts that lie at its place.
struct DrawReals {
  static constexpr Name name{"random", "DrawReals"};

  template <class T>
  ARGAND_INLINE void at(Index block) const;

  RandomStream stream;
  /// For normal values, what turns a logarithm into a squared radius. For uniform ones, 0.
  double factor;
  double scale, shift;
  char* out;
  Index count;
};

/// Value i is from `low` to `low + span + i * growth`.
struct DrawIntegers {
  static constexpr Name name{"random", "DrawIntegers"};

  template <class T>
  ARGAND_INLINE void at(Index i) const;

  RandomStream stream;
  Word low, span, growth;
  Word* out;
};

/// The result of Fisher and Yates's shuffle, whose step i moves the value at `picks[i]` to place i
/// and puts i there. Each item follows its own value back in time, through about log(count) moves.
struct TraceShuffle {
  static constexpr Name name{"random", "TraceShuffle"};

  ARGAND_INLINE void at(Index i) const {
    Index place = i;
    for (Index now = count;; now = place, place = picks[place]) {
      const Index earlier = partition_point(count, [&](Index k) {
        return sorted_picks[k] < place || (sorted_picks[k] == place && steps[k] < now);
      });
      if (earlier > 0 && sorted_picks[earlier - 1] == place) {
        out[i] = steps[earlier - 1];
        return;
      }
    }
  }

  const Index* picks;
  const Index* sorted_picks;
  const Index* steps;  ///< The step of each sorted pick. Those of equal picks ascend.
  Index count;
  Index* out;
};

#ifdef ARGAND_ITEM_KERNELS
ARGAND_INLINE math::PhiloxBlock<Word> random_block(RandomStream stream, Index block, Word attempt) {
  return math::philox<Word>(
      {stream.first + block, attempt}, stream.seed,
      [](Word word, unsigned n) { return Word{static_cast<unsigned>(word)} * n; });
}

template <class T>
ARGAND_INLINE void DrawReals::at(Index block) const {
  namespace draws = math::draws;
  using Bits = Choose<sizeof(T) == 4, unsigned, Word>;
  constexpr int per_block = 16 / sizeof(T);
  Bits bits[per_block];
  const auto words = random_block(stream, block, 0);
  memcpy(bits, &words, sizeof bits);

  T values[per_block];
  for (int k = 0; k < per_block; k += 2) {
    if (factor == 0) {
      values[k] = draws::fraction<T, T, int>(bits[k]);
      values[k + 1] = draws::fraction<T, T, int>(bits[k + 1]);
    } else {
      const T logarithm = apply<op::log>(draws::positive_fraction<T, T, int>(bits[k]));
      const auto pair = apply<op::polar>(apply<op::sqrt>(logarithm * static_cast<T>(factor)),
                                         draws::angle<T, T, int>(bits[k + 1]));
      values[k] = pair.re;
      values[k + 1] = pair.im;
    }
  }
  const bool is_mapped = scale != 1 || shift != 0;
  for (int k = 0; k < per_block; ++k) {
    if (block * per_block + k >= count) return;
    reinterpret_cast<T*>(out)[block * per_block + k] =
        is_mapped ? values[k] * static_cast<T>(scale) + static_cast<T>(shift) : values[k];
  }
}

template <class T>
ARGAND_INLINE void DrawIntegers::at(Index i) const {
  const auto draw = [&](Word attempt) {
    const auto block = random_block(stream, i / 2, attempt);
    return i % 2 == 0 ? block.low : block.high;
  };
  const T bound = span + i * growth + 1;
  out[i] = bound == 0 ? draw(0) : low + math::draws::below(bound, draw(0), draw);
}
#endif

}  // namespace argand::gpu::items
