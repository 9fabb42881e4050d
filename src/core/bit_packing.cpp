#include "core/bit_packing.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace argand {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Codes converted at a time. A fixed count lets the compiler vectorise.
constexpr std::int64_t block = 32;

void pack_nibbles(const std::byte* __restrict codes, std::byte* __restrict packed) {
  for (std::int64_t i = 0; i < block / 2; ++i) {
    packed[i] = (codes[2 * i] & std::byte{0xf}) | codes[2 * i + 1] << 4;
  }
}

void unpack_nibbles(const std::byte* __restrict packed, std::byte* __restrict codes) {
  for (std::int64_t i = 0; i < block / 2; ++i) {
    codes[2 * i] = packed[i] & std::byte{0xf};
    codes[2 * i + 1] = packed[i] >> 4;
  }
}

// Eight 6-bit codes in a word: the gaps close between neighbours, then pairs, then fours.
constexpr std::uint64_t even_codes = 0x003f003f003f003f;
constexpr std::uint64_t even_pairs = 0x00000fff00000fff;
constexpr std::uint64_t first_four = 0x0000000000ffffff;

void pack_sextets(const std::byte* codes, std::byte* packed) {
  for (std::int64_t i = 0; i < block / 8; ++i) {
    std::uint64_t word = 0;
    std::memcpy(&word, codes + 8 * i, 8);
    word = (word & even_codes) | (word >> 2 & even_codes << 6);
    word = (word & even_pairs) | (word >> 4 & even_pairs << 12);
    word = (word & first_four) | (word >> 8 & first_four << 24);
    std::memcpy(packed + 6 * i, &word, 6);
  }
}

void unpack_sextets(const std::byte* packed, std::byte* codes) {
  for (std::int64_t i = 0; i < block / 8; ++i) {
    std::uint32_t head = 0;
    std::uint32_t tail = 0;
    std::memcpy(&head, packed + 6 * i, 4);
    std::memcpy(&tail, packed + 6 * i + 2, 4);
    std::uint64_t word = (head & first_four) | std::uint64_t{tail >> 8} << 32;
    word = (word & even_pairs) | (word << 4 & even_pairs << 16);
    word = (word & even_codes) | (word << 2 & even_codes << 8);
    std::memcpy(codes + 8 * i, &word, 8);
  }
}

template <auto convert_block, int bits_in, int bits_out>
void convert_blocks(const std::byte* in, std::byte* out, std::int64_t count) {
  for (; count >= block; count -= block) {
    convert_block(in, out);
    in += packed_bytes(block, bits_in);
    out += packed_bytes(block, bits_out);
  }
  if (count <= 0) return;
  std::array<std::byte, block> last_in{};
  std::array<std::byte, block> last_out{};
  std::memcpy(last_in.data(), in, packed_bytes(count, bits_in));
  convert_block(last_in.data(), last_out.data());
  std::memcpy(out, last_out.data(), packed_bytes(count, bits_out));
}

}  // namespace

void pack_bits(const std::byte* codes, std::byte* packed, std::int64_t count, int bits) {
  if (bits == 4) return convert_blocks<pack_nibbles, 8, 4>(codes, packed, count);
  convert_blocks<pack_sextets, 8, 6>(codes, packed, count);
}

void unpack_bits(const std::byte* packed, std::byte* codes, std::int64_t count, int bits) {
  if (bits == 4) return convert_blocks<unpack_nibbles, 4, 8>(packed, codes, count);
  convert_blocks<unpack_sextets, 6, 8>(packed, codes, count);
}

}  // namespace argand
