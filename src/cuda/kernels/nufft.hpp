#pragma once

#include "cuda/kernels/number.hpp"

#ifdef ARGAND_ITEM_KERNELS
#include "cuda/kernels/lane.hpp"
#include "math/nufft_window.hpp"
#endif

// Points are sorted by the first cell under their window. Each cell then finds the points that
// reach it and sums them itself, which needs no atomic addition and always gives the same bits.

namespace argand::gpu::items {

/// A grid, made three-dimensional by axes of length 1 in front.
struct NufftGrid {
  ARGAND_INLINE Index cells() const { return lengths[0] * lengths[1] * lengths[2]; }
  ARGAND_INLINE int width_along(int axis) const { return axis < 3 - rank ? 1 : width; }

  Index lengths[3];
  int rank, width;
};

/// Row-major angles, of shape (points, rank).
struct Angles {
  template <class Angle>
  ARGAND_INLINE auto footprint(Index point, int axis) const;

  NufftGrid grid;
  Elements angles;
};

/// An item is a point.
struct FindFirstCells {
  static constexpr Name name{"nufft", "FindFirstCells"};

  template <class Angle>
  ARGAND_INLINE void at(Index point) const;

  Angles points;
  Index* cells;
};

/// For each cell, and one past the last, how many sorted points begin before it.
struct CountEarlierPoints {
  static constexpr Name name{"nufft", "CountEarlierPoints"};

  ARGAND_INLINE void at(Index cell) const {
    starts[cell] =
        static_cast<int>(partition_point(count, [&](Index k) { return cells[k] < cell; }));
  }

  const Index* cells;
  Index count;
  int* starts;
};

/// An item is an axis of a sorted point.
struct WeighPoints {
  static constexpr Name name{"nufft", "WeighPoints"};

  template <class Angle, class R>
  ARGAND_INLINE void at(Index i) const;

  Angles points;
  const Index* order;
  const double* coefficients;
  int terms;
  Elements weights;
};

struct SortedPoints {
  template <class R>
  ARGAND_INLINE R weight(Index point, int axis, Index piece) const {
    const int own = axis - (3 - grid.rank);
    return own < 0 ? 1 : weights.as<R>()[(point * grid.rank + own) * grid.width + piece];
  }

  NufftGrid grid;
  Index count;
  const Index* cells;
  const Index* order;  ///< Each point's place among the values.
  const int* starts;
  Elements weights;  ///< (points, rank, width)
};

/// An item is a sorted point of one grid of the batch.
struct InterpolatePoints {
  static constexpr Name name{"nufft", "InterpolatePoints"};

  template <class R>
  ARGAND_INLINE void at(Index i) const {
    const NufftGrid& grid = points.grid;
    const Index point = i % points.count;
    const Complex<R>* cells = grids.as<Complex<R>>() + i / points.count * grid.cells();
    const Place first(points.cells[point], grid.lengths[1], grid.lengths[2]);
    const auto sum_along = [&](int axis, Index start, auto term) {
      Complex<R> sum{};
      for (int piece = 0; piece < grid.width_along(axis); ++piece) {
        const Index at =
            start + piece - (start + piece < grid.lengths[axis] ? 0 : grid.lengths[axis]);
        sum = sum + term(at) * points.weight<R>(point, axis, piece);
      }
      return sum;
    };
    values.as<Complex<R>>()[i - point + points.order[point]] =
        sum_along(0, first.outer, [&](Index z) {
          return sum_along(1, first.middle, [&](Index y) {
            const Complex<R>* row = cells + (z * grid.lengths[1] + y) * grid.lengths[2];
            return sum_along(2, first.inner, [&](Index x) { return row[x]; });
          });
        });
  }

  SortedPoints points;
  Elements grids, values;
};

/// An item is a cell of one grid of the batch. It sums in double precision.
struct SpreadPoints {
  static constexpr Name name{"nufft", "SpreadPoints"};

  template <class R>
  ARGAND_INLINE void at(Index i) const {
    const NufftGrid& grid = points.grid;
    const Index* lengths = grid.lengths;
    const Place cell(i % grid.cells(), lengths[1], lengths[2]);
    const Complex<R>* own_values = values.as<Complex<R>>() + i / grid.cells() * points.count;
    Complex<double> sum{};
    Complex<double> lost{};
    for (int p0 = 0; p0 < grid.width_along(0); ++p0) {
      for (int p1 = 0; p1 < grid.width_along(1); ++p1) {
        const Index z = cell.outer - p0 + (cell.outer < p0 ? lengths[0] : 0);
        const Index y = cell.middle - p1 + (cell.middle < p1 ? lengths[1] : 0);
        const Index row = (z * lengths[1] + y) * lengths[2];
        // Adds the points of this row whose windows would reach x if they did not wrap.
        const auto add_points_before = [&](Index x) {
          const Index begin = x < grid.width ? 0 : x - grid.width + 1;
          const Index end = points.starts[row + least(x + 1, lengths[2])];
          for (Index point = points.starts[row + begin]; point < end; ++point) {
            const R weight = points.weight<R>(point, 0, p0) * points.weight<R>(point, 1, p1) *
                             points.weight<R>(point, 2, row + x - points.cells[point]);
            const Complex<R> term = own_values[points.order[point]] * weight;
            add<R>(sum.re, lost.re, term.re);
            add<R>(sum.im, lost.im, term.im);
          }
        };
        add_points_before(cell.inner);
        if (cell.inner + 1 < grid.width) add_points_before(cell.inner + lengths[2]);
      }
    }
    grids.as<Complex<R>>()[i] = converted<Complex<R>>(sum);
  }

  /// Terms that are themselves doubles need Kahan's compensation, since points may crowd together.
  template <class R>
  ARGAND_INLINE static void add(double& sum, double& lost, double term) {
    const double next = sum + (term + lost);
    if constexpr (sizeof(R) == sizeof(double)) lost = (sum - next) + (term + lost);
    sum = next;
  }

  SortedPoints points;
  Elements grids, values;
};

#ifdef ARGAND_ITEM_KERNELS
template <class Angle>
ARGAND_INLINE auto Angles::footprint(Index point, int axis) const {
  return math::footprint<Lane<double>>(angles.as<Angle>()[point * grid.rank + axis],
                                       grid.lengths[3 - grid.rank + axis], grid.width);
}

template <class Angle>
ARGAND_INLINE void FindFirstCells::at(Index point) const {
  const NufftGrid& grid = points.grid;
  Index cell = 0;
  for (int axis = 0; axis < grid.rank; ++axis) {
    cell = cell * grid.lengths[3 - grid.rank + axis] +
           static_cast<Index>(points.footprint<Angle>(point, axis).first.value);
  }
  cells[point] = cell;
}

template <class Angle, class R>
ARGAND_INLINE void WeighPoints::at(Index i) const {
  const NufftGrid& grid = points.grid;
  const Lane<R> offset =
      points.footprint<Angle>(order[i / grid.rank], static_cast<int>(i % grid.rank)).offset.value;
  for (int piece = 0; piece < grid.width; ++piece) {
    const auto coefficient = [&](int k) { return Lane<R>(coefficients[k * grid.width + piece]); };
    weights.as<R>()[i * grid.width + piece] = math::window_weight(offset, terms, coefficient).value;
  }
}
#endif

}  // namespace argand::gpu::items
