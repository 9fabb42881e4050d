#pragma once

#include "cpu/kernels/fft/block.hpp"
#include "cpu/kernels/fft/dft.hpp"
#include "cpu/kernels/fft/factors.hpp"

namespace argand::cpu::ARGAND_TARGET::fft {

/// A line of up to this size is too short for the hardware to prefetch, and small enough that its
/// target and the next line can wait in the cache beside it.
inline constexpr std::int64_t short_fold_bytes = 16 << 10;

template <class T>
bool is_short_fold(const Port& port) {
  return port.scalars * fold_rows(lanes<T>) * std::int64_t{sizeof(T)} <= short_fold_bytes;
}

/// The first half of a `FoldJob`: leaves row k of the matrix, ready for its own transform, as line
/// k of the block. Returns `Multiplier::was_exact`.
template <class T, class Multiplier, int Rows = fold_rows(lanes<T>)>
[[gnu::noinline]] bool fold_into(const FoldJob<T> job, const Port port, const Block<T> block,
                                 Multiplier multiplier) {
  constexpr int width = Multiplier::width;
  const std::int64_t columns = port.scalars / 2;
  const auto* twiddles = reinterpret_cast<const Packet<T>*>(job.twiddles);
  // A longer line has enough to load here already, so its prefetches only touch the twiddles.
  const T* next_source = is_short_fold<T>(port) ? job.next_source : job.twiddles;
  const T* target = is_short_fold<T>(port) ? job.target : job.twiddles;
  std::int64_t offsets[Rows];
  ARGAND_FFT_UNROLL
  for (int j = 0; j < Rows; ++j) offsets[j] = job.legs[j] * port.scalars * std::int64_t{sizeof(T)};
  for (std::int64_t next = 0; next < columns; next += lanes<T>, twiddles += Rows) {
    const std::int64_t column = next + lanes<T> <= columns ? next : columns - lanes<T>;
    const T* source = opaque(job.source + 2 * column);
    const T* factors = job.factors.data + width * column;
    Packet<T> rows[Rows];
    dft<Rows, T>(
        [&](int j) ARGAND_FFT_LAMBDA {
          prefetch_packet(next_source + 2 * lanes<T> * j);
          return Term<T>{multiplier.read(offset_by(source, offsets[j]),
                                         offset_by(factors, width * offsets[j] >> 1))};
        },
        [&](int k, const Packet<T>& value) ARGAND_FFT_LAMBDA {
          prefetch_packet(target + 2 * lanes<T> * k);
          const Packet<T> product = value * twiddles[k];
          put(rows[k], {in_register(product.re), in_register(product.im)});
        });
    next_source += 2 * lanes<T> * Rows;
    target += 2 * lanes<T> * Rows;

    const std::int32_t* places = opaque(port.places + 2 * column);
    ARGAND_FFT_UNROLL
    for (int group = 0; group < Rows / lanes<T>; ++group) {
      transpose_into(block.area(group), places, rows + group * lanes<T>);
    }
  }
  return multiplier.was_exact();
}

template <class T>
void fold(FoldJob<T> job, const Port& port, const Block<T>& block) {
  const Factors<T>& factors = job.factors;
  const auto attempt = [&](auto multiplier) { return fold_into(job, port, block, multiplier); };
  if (factors.kind != FactorKind::none) {
    if (with_multiplier(factors.kind, job.scale, attempt)) return;
    multiply_exactly(job.source, factors.data, factors.kind, job.target,
                     port.scalars * fold_rows(lanes<T>));
    job.source = job.target;
  }
  if (job.scale == 1) {
    attempt(Multiplier<T, FactorKind::none, false>(1));
  } else {
    attempt(Multiplier<T, FactorKind::none>(job.scale));
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
