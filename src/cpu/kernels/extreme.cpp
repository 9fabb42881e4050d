#include <type_traits>

#include "cpu/extreme_kernels.hpp"
#include "cpu/kernels/shuffle.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using namespace generic;

// `a != a` finds NaN in scalars and vectors alike.
// NOLINTBEGIN(misc-redundant-expression)

template <class V>
using MaskOf = decltype(V{} < V{});

/// Reads values of type `T`, flipped.
template <class T>
struct Reader {
  using V = Vector<T>;
  using Word = std::remove_cvref_t<decltype(MaskOf<V>{}[0])>;

  [[gnu::always_inline]] V vector(std::int64_t i) const {
    return V(load_unaligned<MaskOf<V>>(values + i) ^ flip);
  }
  [[gnu::always_inline]] T scalar(std::int64_t i) const {
    return __builtin_bit_cast(T, static_cast<Word>(load_unaligned<Word>(values + i) ^ flip));
  }

  const T* values;
  Word flip;
};

template <class T, int bytes = register_bytes, class Combine>
[[gnu::always_inline]] inline T fold_lanes(Vector<T, bytes> v, Combine combine) {
  using Half = Vector<T, bytes / 2>;
  if constexpr (bytes == 2 * sizeof(T)) {
    return combine(v[0], v[1]);
  } else {
    const auto* halves = reinterpret_cast<const std::byte*>(&v);
    return fold_lanes<T, bytes / 2>(
        combine(load_unaligned<Half>(halves), load_unaligned<Half>(halves + bytes / 2)), combine);
  }
}

template <class Mask>
[[gnu::always_inline]] inline bool any(Mask mask) {
  return fold_lanes<std::uint64_t>(Vector<std::uint64_t>(mask),
                                   [](auto a, auto b) { return a | b; }) != 0;
}

template <class T>
std::int64_t of_short_row(Reader<T> row, std::int64_t length) {
  T best = row.scalar(0);
  std::int64_t position = 0;
  for (std::int64_t i = 0; i < length; ++i) {
    const T value = row.scalar(i);
    if (value != value) [[unlikely]]
      return i;
    position ^= (position ^ i) & -std::int64_t{value > best};
    best = best > value ? best : value;
  }
  return position;
}

/// The greatest values so far in each lane, and where they were.
template <class T>
struct Leaders {
  using V = Vector<T>;

  [[gnu::always_inline]] void challenge(V v, typename Reader<T>::Word number) {
    const MaskOf<V> stays = (v <= best) | (best != best);
    best = stays ? best : v;
    position = stays ? position : MaskOf<V>{} + number;
  }

  [[gnu::always_inline]] void store_positions(std::int64_t* out) const {
    for (int lane = 0; lane < lanes<V>; ++lane) out[lane] = position[lane];
  }

  V best;
  MaskOf<V> position;
};

/// One row to each lane.
template <class T>
void of_short_rows(Reader<T> rows, std::int64_t length, std::int64_t* out) {
  using Words = MaskOf<Vector<T>>;
  const auto column = [&]<int... I>(std::int64_t i, std::integer_sequence<int, I...>) {
    return Vector<T>(
        Words{load_unaligned<typename Reader<T>::Word>(rows.values + I * length + i)...} ^
        rows.flip);
  };
  constexpr std::make_integer_sequence<int, lanes<Words>> all;
  Leaders<T> leaders{column(0, all), Words{}};
  for (std::int64_t i = 1; i < length; ++i) leaders.challenge(column(i, all), i);
  leaders.store_positions(out);
}

constexpr auto greater = [](auto a, auto b) { return a > b ? a : b; };
constexpr auto lesser = [](auto a, auto b) { return a < b ? a : b; };

/// The offset from `start` of the first value that `matches`, in the vectors up to that at `end`.
/// It is `limit` if there is none, and the offsets must be less.
template <int limit, class T, class Test>
[[gnu::always_inline]] inline std::int64_t find_in(Reader<T> row, std::int64_t start,
                                                   std::int64_t end, Test matches) {
  using Word = typename Reader<T>::Word;
  using Words = MaskOf<Vector<T>>;
  const auto or_none = [&](std::int64_t i, Words offsets) {
    return offsets | (~matches(row.vector(i)) & limit);
  };
  Words offsets = lane_numbers<Words>();
  Words least = or_none(end, offsets + static_cast<Word>(end - start));
  for (std::int64_t i = start; i < end; i += lanes<Words>, offsets += lanes<Words>)
    least = lesser(least, or_none(i, offsets));
  return fold_lanes<Word>(least, lesser);
}

