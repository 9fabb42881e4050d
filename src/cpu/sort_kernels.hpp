#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/isa.hpp"

namespace argand::cpu {

/// The two steps of a quicksort. Keys are never NaN, and a zero may change its sign.
template <class Key>
struct SortKernels {
  /// The most keys that `sort_few` takes. `partition` takes more.
  std::int64_t few;
  void (*sort_few)(Key* keys, std::int64_t count);
  /// Moves the keys below `pivot` to the front, and returns their number.
  std::int64_t (*partition)(Key* keys, std::int64_t count, Key pivot);
};

/// An unsigned integer in the order wanted. Equal values, and all NaNs, have equal ranks.
template <class T>
[[gnu::always_inline]] inline std::uint64_t rank_of(T value, std::uint64_t flip) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr int top = 8 * sizeof(T) - 1;
  constexpr Bits sign = Bits{1} << top;
  const Bits bits = __builtin_bit_cast(Bits, value) ^ static_cast<Bits>(flip);
  if constexpr (std::is_integral_v<T>) {
    return bits ^ sign;
  } else {
    const Bits negative = -(bits >> top);
    const Bits if_nan = __builtin_isnan(value) ? ~Bits{0} : 0;
    return (sign + (((bits & ~sign) ^ negative) - negative)) | if_nan;
  }
}

/// Packs a position below the leading bits of its value's rank, which makes ties keep their order.
/// The words are normal doubles, which sort faster than integers.
struct Packing {
  static constexpr int word_bits = 62;

  template <class T>
  [[gnu::always_inline]] std::uint64_t word(const T* values, std::uint64_t position) const {
    constexpr std::uint64_t least_normal = std::uint64_t{1} << 52;
    constexpr std::uint64_t mask = (std::uint64_t{1} << word_bits) - 1;
    const std::uint64_t digit = (rank_of(values[position], flip) - base) >> shift;
    return ((digit << position_bits & mask) | position) + least_normal;
  }

  std::uint64_t flip;
  std::uint64_t base;  ///< Is taken off each rank,
  int shift;           ///< which then loses so many bits.
  int position_bits;
};

/// Turns values into keys of the same size and order, after an xor of their bits with `flip`. A
/// float's key is an int32, and any other value's is of its own type. A NaN becomes infinity.
struct KeyCodec {
  /// Returns whether any value is NaN or -0, which `decode` does not restore.
  bool (*encode)(const void* values, void* keys, std::int64_t count, std::uint64_t flip);
  void (*decode)(void* keys, std::int64_t count, std::uint64_t flip);
  /// Instead, fills the words from `begin` up to `end` for a sort of positions.
  void (*pack)(const void* values, std::uint64_t* words, std::int64_t begin, std::int64_t end,
               Packing packing);
};

struct SortKernelSet {
  SortKernels<std::int32_t> int32;
  SortKernels<std::int64_t> int64;
  SortKernels<double> float64;
  KeyCodec int32_codec, int64_codec, float32_codec, float64_codec;
  /// Leaves only the positions, which are the bits of `mask`.
  void (*unpack)(std::uint64_t* words, std::int64_t count, std::uint64_t mask);
};

ARGAND_PER_TARGET(SortKernelSet sort_kernels())

}  // namespace argand::cpu
