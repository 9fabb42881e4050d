#pragma once

#include "cuda/kernels/number.hpp"
#include "math/grid_axis.hpp"

namespace argand::gpu::items {

/// The samples that points read, and their weights. Both arrays are (batch, points, taps).
struct GridTaps {
  Index* places;  ///< In a channel, or negative outside it.
  Elements weights;
  Index points, taps;
  Index channels, area;
};

/// An item is a tap of a point.
struct FindGridTaps {
  static constexpr Name name{"grid_sample", "FindGridTaps"};

  /// Coordinate k runs along the kth axis from the last. Only the values' precision is used.
  struct Axis {
    Index length;
    math::GridAxis<float> in_single;
    math::GridAxis<double> in_double;
  };

  template <class R>
  ARGAND_INLINE static const math::GridAxis<R>& formula(const Axis& axis) {
    if constexpr (sizeof(R) == 4) {
      return axis.in_single;
    } else {
      return axis.in_double;
    }
  }

  template <class R>
  ARGAND_INLINE void at(Index i) const {
    Index place = 0;
    R weight = 1;
    Index later_taps = out.taps;
    for (int k = rank - 1; k >= 0; --k) {
      const math::GridAxis<R>& axis = formula<R>(axes[k]);
      later_taps /= axis.taps();
      const auto take = [&](int tap, R along, R factor) {
        if (tap != i / later_taps % axis.taps()) return;
        // An axis may be too long for its last place to be a float.
        const Index index = least(static_cast<Index>(along), axes[k].length - 1);
        place = place < 0 || index < 0 ? -1 : place * axes[k].length + index;
        weight *= factor;
      };
      const R coordinate = grid.as<R>()[i / out.taps * rank + k];
      if (axis.taps() == 1) axis.template find<1>(coordinate, take);
      if (axis.taps() == 2) axis.template find<2>(coordinate, take);
      if (axis.taps() == 4) axis.template find<4>(coordinate, take);
    }
    out.places[i] = place;
    out.weights.as<R>()[i] = weight;
  }

  Elements grid;
  GridTaps out;
  int rank;
  Axis axes[3]{};
};

/// An item is an element of `y`.
struct SampleGrid {
  static constexpr Name name{"grid_sample", "SampleGrid"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, taps.channels, taps.points);
    const T* channel = x.as<T>() + i / taps.points * taps.area;
    const Index first = (place.outer * taps.points + place.inner) * taps.taps;
    T sum{};
    for (Index k = first; k < first + taps.taps; ++k) {
      if (taps.places[k] >= 0)
        sum = sum + channel[taps.places[k]] * taps.weights.as<RealOf<T>>()[k];
    }
    y.as<T>()[i] = sum;
  }

  GridTaps taps;
  Elements x, y;
};

/// The transpose, for each image's places in sorted order. An item is an element of `x`.
struct SpreadGrid {
  static constexpr Name name{"grid_sample", "SpreadGrid"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, taps.channels, taps.area);
    const Index count = taps.points * taps.taps;
    const Index* places = taps.places + place.outer * count;
    const T* channel = y.as<T>() + i / taps.area * taps.points;
    T sum{};
    for (Index k = partition_point(count, [&](Index j) { return places[j] < place.inner; });
         k < count && places[k] == place.inner; ++k) {
      const Index tap = order[place.outer * count + k];
      sum =
          sum + channel[tap / taps.taps] * taps.weights.as<RealOf<T>>()[place.outer * count + tap];
    }
    x.as<T>()[i] = sum;
  }

  GridTaps taps;
  const Index* order;
  Elements x, y;
};

}  // namespace argand::gpu::items
