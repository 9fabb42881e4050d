#include "engine/integer_kernels.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "core/parallel.hpp"
#include "cpu/long_work.hpp"
#include "cpu/sequence_kernels.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

/// Positions are read as unsigned, so that one comparison checks both ends of their range.
using Word = std::uint64_t;

struct Line {
  explicit Line(const View& view)
      : data(view.as<Word>()), stride(view.strides[0]), length(view.shape[0]) {}
  Word operator[](std::int64_t i) const { return data[i * stride]; }

  const Word* data;
  std::int64_t stride;
  std::int64_t length;
};

/// Whether `holds(begin, end)` is true of every tile of [0, count). A tile stays in the cache.
template <class Holds>
bool for_all_tiles(std::int64_t count, Holds holds) {
  constexpr std::int64_t tile = 1024;
  std::atomic<bool> all_hold = true;
  parallel_for(count, 4 * tile, [&](std::int64_t begin, std::int64_t end) {
    for (; begin < end; begin += tile) {
      if (!holds(begin, std::min(begin + tile, end))) all_hold = false;
    }
  });
  return all_hold;
}

/// For each byte, a word with one of its bits in each byte.
constexpr std::array<Word, 256> spread_bits(bool little) {
  std::array<Word, 256> words{};
  for (Word byte = 0; byte < words.size(); ++byte) {
    for (int bit = 0; bit < 8; ++bit)
      words[byte] |= (byte >> bit & 1) << 8 * (little ? bit : 7 - bit);
  }
  return words;
}

class CpuIntegers final : public engine::IntegerKernels {
 public:
  std::pair<std::int64_t, std::int64_t> extremes(const View& positions) const override {
    const Line line(positions);
    const auto unlocked = unlock_if_long(line.length);
    std::int64_t least = INT64_MAX;
    std::int64_t greatest = INT64_MIN;
    for (std::int64_t i = 0, j = line.length - 1; i <= j; ++i, --j) {
      const auto a = static_cast<std::int64_t>(line[i]);
      const auto b = static_cast<std::int64_t>(line[j]);
      least = std::min(least, std::min(a, b));
      greatest = std::max(greatest, std::max(a, b));
    }
    return {least, greatest};
  }

  void count(const View& positions, const View& totals) const override {
    const Line line(positions);
    auto* const bins = totals.as<std::int64_t>();
    const std::int64_t size = totals.shape[0];
    parallel_for(size, 32 << 10, [=](std::int64_t begin, std::int64_t end) {
      std::fill(bins + begin, bins + end, 0);
    });
    const auto unlocked = unlock_if_long(line.length);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < line.length; ++i) {
      const Word bin = line[i];
      if (bin < static_cast<Word>(size)) ++bins[bin];
    }
  }

  bool unravel(const View& positions, const Shape& shape, const View& out) const override {
    return for_all_tiles(positions.shape[0], [&](std::int64_t begin, std::int64_t end) {
      const Line line(positions);
      const Word size = shape.product();
      Word* const rest = out.as<Word>();
      for (std::int64_t i = begin; i < end; ++i) {
        rest[i] = line[i];
        if (rest[i] >= size) return false;
      }
      for (int axis = shape.size() - 1; axis > 0; --axis) {
        const Word length = shape[axis];
        Word* const coordinates = rest + axis * line.length;
        for (std::int64_t i = begin; i < end; ++i) {
          const Word position = rest[i];
          coordinates[i] = position % length;
          rest[i] = position / length;
        }
      }
      return true;
    });
  }

  bool ravel(std::span<const View> coordinates, const Shape& shape,
             const View& out) const override {
    return for_all_tiles(coordinates[0].shape[0], [&](std::int64_t begin, std::int64_t end) {
      Word* const flat = out.as<Word>();
      std::fill(flat + begin, flat + end, 0);
      for (int axis = 0; axis < shape.size(); ++axis) {
        const Line line(coordinates[axis]);
        const Word length = shape[axis];
        for (std::int64_t i = begin; i < end; ++i) {
          const Word coordinate = line[i];
          if (coordinate >= length) return false;
          flat[i] = flat[i] * length + coordinate;
        }
      }
      return true;
    });
  }

  void pack_bits(const View& flags, bool little, const View& out) const override {
    static const auto pack_flags = ARGAND_DISPATCH(pack_flags);
    const std::int64_t length = flags.shape.back();
    const std::int64_t row_bytes = out.shape.back();
    parallel_for(out.shape.product(), 16 << 10, [&](std::int64_t i, std::int64_t end) {
      for (std::int64_t row = i / row_bytes; i < end; i = ++row * row_bytes) {
        const std::int64_t first = 8 * (i - row * row_bytes);
        pack_flags(flags.as<std::uint8_t>() + row * length + first,
                   std::min(length - first, 8 * (end - i)), little, out.as<std::uint8_t>() + i);
      }
    });
  }

  void unpack_bits(const View& bytes, bool little, const View& out) const override {
    static constexpr std::array tables{spread_bits(false), spread_bits(true)};
    parallel_for(bytes.shape.product(), 16 << 10, [&](std::int64_t i, std::int64_t end) {
      const auto* const from = bytes.as<std::uint8_t>();
      Word* const to = out.as<Word>();
      const auto& words = tables[little ? 1 : 0];
#pragma GCC unroll 4
      for (; i < end; ++i) to[i] = words[from[i]];
    });
  }
};

const engine::Registration<engine::IntegerKernels, CpuIntegers> integers_registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
