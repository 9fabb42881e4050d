#include "engine/mask.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <vector>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/box_copy.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using Word = std::uint64_t;

/// The fewest flags for which counting is worth a thread.
constexpr std::int64_t count_grain = 128 << 10;

std::int64_t count_nonzero_bytes(const std::byte* flags, std::int64_t count) {
  using Bytes [[gnu::vector_size(16)]] = std::uint8_t;
  constexpr std::int64_t step = 4 * sizeof(Bytes);
  constexpr std::int64_t before_overflow = 63 * step;
  std::int64_t zeros = 0;
  std::int64_t i = 0;
  while (i + step <= count) {
    Bytes totals{};
    for (const std::int64_t last = std::min(i + before_overflow, count) - step; i <= last;
         i += step) {
      const auto is_zero = [&](int part) {
        Bytes bytes;
        std::memcpy(&bytes, flags + i + part * sizeof bytes, sizeof bytes);
        return bytes == 0;
      };
      totals -= Bytes((is_zero(0) + is_zero(1)) + (is_zero(2) + is_zero(3)));
    }
    for (std::size_t lane = 0; lane < sizeof totals; ++lane) zeros += totals[lane];
  }
  return count - zeros - std::count(flags + i, flags + count, std::byte{0});
}

/// Bit i says whether byte i of 64 is non-zero.
Word nonzero_bits(const std::byte* flags) {
  constexpr Word low_bits = 0x7F7F7F7F7F7F7F7F;
  Word bits = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 64; i += 8) {
    Word word = 0;
    std::memcpy(&word, flags + i, sizeof word);
    const Word top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
    bits |= top_bits * 0x0002040810204081 >> 56 << i;
  }
  return bits;
}

/// A stretch of a mask, whose true flags are those from `first` up to `last` of all its true ones.
struct Stretch {
  /// Calls `visit(position, turn, count)` for runs of true flags. It never goes past `last`, even
  /// if another thread has changed the mask since it was counted.
  template <class Visit>
  void for_each_run(Visit visit) const {
    const std::int64_t stop = last;
    std::int64_t turn = first;
    std::int64_t i = begin;
    for (; i + 64 <= end && turn != stop; i += 64) {
      Word bits = nonzero_bits(flags + i);
      if (bits == ~Word{0} && turn + 64 <= stop) {
        const std::int64_t room = std::min(end - i, stop - turn);
        const auto* gap = static_cast<const std::byte*>(std::memchr(flags + i + 64, 0, room - 64));
        const std::int64_t count = (gap != nullptr ? gap - (flags + i) : room) / 64 * 64;
        visit(i, turn, count);
        turn += count;
        i += count - 64;
        continue;
      }
      for (; bits != 0 && turn != stop; bits &= bits - 1)
        visit(i + std::countr_zero(bits), turn++, 1);
    }
    for (; i < end && turn != stop; ++i) {
      if (flags[i] != std::byte{0}) visit(i, turn++, 1);
    }
  }

  const std::byte* flags;
  std::int64_t begin, end;
  std::int64_t first, last;
};

/// Shares out a mask of `total` true flags, each of which costs `item_bytes` to handle.
void for_stretches(const View& mask, std::int64_t total, std::int64_t item_bytes,
                   FunctionRef<void(const Stretch&)> body) {
  constexpr std::int64_t stretch_bytes = 32 << 10;
  const std::int64_t size = mask.shape.product();
  const std::int64_t length =
      round_up(ceil_div(stretch_bytes, std::max<std::int64_t>(item_bytes, 4)), 64);
  if (size + total * item_bytes < 2 * stretch_bytes) return body({mask.data(), 0, size, 0, total});
  const std::int64_t count = ceil_div(size, length);
  const auto end_of = [&](std::int64_t i) { return std::min((i + 1) * length, size); };
  std::vector<std::int64_t> turns(count + 1);
  parallel_for(count, count_grain / length, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i)
      turns[i + 1] = count_nonzero_bytes(mask.data() + i * length, end_of(i) - i * length);
  });
  for (std::int64_t i = 0; i < count; ++i) turns[i + 1] = std::min(turns[i] + turns[i + 1], total);
  parallel_for(count, 1, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) body({mask.data(), i * length, end_of(i), turns[i], turns[i + 1]});
  });
}

