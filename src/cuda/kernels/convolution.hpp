#pragma once

#include "cuda/kernels/number.hpp"

// A convolution is a matrix product with the input's patches. Lengths of 1 in front make every one
// three-dimensional.

namespace argand::gpu::items {

struct ConvolutionAxis {
  Index inputs = 1, taps = 1, outputs = 1;
  Index stride = 1, dilation = 1, padding = 0;
};

/// What the outputs from `first` on, in row-major order, read: (planes, taps, count).
struct Patches {
  ARGAND_INLINE Index taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  ARGAND_INLINE Index inputs() const { return axes[0].inputs * axes[1].inputs * axes[2].inputs; }

  ConvolutionAxis axes[3];
  Elements elements;
  Index first, count;
};

/// An item is an element of the patches.
struct CutPatches {
  static constexpr Name name{"convolution", "CutPatches"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, patches.taps(), patches.count);
    Index tap = place.middle;
    Index output = patches.first + place.inner;
    Index offset = 0;
    Index step = 1;
    bool inside = true;
    for (int k = 2; k >= 0; --k) {
      const ConvolutionAxis& axis = patches.axes[k];
      const Index input =
          output % axis.outputs * axis.stride + tap % axis.taps * axis.dilation - axis.padding;
      inside = inside && input >= 0 && input < axis.inputs;
      if (inside) offset += input * step;
      step *= axis.inputs;
      output /= axis.outputs;
      tap /= axis.taps;
    }
    patches.elements.as<T>()[i] = inside ? x.as<T>()[place.outer * step + offset] : T{};
  }

  Patches patches;
  Elements x;
};

/// The transpose. An item is an element of `x`, and takes the sum of its copies in the patches.
struct SumPatches {
  static constexpr Name name{"convolution", "SumPatches"};

  /// Calls `visit(tap, output)` for each pair that meets `input`.
  template <class Visit>
  ARGAND_INLINE static void for_readers(const ConvolutionAxis& axis, Index input, Visit visit) {
    const Index padded = input + axis.padding;
    if (padded < 0) return;
    const Index reach = padded - (axis.taps - 1) * axis.dilation;
    const Index last = least(padded / axis.stride, axis.outputs - 1);
    if (axis.stride < axis.dilation) {
      for (Index tap = 0; tap < axis.taps && tap * axis.dilation <= padded; ++tap) {
        const Index rest = padded - tap * axis.dilation;
        if (rest % axis.stride == 0 && rest / axis.stride <= last) visit(tap, rest / axis.stride);
      }
      return;
    }
    for (Index output = reach > 0 ? (reach - 1) / axis.stride + 1 : 0; output <= last; ++output) {
      const Index rest = padded - output * axis.stride;
      if (rest % axis.dilation == 0) visit(rest / axis.dilation, output);
    }
  }

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const ConvolutionAxis* axes = patches.axes;
    const Place place(i % patches.inputs(), axes[1].inputs, axes[2].inputs);
    const T* plane =
        patches.elements.as<T>() + i / patches.inputs() * patches.taps() * patches.count;
    T sum = patches.first > 0 ? x.as<T>()[i] : T{};
    for_readers(axes[0], place.outer, [&](Index t0, Index o0) {
      for_readers(axes[1], place.middle, [&](Index t1, Index o1) {
        for_readers(axes[2], place.inner, [&](Index t2, Index o2) {
          const Index tap = (t0 * axes[1].taps + t1) * axes[2].taps + t2;
          const Index column = (o0 * axes[1].outputs + o1) * axes[2].outputs + o2 - patches.first;
          if (column >= 0 && column < patches.count)
            sum = sum + plane[tap * patches.count + column];
        });
      });
    });
    x.as<T>()[i] = sum;
  }

  Patches patches;
  Elements x;
};

/// Sums `count` arrays of `size` elements in double precision.
struct SumSlices {
  static constexpr Name name{"convolution", "SumSlices"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    WideOf<T> sum = is_first ? WideOf<T>{} : totals.as<WideOf<T>>()[i];
    for (Index k = 0; k < count; ++k)
      sum = sum + converted<WideOf<T>>(slices.as<T>()[k * size + i]);
    totals.as<WideOf<T>>()[i] = sum;
    out.as<T>()[i] = converted<T>(sum);
  }

  Elements slices;
  Index count, size;
  Elements totals, out;
  bool is_first;
};

}  // namespace argand::gpu::items
