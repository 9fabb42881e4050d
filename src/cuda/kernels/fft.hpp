#pragma once

#include "cuda/kernels/number.hpp"

namespace argand::gpu::items {

/// Copies, with all that a transform needs on the way in or out. It works in place if nothing
/// moves.
struct Rearrange {
  static constexpr Name name{"fft", "Rearrange"};

  /// Index j of the target takes index (j + shift) % length of the source.
  struct Axis {
    Index length, shift, from_step, to_step;
  };

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const T* source = from.as<T>();
    T* target = to.as<T>();
    for (int k = 0; k < rank; ++k) {
      const Axis& axis = axes[k];
      const Index rest = k + 1 < rank ? i / axis.length : 0;
      const Index along = i - rest * axis.length;
      const Index shifted = along + axis.shift;
      source += (shifted < axis.length ? shifted : shifted - axis.length) * axis.from_step;
      target += along * axis.to_step;
      i = rest;
    }
    *target = conjugate_if(conjugate, *source) * static_cast<RealOf<T>>(scale);
  }

  Elements from, to;
  double scale;
  bool conjugate;
  int rank = 0;
  Axis axes[max_walk_rank]{};  ///< Fastest first.
};

/// Keeps the Hermitian part of the planes of half spectra that are their own mirror images: those
/// of frequency 0 and, at an even length, of the Nyquist frequency. An item is an element of a
/// plane.
struct KeepHermitian {
  static constexpr Name name{"fft", "KeepHermitian"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i / planes, rows, columns);
    const Index own = place.middle * columns + place.inner;
    const Index mirror = (rows - place.middle) % rows * columns + (columns - place.inner) % columns;
    T* plane = spectra.as<T>() + place.outer * rows * columns * depth + i % planes * (depth - 1);
    if (own == mirror) plane[own * depth].im = 0;
    if (own >= mirror) return;
    const RealOf<T> half = 0.5;
    const T mean = plane[own * depth] * half + conjugate_if(true, plane[mirror * depth]) * half;
    plane[own * depth] = mean;
    plane[mirror * depth] = conjugate_if(true, mean);
  }

  Elements spectra;  ///< (batch, rows, columns, depth)
  Index rows, columns, depth;
  Index planes;
};

}  // namespace argand::gpu::items
