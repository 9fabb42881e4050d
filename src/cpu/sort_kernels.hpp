#pragma once

#include <cstdint>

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

/// Turns values into keys of the same size and order, after an xor of their bits with `flip`. A
/// float's key is an int32, and any other value's is of its own type. A NaN becomes infinity.
struct KeyCodec {
  /// Returns whether any value is NaN or -0, which `decode` does not restore.
  bool (*encode)(const void* values, void* keys, std::int64_t count, std::uint64_t flip);
  void (*decode)(void* keys, std::int64_t count, std::uint64_t flip);
};

struct SortKernelSet {
  SortKernels<std::int32_t> int32;
  SortKernels<std::int64_t> int64;
  SortKernels<double> float64;
  KeyCodec int32_codec, int64_codec, float32_codec, float64_codec;
};

ARGAND_PER_TARGET(SortKernelSet sort_kernels())

}  // namespace argand::cpu