/// Splits increasing positions into those of rows of `length`, in `rows`, and those within them.
void split_positions(std::int64_t* positions, std::int64_t* rows, std::int64_t count,
                     std::int64_t length) {
  // Much quicker than a division, and exact for positions below 2^50.
  const double inverse = 1 / static_cast<double>(length);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto row = static_cast<std::int64_t>((static_cast<double>(positions[i]) + 0.5) * inverse);
    rows[i] = row;
    positions[i] -= row * length;
  }
}

/// Copies items of `size` bytes if that is not 0, and otherwise of `bytes`.
template <bool unpacks, int size = 16>
void copy_stretch(const Stretch& stretch, std::byte* table, std::byte* packed, std::int64_t bytes) {
  if constexpr (size > 0) {
    if (bytes != size) return copy_stretch<unpacks, size / 2>(stretch, table, packed, bytes);
    bytes = size;
  }
  stretch.for_each_run([=](std::int64_t position, std::int64_t turn, std::int64_t count) {
    std::byte* const spread = table + position * bytes;
    std::byte* const dense = packed + turn * bytes;
    std::memcpy(unpacks ? spread : dense, unpacks ? dense : spread, count * bytes);
  });
}

template <int size = 16>
void fill_stretch(const Stretch& stretch, std::byte* table, const std::byte* element,
                  std::int64_t bytes) {
  if constexpr (size > 1) {
    if (bytes != size) return fill_stretch<size / 2>(stretch, table, element, bytes);
  }
  static const auto fill_elements = ARGAND_DISPATCH(fill_elements);
  stretch.for_each_run([=](std::int64_t position, std::int64_t /*turn*/, std::int64_t count) {
    if (count > 1) return fill_elements(table + position * size, element, count, size);
    std::memcpy(table + position * size, element, size);
  });
}

template <bool unpacks>
void copy_masked(const View& mask, const View& table, const View& packed) {
  if (packed.shape.contains(0)) return;
  const std::int64_t bytes = packed.shape.product() / packed.shape[0] * itemsize(table.dtype);
  for_stretches(mask, packed.shape[0], bytes, [&](const Stretch& stretch) {
    copy_stretch<unpacks>(stretch, table.data(), packed.data(), bytes);
  });
}

class BitMasker final : public engine::Masker {
 public:
  std::int64_t count_true(const View& mask) const override {
    std::atomic<std::int64_t> total = 0;
    parallel_for(mask.shape.product(), count_grain, [&](std::int64_t begin, std::int64_t end) {
      total += count_nonzero_bytes(mask.data() + begin, end - begin);
    });
    return total;
  }

  void find_true(const View& mask, const View& out) const override {
    const std::int64_t total = out.shape.back();
    for_stretches(mask, total, sizeof total, [&](const Stretch& stretch) {
      std::int64_t* row = out.as<std::int64_t>() + (mask.shape.size() - 1) * total;
      stretch.for_each_run([row](std::int64_t position, std::int64_t turn, std::int64_t count) {
        for (std::int64_t i = 0; i < count; ++i) row[turn + i] = position + i;
      });
      row += stretch.first;
      for (int axis = mask.shape.size() - 1; axis > 0; --axis, row -= total) {
        split_positions(row, row - total, stretch.last - stretch.first, mask.shape[axis]);
      }
    });
  }

  void pack(const View& mask, const View& table, const View& packed) const override {
    copy_masked<false>(mask, table, packed);
  }

  void unpack(const View& mask, const View& table, const View& packed) const override {
    copy_masked<true>(mask, table, packed);
  }

  void fill(const View& mask, const View& table, const Scalar& value) const override {
    constexpr std::int64_t grain = 16 << 10;
    alignas(complex128) std::byte element[sizeof(complex128)];
    value.store(table.dtype, element);
    parallel_for(mask.shape.product(), grain, [&](std::int64_t begin, std::int64_t end) {
      fill_stretch({mask.data(), begin, end, begin, end}, table.data(), element,
                   itemsize(table.dtype));
    });
  }
};

const engine::Registration<engine::Masker, BitMasker> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
