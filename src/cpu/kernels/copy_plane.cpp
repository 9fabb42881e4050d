#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <type_traits>
#include <utility>

#include "cpu/box_copy.hpp"
#include "cpu/kernels/vector.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using namespace generic;

/// Copies of elements of `Size` bytes. A vector's lanes are words, and the widest element takes
/// two.
template <class Word, int Size = sizeof(Word)>
struct Copier {
  using Element = std::conditional_t<Size == sizeof(Word), Word, Vector<Word, Size>>;
  using Wide = Vector<Word>;
  static constexpr std::int64_t size = Size;
  static constexpr int words = Size / sizeof(Word);
  static constexpr int width = register_bytes / Size;

  /// The vector whose element i is element `First + Step * i` of `a` followed by `b`.
  template <int First, int Step>
  static Wide pick(Wide a, Wide b) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return __builtin_shufflevector(a, b, ((First + Step * (I / words)) * words + I % words)...);
    }(std::make_integer_sequence<int, width * words>{});
  }

  static void strided(std::byte* to, const std::byte* from, CopyAxis axis) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < axis.length; ++i) {
      store_unaligned(to + i * axis.to, load_unaligned<Element>(from + i * axis.from));
    }
  }

  static void fill(std::byte* to, const std::byte* from, std::int64_t count) {
    if (count < width) return strided(to, from, {count, size, 0});
    const Wide wide = [from]<int... I>(std::integer_sequence<int, I...>) {
      return Wide{load_unaligned<Word>(from + I % words * sizeof(Word))...};
    }(std::make_integer_sequence<int, width * words>{});
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < count - width; i += width) store_unaligned(to + i * size, wide);
    store_unaligned(to + (count - width) * size, wide);
  }

  /// Elements 0, 2, 4 and so on of two vectors.
  static Wide every_other(const std::byte* from) {
    if constexpr (register_bytes == 32 && Size < 16) {
      // A shuffle that crosses the halves of a vector is slow, and loads can do that part.
      const Wide a = load_pieces<2>(from, 32);
      const Wide b = load_pieces<2>(from + 16, 32);
      constexpr int half = width / 2;
      return [&]<int... I>(std::integer_sequence<int, I...>) {
        return __builtin_shufflevector(
            a, b, (I / half * half + 2 * I % half + 2 * (I % half) / half * width)...);
      }(std::make_integer_sequence<int, width>{});
    } else {
      return pick<0, 2>(load_unaligned<Wide>(from), load_unaligned<Wide>(from + register_bytes));
    }
  }

  /// A vector of one or two pieces of 16 bytes, which lie `step` apart.
  template <int Pieces>
  [[gnu::always_inline]] static auto load_pieces(const std::byte* from,
                                                 [[maybe_unused]] std::int64_t step) {
#ifdef __AVX2__
    if constexpr (Pieces == 2) {
      return Vector<Word, 32>(_mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + step),
                                                  reinterpret_cast<const __m128i*>(from)));
    } else
