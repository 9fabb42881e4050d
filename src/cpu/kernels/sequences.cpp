#include <xsimd/xsimd.hpp>

#include "cpu/sequence_kernels.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

template <bool divides, class T>
void write_range(const RangePart part, T* values) {
  // Blocks of a fixed size, counted in 32 bits, vectorise on any CPU.
  constexpr int block = 64;
  for (std::int64_t i = part.begin; i < part.end; i += block) {
    const auto write = [&](int k) {
      const double value = (static_cast<double>(i) + k) * part.step + part.first;
      values[i + k] = static_cast<T>(divides ? value / part.divisor : value);
    };
    if (i + block <= part.end) {
#pragma GCC unroll 8
      for (int k = 0; k < block; ++k) write(k);
    } else {
      for (int k = 0; i + k < part.end; ++k) write(k);
    }
  }
}

std::uint64_t each_byte_reversed(std::uint64_t bits) {
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  return (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
}

[[gnu::always_inline]] inline std::uint64_t word_of_flags(const std::uint8_t* flags, bool little) {
  using Bytes = xsimd::batch<std::uint8_t>;
  std::uint64_t zeros = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 64; i += Bytes::size) {
    const std::uint64_t lanes = (Bytes::load_unaligned(flags + i) == Bytes(0)).mask();
    zeros |= (lanes & ~std::uint64_t{0} >> (64 - Bytes::size)) << i;
  }
  return little ? ~zeros : each_byte_reversed(~zeros);
}

}  // namespace

void range_float32(RangePart part, float* values) {
  (part.divisor == 1 ? write_range<false, float> : write_range<true, float>)(part, values);
}

void range_float64(RangePart part, double* values) {
  (part.divisor == 1 ? write_range<false, double> : write_range<true, double>)(part, values);
}

void pack_flags(const std::uint8_t* flags, std::int64_t count, bool little, std::uint8_t* out) {
  for (; count >= 64; count -= 64, flags += 64, out += 8) {
    const std::uint64_t bits = word_of_flags(flags, little);
    __builtin_memcpy(out, &bits, sizeof bits);
  }
  std::uint8_t last[64]{};
  __builtin_memcpy(last, flags, count);
  const std::uint64_t bits = word_of_flags(last, little);
  __builtin_memcpy(out, &bits, (count + 7) / 8);
}

}  // namespace argand::cpu::ARGAND_TARGET
