#pragma once

#include "cuda/kernels/number.hpp"

namespace argand::gpu::items {

struct Window {
  Index first, count;
  Index first_weight;
};

/// The inputs that each output reads along one axis.
struct WindowAxis {
  const Window* windows;
  Index inputs, outputs, step;
};

/// Weighted sums along the middle axis of (outer, inputs, inner). An item is an output.
struct SumWindows {
  static constexpr Name name{"resampling", "SumWindows"};

  template <class R>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, axis.outputs, inner);
    const Window window = axis.windows[place.middle];
    const R* line = x.as<R>() + (place.outer * axis.inputs + window.first) * inner + place.inner;
    double sum = 0;
    for (Index k = 0; k < window.count; ++k)
      sum += weights[window.first_weight + k] * line[k * inner];
    y.as<R>()[i] = static_cast<R>(sum);
  }

  Elements x, y;
  WindowAxis axis;
  Index inner;
  const double* weights;
};

/// An item is an output, whose box is three-dimensional.
struct LargestInBox {
  static constexpr Name name{"resampling", "LargestInBox"};

  template <class T>
  ARGAND_INLINE static double size_of(T x) {
    const math::careful::Number z = to_number(x);
    if constexpr (!Traits<T>::is_complex) return z.re;
    if (is_nan(z.re) || is_nan(z.im)) return math::careful::not_a_number();
    // The squares of single precision are exact in double, and cannot overflow it.
    return sizeof(RealOf<T>) == 4 ? z.re * z.re + z.im * z.im : math::careful::hypot(z.re, z.im);
  }

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, axes[1].outputs, axes[2].outputs);
    const Window box[]{axes[0].windows[place.outer % axes[0].outputs],
                       axes[1].windows[place.middle], axes[2].windows[place.inner]};
    const T* channel = x.as<T>() + place.outer / axes[0].outputs * axes[0].inputs * axes[1].inputs *
                                       axes[2].inputs;
    const auto input = [&](int axis, Index k) { return box[axis].first + k * axes[axis].step; };
    Index best = -1;
    double largest = 0;
    for (Index k0 = 0; k0 < box[0].count; ++k0) {
      for (Index k1 = 0; k1 < box[1].count; ++k1) {
        const Index row = (input(0, k0) * axes[1].inputs + input(1, k1)) * axes[2].inputs;
        for (Index k2 = 0; k2 < box[2].count; ++k2) {
          const double size = size_of(channel[row + input(2, k2)]);
          if (best >= 0 && !(size > largest) && !is_nan(size)) continue;
          best = row + input(2, k2);
          largest = size;
        }
      }
    }
    y.as<T>()[i] = channel[best];
    if (positions != nullptr) positions[i] = best;
  }

  Elements x, y;
  Index* positions;
  WindowAxis axes[3]{};
};

}  // namespace argand::gpu::items