#endif
      return load_unaligned<Vector<Word, 16>>(from);
  }

  /// Fills a contiguous row from every `Step`th element. The last vector overlaps the one before.
  template <int Step>
  static void gather_row(std::byte* to, const std::byte* from, std::int64_t count) {
    const auto copy_vector = [&](std::int64_t i) {
      const std::byte* source = from + i * Step * size;
      if constexpr (Step == 1) {
        store_unaligned(to + i * size, load_unaligned<Wide>(source));
      } else if constexpr (Step == -1) {
        const auto wide = load_unaligned<Wide>(source - (width - 1) * size);
        store_unaligned(to + i * size, pick<width - 1, -1>(wide, wide));
      } else {
        store_unaligned(to + i * size, every_other(source));
      }
    };
    // With a step of 2 a vector reads one element too many, so the last element goes alone.
    const std::int64_t vectorised = Step == 2 ? count - 1 : count;
    for (std::int64_t i = 0; i + width < vectorised; i += width) copy_vector(i);
    copy_vector(vectorised - width);
    if constexpr (Step == 2)
      strided(to + vectorised * size, from + vectorised * 2 * size, {1, 0, 0});
  }

  /// For a source that is contiguous down the columns: square blocks through 16-byte registers, or
  /// `Pieces` of them side by side through wider ones.
  template <int Pieces = register_bytes == 16 ? 1 : 2>
  static void transpose(std::byte* to, const std::byte* from, CopyAxis rows, CopyAxis columns) {
    constexpr int side = 16 / Size;
    constexpr int across = Pieces * side;
    if constexpr (Pieces > 1) {
      if (columns.length < across) return transpose<1>(to, from, rows, columns);
    }
    using Row = Vector<Word, 16 * Pieces>;
    const auto zip = []<int... I>(Row a, Row b, Row* out, std::integer_sequence<int, I...>) {
      out[0] = __builtin_shufflevector(a, b, (I / side * side + I % side / 2 + I % 2 * across)...);
      out[1] = __builtin_shufflevector(
          a, b, (I / side * side + I % side / 2 + I % 2 * across + side / 2)...);
    };
    const auto copy_block = [&](std::int64_t row,
                                std::int64_t column) __attribute__((always_inline)) {
      Row block[2][side];
#pragma GCC unroll 16
      for (int i = 0; i < side; ++i) {
        block[0][i] = load_pieces<Pieces>(from + row * size + (column + i) * columns.from,
                                          side * columns.from);
      }
      int current = 0;
#pragma GCC unroll 4
      for (int span = 1; span < side; span *= 2, current ^= 1) {
#pragma GCC unroll 8
        for (int i = 0; i < side / 2; ++i) {
          zip(block[current][i], block[current][i + side / 2], &block[current ^ 1][2 * i],
              std::make_integer_sequence<int, across>{});
        }
      }
#pragma GCC unroll 16
      for (int i = 0; i < side; ++i) {
        store_unaligned(to + (row + i) * rows.to + column * size, block[current][i]);
      }
    };
    // The last block of a row or column overlaps the one before.
    const auto within = [](std::int64_t start, std::int64_t block, std::int64_t length) {
      return start + block <= length ? start : length - block;
    };
    // Each row gets a cache line's worth at a time, since rows may all compete for one cache set.
    constexpr int blocks_per_line = 4 / Pieces;
    for (std::int64_t first = 0; first < columns.length; first += blocks_per_line * across) {
      for (std::int64_t row = 0; row < rows.length; row += side) {
#pragma GCC unroll 2
        for (int i = 0; i < blocks_per_line; ++i) {
          if (first + i * across >= columns.length) break;
          copy_block(within(row, side, rows.length),
                     within(first + i * across, across, columns.length));
        }
      }
    }
  }

  static void plane(std::byte* to, const std::byte* from, CopyAxis rows, CopyAxis columns) {
    const auto each_row = [&](auto copy_row) {
      for (std::int64_t i = 0; i < rows.length; ++i) {
        copy_row(to + i * rows.to, from + i * rows.from, columns.length);
      }
    };
    if (columns.to == size && columns.length >= width) {
      if (columns.from == size) return each_row(gather_row<1>);
      if (columns.from == 0) return each_row(fill);
      if (columns.from == -size) return each_row(gather_row<-1>);
      if (columns.from == 2 * size && columns.length > width) return each_row(gather_row<2>);
    }
    if constexpr (words == 1) {
      if (rows.length * size >= 16 && columns.length * size >= 16) {
        if (columns.to == size && rows.from == size) return transpose(to, from, rows, columns);
        if (rows.to == size && columns.from == size) return transpose(to, from, columns, rows);
      }
    }
    each_row([&](std::byte* row_to, const std::byte* row_from, std::int64_t /*count*/) {
      strided(row_to, row_from, columns);
    });
  }
};

/// Copies elements of more than `Piece` bytes, and at most twice that, as two overlapping pieces.
template <int Piece = widest_copied / 2>
void copy_in_pieces(std::byte* to, const std::byte* from, CopyAxis rows, CopyAxis columns,
                    std::int64_t size) {
  if constexpr (Piece > 2) {
    if (size <= Piece) return copy_in_pieces<Piece / 2>(to, from, rows, columns, size);
  }
  constexpr int move = Piece < register_bytes ? Piece : register_bytes;
  const auto copy = [&](std::int64_t i, std::int64_t offset) {
    store_unaligned(to + i * columns.to + offset,
                    load_unaligned<Vector<std::uint8_t, move>>(from + i * columns.from + offset));
  };
  for (std::int64_t row = 0; row < rows.length; ++row, to += rows.to, from += rows.from) {
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < columns.length; ++i) {
      for (std::int64_t at = 0; at < Piece; at += move) {
        copy(i, at);
        copy(i, at + size - Piece);
      }
    }
  }
}

template <class Function>
void with_copier(std::int64_t size, Function function) {
  switch (size) {
    case 1:
      return function(Copier<std::uint8_t>{});
    case 2:
      return function(Copier<std::uint16_t>{});
    case 4:
      return function(Copier<std::uint32_t>{});
    case 8:
      return function(Copier<std::uint64_t>{});
    default:
      return function(Copier<std::uint64_t, 16>{});
  }
}

}  // namespace

void copy_plane(std::byte* to, const std::byte* from, const CopyAxis& rows, const CopyAxis& columns,
                std::int64_t size) {
  if (size > 16 || (size & (size - 1)) != 0) return copy_in_pieces(to, from, rows, columns, size);
  with_copier(size, [&](auto copier) { copier.plane(to, from, rows, columns); });
}

void fill_elements(std::byte* to, const std::byte* element, std::int64_t count, std::int64_t size) {
  with_copier(size, [&](auto copier) { copier.fill(to, element, count); });
}

void fill_split(std::byte* to, const std::byte* element, std::int64_t count, std::int64_t size) {
  const auto fill = [&]<class Word>(Word /*part*/) {
    const Vector<Word> re = Vector<Word>{} + load_unaligned<Word>(element);
    const Vector<Word> im = Vector<Word>{} + load_unaligned<Word>(element + sizeof(Word));
    for (std::size_t at = 0; at < 2 * count * sizeof(Word); at += 2 * sizeof re) {
      store_unaligned(to + at, re);
      store_unaligned(to + at + sizeof re, im);
    }
  };
  return size == 8 ? fill(std::uint32_t{}) : fill(std::uint64_t{});
}

}  // namespace argand::cpu::ARGAND_TARGET
