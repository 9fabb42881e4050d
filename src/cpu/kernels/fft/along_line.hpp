#pragma once

#include "cpu/kernels/fft/vector.hpp"

// Kernels whose lanes are neighbours in one contiguous line.

namespace argand::cpu::ARGAND_TARGET::fft {

/// A real transform of length n is a complex one of length n / 2, of the even samples plus i times
/// the odd ones. This turns frequencies k and n / 2 - k of either into those of the other.
template <class T>
ARGAND_FFT_INLINE void untangle(Packet<T>& low, Packet<T>& high, const Packet<T>& factor) {
  const Packet<T> sum{low.re + high.re, low.im - high.im};
  const Packet<T> turned = Packet<T>{low.re - high.re, low.im + high.im} * factor;
  put(low, sum + turned);
  put(high, {sum.re - turned.re, turned.im - sum.im});
}

template <class T>
ARGAND_FFT_INLINE Packet<T> reversed(const Packet<T>& value) {
  return {shuffle<Reverse>(value.re, value.re), shuffle<Reverse>(value.im, value.im)};
}

template <class T>
ARGAND_FFT_INLINE void store_first(T* target, const Packet<T>& value) {
  target[0] = value.re[0];
  target[1] = value.im[0];
}

template <bool Factored, bool Scaled, class T>
void untangle_run(const UntangleJob<T> job) {
  const Packet<T> coarse = Factored ? broadcast_complex(job.coarse) : Packet<T>{};
  const auto apply = [&](Packet<T>& low, Packet<T>& high, const Packet<T>& fine) ARGAND_FFT_LAMBDA {
    if constexpr (Scaled) {
      put(low, low * broadcast(job.scale));
      put(high, high * broadcast(job.scale));
    }
    untangle(low, high, Factored ? coarse * fine : get(fine));
  };
  const auto* fine = reinterpret_cast<const Packet<T>*>(job.fine);
  std::int64_t k = job.begin;
  for (; k + lanes<T> <= job.end; k += lanes<T>, ++fine) {
    const std::int64_t mirror = job.half_length - k - (lanes<T> - 1);
    Packet<T> low = load_interleaved(job.source + 2 * k);
    Packet<T> high = reversed(load_interleaved(job.source + 2 * mirror));
    apply(low, high, *fine);
    store_interleaved(job.target + 2 * k, low);
    store_interleaved(job.target + 2 * mirror, reversed(high));
  }
  for (int line = 0; k < job.end; ++k, ++line) {
    const std::int64_t mirror = job.half_length - k;
    const int lane = OutOfLaneOrder<T>::source(line, lanes<T>);
    Packet<T> low = broadcast_complex(job.source + 2 * k);
    Packet<T> high = broadcast_complex(job.source + 2 * mirror);
    apply(low, high, {broadcast<T>(fine->re[lane]), broadcast<T>(fine->im[lane])});
    store_first(job.target + 2 * k, low);
    store_first(job.target + 2 * mirror, high);
  }
}

template <class T>
void untangle_line(const UntangleJob<T>& job) {
  if (job.scale == 1) {
    return job.begin == 0 ? untangle_run<false, false>(job) : untangle_run<true, false>(job);
  }
  return job.begin == 0 ? untangle_run<false, true>(job) : untangle_run<true, true>(job);
}

template <class T>
void multiply_line(const T* a, const T* b, T scale, T* target, std::int64_t count) {
  const Vector<T> factor = broadcast(scale);
  std::int64_t i = 0;
  for (; i + 2 * lanes<T> <= 2 * count; i += 2 * lanes<T>) {
    store_interleaved(target + i, load_interleaved(a + i) * factor * load_interleaved(b + i));
  }
  for (; i < 2 * count; i += 2) {
    store_first(target + i, broadcast_complex(a + i) * factor * broadcast_complex(b + i));
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
