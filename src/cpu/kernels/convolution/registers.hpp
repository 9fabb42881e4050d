#pragma once

#include "cpu/kernels/fft/vector.hpp"

namespace argand::cpu::ARGAND_TARGET {

/// Hides where a vector came from. Otherwise GCC loads it again for each use, or negates a number
/// before it broadcasts it, where a multiply-add could subtract for nothing.
template <class Vector>
ARGAND_FFT_INLINE Vector in_register(Vector value) {
#if defined(__x86_64__)
  asm("" : "+v"(value));
#endif
  return value;
}

template <class T>
void add_vectors(std::byte* total, const std::byte* term, std::int64_t vectors) {
  for (std::int64_t i = 0; i < vectors; ++i) {
    reinterpret_cast<fft::Vector<T>*>(total)[i] += reinterpret_cast<const fft::Vector<T>*>(term)[i];
  }
}

}  // namespace argand::cpu::ARGAND_TARGET
