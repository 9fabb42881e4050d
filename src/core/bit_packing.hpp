#pragma once

#include <cstddef>
#include <cstdint>

// 4- and 6-bit codes, one to a byte in a tensor, lie side by side in files and quantised weights:
// code 0 in the lowest bits of byte 0. `bits` is 4 or 6, and the two buffers do not overlap.

namespace argand {

constexpr std::int64_t packed_bytes(std::int64_t count, int bits) {
  return count / 8 * bits + (count % 8 * bits + 7) / 8;
}

/// Writes `packed_bytes(count, bits)` bytes, the last one filled with zeros. The codes' high bits
/// are ignored.
void pack_bits(const std::byte* codes, std::byte* packed, std::int64_t count, int bits);

/// Reads `packed_bytes(count, bits)` bytes and writes `count` codes.
void unpack_bits(const std::byte* packed, std::byte* codes, std::int64_t count, int bits);

}  // namespace argand
