#include "engine/random.hpp"

#include <algorithm>
#include <cstring>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/long_work.hpp"
#include "cpu/random_kernels.hpp"
#include "cpu/tile_kernel.hpp"
#include "engine/backend.hpp"
#include "math/random_draws.hpp"

namespace argand::cpu {
namespace {

using engine::Affine;
using engine::RandomStream;
using Word = std::uint64_t;

constexpr std::int64_t tile_bytes = 4096;
constexpr std::int64_t tile_words = tile_bytes / sizeof(Word);
constexpr std::int64_t tiles_per_thread = 4;

/// The stream's bytes from `offset`, which is a whole number of blocks.
void read_stream(RandomStream stream, std::int64_t offset, std::int64_t bytes, void* out,
                 Word attempt = 0) {
  static const auto random_blocks = ARGAND_DISPATCH(random_blocks);
  random_blocks(stream.seed, stream.first + offset / RandomStream::block_bytes, attempt, out,
                ceil_div(bytes, RandomStream::block_bytes));
}

/// Fills `out` tile by tile. `shape(tile, start, count)` turns random bits into the values from
/// `start` on, in place.
template <class T, class Shaper>
void fill(RandomStream stream, const View& out, Shaper shape) {
  constexpr std::int64_t size = sizeof(T);
  const std::int64_t total = out.shape.product() * itemsize(out.dtype);
  parallel_for(ceil_div(total, tile_bytes), tiles_per_thread,
               [&](std::int64_t i, std::int64_t end) {
                 alignas(64) T last[tile_bytes / size];
                 for (; i < end; ++i) {
                   const std::int64_t offset = i * tile_bytes;
                   const std::int64_t bytes = std::min(tile_bytes, total - offset);
                   T* const to = out.as<T>() + offset / size;
                   T* const tile = bytes == tile_bytes ? to : last;
                   read_stream(stream, offset, bytes, tile);
                   shape(tile, offset / size, bytes / size);
                   if (tile != to) std::memcpy(to, tile, bytes);
                 }
               });
}

template <class T>
const RandomKernels<T>& kernels() {
  static const RandomKernels<T> found = [] {
    if constexpr (sizeof(T) == 4) {
      return ARGAND_DISPATCH(random_kernels_float32)();
    } else {
      return ARGAND_DISPATCH(random_kernels_float64)();
    }
  }();
  return found;
}

template <class T>
void apply(Affine map, T* tile, std::int64_t count) {
  if (map.scale == 1 && map.shift == 0) return;
  kernels<T>().affine(tile, static_cast<T>(map.scale), static_cast<T>(map.shift), count);
}

template <class T>
void fill_uniform(RandomStream stream, Affine map, const View& out) {
  fill<T>(stream, out, [map](T* tile, std::int64_t /*start*/, std::int64_t count) {
    kernels<T>().to_uniform(tile, count);
    apply(map, tile, count);
  });
}

/// Box and Muller's method: each pair of values is sqrt(-log(u)) at a uniform angle, scaled.
template <class T>
void fill_normal(RandomStream stream, Affine map, const View& out) {
  const auto find = [](engine::Op op) {
    return ARGAND_DISPATCH(find_op_kernel)(op, dtype_of<T>, RealOperand::none);
  };
  static const TileKernel log = find(engine::Op::log);
  static const TileKernel polar = find(engine::Op::polar);
  const T factor = is_complex(out.dtype) ? -1 : -2;
  fill<T>(stream, out, [factor, map](T* tile, std::int64_t /*start*/, std::int64_t count) {
    alignas(64) T radii[tile_bytes / sizeof(T) / 2];
    alignas(64) T angles[tile_bytes / sizeof(T) / 2];
    const auto bytes = [](T* values) { return reinterpret_cast<std::byte*>(values); };
    const std::int64_t pairs = ceil_div(count, 2);
    // The elementwise kernels run on, and are slower on stray values.
    const std::int64_t padded = round_up(pairs, max_block);
    kernels<T>().to_disc(tile, radii, angles, padded);
    log({{bytes(radii)}, bytes(radii), pairs, 0, 0});
    kernels<T>().scaled_root(radii, factor, padded);
    polar({{bytes(radii), bytes(angles)}, bytes(tile), pairs, 0, result_bit});
    apply(map, tile, count);
  });
}

/// Another word for `position`, from streams that nothing else reads.
[[gnu::noinline]] Word redraw(RandomStream stream, std::int64_t position, Word attempt) {
  Word words[2 * max_block];
  read_stream(stream, position / 2 * RandomStream::block_bytes, 1, words, attempt);
  return words[position % 2];
}

/// An unbiased integer in [0, bound), from the stream's `word` at `position`.
Word below(Word bound, Word word, RandomStream stream, std::int64_t position) {
  return math::draws::below(bound, word,
                            [&](Word attempt) { return redraw(stream, position, attempt); });
}

/// Fisher and Yates's shuffle, grown from the front.
void fill_permutation(RandomStream stream, std::int64_t* order, std::int64_t total) {
  constexpr std::int64_t ahead = 32;
  alignas(64) Word picks[tile_words + ahead];
  for (std::int64_t start = 0; start < total; start += tile_words) {
    const std::int64_t count = std::min(tile_words, total - start);
    read_stream(stream, start * sizeof(Word), count * sizeof(Word), picks);
    for (std::int64_t i = 0; i < count; ++i) {
      picks[i] = below(start + i + 1, picks[i], stream, start + i);
    }
    std::fill_n(picks + count, ahead, 0);
    for (std::int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(order + picks[i + ahead], 1);
      order[start + i] = order[picks[i]];
      order[picks[i]] = start + i;
    }
  }
}

class Philox final : public engine::RandomSource {
 public:
  void uniform(RandomStream stream, Affine map, const View& out) const override {
    const bool is_single = real_type(out.dtype) == DType::float32;
    (is_single ? fill_uniform<float> : fill_uniform<double>)(stream, map, out);
  }

  void normal(RandomStream stream, Affine map, const View& out) const override {
    const bool is_single = real_type(out.dtype) == DType::float32;
    (is_single ? fill_normal<float> : fill_normal<double>)(stream, map, out);
  }

  void integers(RandomStream stream, Word low, Word span, const View& out) const override {
    fill<Word>(stream, out, [=](Word* tile, std::int64_t start, std::int64_t count) {
      const Word bound = span + 1;
      const Word first = low;
      if (bound == 0) return;
      for (std::int64_t i = 0; i < count; ++i) {
        tile[i] = first + below(bound, tile[i], stream, start + i);
      }
    });
  }

  void permutation(RandomStream stream, const View& out) const override {
    const auto unlocked = unlock_if_long(out.shape[0]);
    fill_permutation(stream, out.as<std::int64_t>(), out.shape[0]);
  }
};

const engine::Registration<engine::RandomSource, Philox> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
