#pragma once

#include "cpu/kernels/fft/block.hpp"
#include "cpu/kernels/fft/dft.hpp"

namespace argand::cpu::ARGAND_TARGET::fft {

/// The first half of a `FoldJob`: leaves row k of the matrix, ready for its own transform, as line
/// k of the block.
template <class T, int Rows = fold_rows(lanes<T>)>
[[gnu::noinline]] void fold_into(const FoldJob<T> job, const Port port, const Block<T> block) {
  const std::int64_t columns = port.scalars / 2;
  const auto* twiddles = reinterpret_cast<const Packet<T>*>(job.twiddles);
  const std::int64_t row_bytes = opaque(port.scalars * std::int64_t{sizeof(T)});
  const T* next_source = job.next_source;
  const T* target = job.target;
  for (std::int64_t next = 0; next < columns; next += lanes<T>, twiddles += Rows) {
    const std::int64_t column = next + lanes<T> <= columns ? next : columns - lanes<T>;
    const T* source = opaque(job.source + 2 * column);
    Packet<T> rows[Rows];
    dft<Rows, T>(
        [&](int j) ARGAND_FFT_LAMBDA {
          prefetch_packet(next_source + 2 * lanes<T> * j);
          return Term<T>{load_interleaved(offset_by(source, job.legs[j] * row_bytes))};
        },
        [&](int k, const Packet<T>& value) ARGAND_FFT_LAMBDA {
          prefetch_packet(target + 2 * lanes<T> * k);
          put(rows[k], value * twiddles[k]);
        });
    next_source += 2 * lanes<T> * Rows;
    target += 2 * lanes<T> * Rows;

    const std::int32_t* places = opaque(port.places + 2 * column);
    // Each square holds the real parts, or the imaginary parts, of one group of rows.
    ARGAND_FFT_UNROLL
    for (int half = 0; half < 2 * Rows / lanes<T>; ++half) {
      Vector<T> square[lanes<T>];
      ARGAND_FFT_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) {
        const Packet<T>& row = rows[half / 2 * lanes<T> + line_in_lane<T>(lane, lanes<T>)];
        square[lane] = half % 2 == 0 ? row.re : row.im;
      }
      transpose<T>(square);
      Vector<T>* const vectors = reinterpret_cast<Vector<T>*>(block.area(half / 2)) + half % 2;
      ARGAND_FFT_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) {
        *offset_by(vectors, places[2 * line_in_lane<T>(lane, lanes<T>)]) = square[lane];
      }
    }
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
