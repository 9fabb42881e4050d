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

/// Finds the block that holds the answer from values alone, and then looks inside it. A vector that
/// would pass the row's end is read from further back.
template <class T>
std::int64_t of_long_row(Reader<T> row, std::int64_t length) {
  using V = Vector<T>;
  constexpr std::int64_t width = lanes<V>;
  constexpr std::int64_t block = 32 * width;
  const auto greater = [](auto a, auto b) { return a > b ? a : b; };
  const std::int64_t last = length - width;
  T best = row.scalar(0);
  std::int64_t found = 0;
  bool has_nan = false;
  for (std::int64_t start = 0; start < length && !has_nan; start += block) {
    const std::int64_t end = start + block - width < last ? start + block - width : last;
    V even = row.vector(end);
    V odd = even;
    MaskOf<V> nans = even != even;
    for (std::int64_t i = start; i < end; i += 2 * width) {
      const V a = row.vector(i);
      const V b = row.vector(i + width < end ? i + width : end);
      even = greater(even, a);
      odd = greater(odd, b);
      nans |= (a != a) | (b != b);
    }
    const T top = fold_lanes<T>(greater(even, odd), greater);
    has_nan = any(nans);
    found = top > best || has_nan ? start : found;
    best = greater(best, top);
  }
  const MaskOf<V> wants_best = MaskOf<V>{} - static_cast<typename Reader<T>::Word>(!has_nan);
  for (std::int64_t i = found; i < length; i += width) {
    const std::int64_t at = i < last ? i : last;
    const V v = row.vector(at);
    const MaskOf<V> hits = ((v == best) & wants_best) | (v != v);
    if (!any(hits)) continue;
    const MaskOf<V> numbers = lane_numbers<MaskOf<V>>() | (~hits & width);
    return at + fold_lanes<typename Reader<T>::Word>(numbers,
                                                     [](auto a, auto b) { return a < b ? a : b; });
  }
  return found;  // Only if another thread has changed the row.
}

template <class T>
void of_rows(const std::byte* in, std::int64_t rows, std::int64_t length, std::uint64_t flip,
             std::int64_t* out) {
  Reader<T> row{reinterpret_cast<const T*>(in), static_cast<typename Reader<T>::Word>(flip)};
  const bool is_short = length < lanes<Vector<T>> || length < 8;
  for (std::int64_t i = 0; i < rows; ++i, row.values += length) {
    out[i] = is_short ? of_short_row(row, length) : of_long_row(row, length);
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
  V best[ExtremeKernels::most_columns / width];
  MaskOf<V> position[ExtremeKernels::most_columns / width];
  for (std::int64_t i = 0; i < count; ++i) {
    best[i] = row.vector(column_of(i));
    position[i] = MaskOf<V>{};
  }
  for (Word number = 1; number < rows; ++number) {
    row.values += step;
    for (std::int64_t i = 0; i < count; ++i) {
      const V v = row.vector(column_of(i));
      const MaskOf<V> stays = (v <= best[i]) | (best[i] != best[i]);
      best[i] = stays ? best[i] : v;
      position[i] = stays ? position[i] : MaskOf<V>{} + number;
    }
  }
  for (std::int64_t i = 0; i < count; ++i) {
    for (int lane = 0; lane < width; ++lane) out[column_of(i) + lane] = position[i][lane];
  }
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