/// Finds the block that holds the answer from values alone, and then looks inside it. A vector that
/// would pass the row's end is read from further back.
template <class T>
[[gnu::always_inline]] inline std::int64_t of_long_row(Reader<T> row, std::int64_t length) {
  using V = Vector<T>;
  constexpr std::int64_t width = lanes<V>;
  constexpr std::int64_t block = 32 * width;
  const std::int64_t last = length - width;
  T best = row.scalar(0);
  std::int64_t found = 0;
  bool has_nan = false;
  for (std::int64_t start = 0; start < length && !has_nan; start += block) {
    const std::int64_t end = lesser(start + block - width, last);
    V even = row.vector(end);
    V odd = row.vector(lesser(start, end));
    MaskOf<V> nans = (even != even) | (odd != odd);
    for (std::int64_t i = start + width; i < end; i += 2 * width) {
      const V a = row.vector(i);
      const V b = row.vector(lesser(i + width, end));
      even = greater(even, a);
      odd = greater(odd, b);
      nans |= (a != a) | (b != b);
    }
    const T top = fold_lanes<T>(greater(even, odd), greater);
    has_nan = any(nans);
    found = top > best || has_nan ? start : found;
    best = greater(best, top);
  }
  // Offsets have only as many bits as values.
  constexpr std::int64_t reach = sizeof(T) == 1 ? 64 : block;
  constexpr int limit = 2 * reach - 1;
  for (std::int64_t start = lesser(found, last);; start = lesser(start + reach, last)) {
    const std::int64_t end = lesser(start + reach - width, last);
    const std::int64_t offset =
        has_nan ? find_in<limit>(row, start, end, [](V v) { return v != v; })
                : find_in<limit>(row, start, end, [best](V v) { return v == best; });
    if (offset != limit) return start + offset;
    if (end == last) return found;  // Only if another thread has changed the row.
  }
}

template <class T>
void of_rows(const std::byte* in, std::int64_t rows, std::int64_t length, std::uint64_t flip,
             std::int64_t* out) {
  constexpr int width = lanes<Vector<T>>;
  Reader<T> row{reinterpret_cast<const T*>(in), static_cast<typename Reader<T>::Word>(flip)};
  std::int64_t i = 0;
  if constexpr (sizeof(T) >= 4) {
    for (; length < 16 && i + width <= rows; i += width, row.values += width * length) {
      of_short_rows(row, length, out + i);
    }
  }
  for (; i < rows; ++i, row.values += length) {
    out[i] = length < width ? of_short_row(row, length) : of_long_row(row, length);
  }
}

template <class T>
void of_columns(const std::byte* in, std::int64_t rows, std::int64_t step, std::int64_t columns,
                std::uint64_t flip, std::int64_t* out) {
  using V = Vector<T>;
  using Word = typename Reader<T>::Word;
  constexpr std::int64_t width = lanes<V>;
  Reader<T> row{reinterpret_cast<const T*>(in), static_cast<Word>(flip)};
  const std::int64_t count = (columns + width - 1) / width;
  const auto column_of = [&](std::int64_t i) {
    return i + 1 < count ? i * width : columns - width;
  };
  Leaders<T> leaders[ExtremeKernels::most_columns / width];
  for (std::int64_t i = 0; i < count; ++i)
    leaders[i] = Leaders<T>{row.vector(column_of(i)), MaskOf<V>{}};
  for (Word number = 1; number < rows; ++number) {
    row.values += step;
    for (std::int64_t i = 0; i < count; ++i) leaders[i].challenge(row.vector(column_of(i)), number);
  }
  for (std::int64_t i = 0; i < count; ++i) leaders[i].store_positions(out + column_of(i));
}

// NOLINTEND(misc-redundant-expression)

template <class T>
constexpr ExtremeKernels kernels{of_rows<T>, of_columns<T>};

}  // namespace

ExtremeKernels extreme_kernels(std::int64_t size, bool floating) {
  if (floating) return size == 4 ? kernels<float> : kernels<double>;
  if (size >= 4) return size == 4 ? kernels<std::int32_t> : kernels<std::int64_t>;
  return {size == 1 ? of_rows<std::int8_t> : of_rows<std::int16_t>, nullptr};
}

}  // namespace argand::cpu::ARGAND_TARGET
