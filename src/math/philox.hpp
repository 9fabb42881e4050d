#pragma once

#include "math/lane.hpp"

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".

namespace argand::math {

/// 128 bits. `W` is a lane of unsigned 64-bit words.
template <class W>
struct PhiloxBlock {
  W low, high;
};

/// The random block for a counter. `multiply(w, n)` is the full product of `n` and the low half of
/// each word. The high halves of the four state words hold nothing of use.
template <class W, class Multiply>
ARGAND_INLINE PhiloxBlock<W> philox(PhiloxBlock<W> counter, unsigned long long key,
                                    Multiply multiply) {
  W x0 = counter.low;
  W x1 = counter.low >> 32;
  W x2 = counter.high;
  W x3 = counter.high >> 32;
  auto key0 = static_cast<unsigned>(key);
  auto key1 = static_cast<unsigned>(key >> 32);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const W first = multiply(x0, 0xD2511F53U);
    const W second = multiply(x2, 0xCD9E8D57U);
    x0 = (second >> 32) ^ (x1 ^ key0);
    x2 = (first >> 32) ^ (x3 ^ key1);
    x1 = second;
    x3 = first;
    key0 += 0x9E3779B9U;
    key1 += 0xBB67AE85U;
  }
  return {(x0 & 0xFFFFFFFFU) | x1 << 32, (x2 & 0xFFFFFFFFU) | x3 << 32};
}

}  // namespace argand::math
