#pragma once

#include <cstdint>
#include <utility>

#include "cpu/kernels/lane.hpp"
#include "cpu/kernels/nufft/tile.hpp"
#include "math/nufft_window.hpp"

// Between a block of points and a tile. The window is evaluated once for all channels. A row of a
// footprint is a few whole, aligned vectors: in a plain tile the weights shift to meet them.

namespace argand::cpu::ARGAND_TARGET::gridding {

using nufft::Block;
using nufft::Point;

template <class T>
ARGAND_INLINE Vector<T> repeated(T value) {
  return xsimd::batch<T>(value).data;
}

template <class V>
ARGAND_INLINE V add_product(V sum, V a, V b) {
  using Batch = xsimd::batch<std::remove_reference_t<decltype(a[0])>>;
  return xsimd::fma(Batch(a), Batch(b), Batch(sum)).data;
}

/// A vector full of one complex number.
template <class T, int... I>
ARGAND_INLINE Vector<T> repeated_pair(const T* value, std::integer_sequence<int, I...> /*lanes*/) {
  if constexpr (sizeof(T) == 4) {
    return Vector<T>(repeated(load_unaligned<double>(value)));
  } else {
    const auto pair = load_unaligned<Pair<T>>(value);
    return __builtin_shufflevector(pair, pair, (I % 2)...);
  }
}

template <class V, int... I>
ARGAND_INLINE auto sum_of_halves(V v, std::integer_sequence<int, I...> /*half*/) {
  constexpr int half = sizeof...(I);
  return __builtin_shufflevector(v, v, I...) + __builtin_shufflevector(v, v, (half + I)...);
}

/// Stores the sum of a vector's complex numbers.
template <class T, class V>
ARGAND_INLINE void store_sum(T* to, V v) {
  if constexpr (lanes<V> == 2) {
    store_unaligned(to, v);
  } else {
    store_sum(to, sum_of_halves(v, std::make_integer_sequence<int, lanes<V> / 2>{}));
  }
}

/// A block's work area, once the window has been evaluated.
template <class T>
struct Footprints {
  const std::byte* points;
  int point_bytes;
  int count;
  /// Along z, y and x. An axis that the problem lacks has the one weight 1.
  const T* weights[3];
  int pitch[3];
  int width[3];
  /// For a stacked tile, each point's cell on its way to or from the values.
  Vector<T>* staged;

  ARGAND_INLINE const Point& point(int j) const {
    return *reinterpret_cast<const Point*>(points + j * point_bytes);
  }
};

/// Each piece of the window is in a lane, and four points hide the latency.
template <class T>
void evaluate_axis(const Block<T>& block, int axis, T* weights, int pitch) {
  using Four = Lane<T, 0, 1, 2, 3>;
  using Batch = typename Four::Vector;
  const int step = block.point_bytes / sizeof(T);
  const int width = block.width;
  const int terms = block.terms;
  const T* offsets = reinterpret_cast<const T*>(block.points + sizeof(Point)) + axis;
  for (int j = 0; j < block.count; j += 4, offsets += 4 * step, weights += 4 * pitch) {
    const Four offset{Batch(offsets[0]), Batch(offsets[step]), Batch(offsets[2 * step]),
                      Batch(offsets[3 * step])};
    for (int i = 0; i < pitch; i += Batch::size) {
      const T* coefficients = block.coefficients + i;
      const Four weight = i >= width ? Four(0) : math::window_weight(offset, terms, [&](int k) {
        const Batch value = Batch::load_unaligned(coefficients + k * nufft::coefficient_pitch);
        return Four(value, value, value, value);
      });
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) weight.part[k].store_unaligned(weights + k * pitch + i);
    }
  }
}

template <class T>
Footprints<T> evaluate(const Block<T>& block, bool stacked) {
  constexpr int n = lanes<Vector<T>>;
  static constexpr T one = 1;
  Footprints<T> result{block.points,
                       block.point_bytes,
                       block.count,
                       {&one, &one, &one},
                       {0, 0, 0},
                       {1, 1, 1},
                       reinterpret_cast<Vector<T>*>(block.work)};
  T* free = block.work + nufft::block_points * n;
  for (int axis = 0; axis < block.axes; ++axis) {
    const int slot = 3 - block.axes + axis;
    int pitch = (block.width + n - 1) / n * n;
    if (slot == 2 && !stacked) {
      // Weights that shift have zeros on both sides.
      store_unaligned(free, Vector<T>{});
      free += n;
      pitch += n;
    }
    evaluate_axis(block, axis, free, pitch);
    result.weights[slot] = free;
    result.pitch[slot] = pitch;
    result.width[slot] = block.width;
    free += nufft::block_points * pitch;
  }
  return result;
}

/// Spreads on one plane, or interpolates from it. A row has `n` vectors. A stacked plane's values
/// are the staged ones.
template <class T, bool spreads, bool stacked, int n>
void visit_plane(const Footprints<T>& footprints, const Tile<T>& tile, T* plane, T* values) {
  using V = Vector<T>;
  const Footprints<T> f = footprints;
  constexpr int cells_per_vector = stacked ? 1 : stack<T>;
  const std::int64_t row_step = tile.row_cells / cells_per_vector;
  const std::int64_t slice_step = tile.slice_cells / cells_per_vector;
  const T* along_z = f.weights[0];
  const T* along_y = f.weights[1];
  const T* along_x = f.weights[2];
  for (int j = 0; j < f.count; ++j) {
    const Point& point = f.point(j);
    const T* shifted = along_x - point.x % cells_per_vector;
    const auto x_weight = [&](int i) {
      if constexpr (stacked) return repeated(shifted[i]);
      const V weights = load_unaligned<V>(shifted + i * cells_per_vector);
      return generic::rearrange<generic::Pattern::zip, 0>(weights, weights);
    };
    V* slice = reinterpret_cast<V*>(plane) + point.z * slice_step + point.y * row_step +
               point.x / cells_per_vector;
    T* value = values + 2 * std::int64_t{point.index};
    if constexpr (!stacked) {
      const T* coming = values + 2 * std::int64_t{f.point(j + nufft::spare_points).index};
      spreads ? __builtin_prefetch(coming) : nufft::prefetch_to_write(coming);
    }
    V source{};
    if constexpr (spreads) {
      source =
          stacked ? f.staged[j] : repeated_pair(value, std::make_integer_sequence<int, lanes<V>>{});
    }
    V line[n];
#pragma GCC unroll 16
    for (int i = 0; i < n; ++i) line[i] = spreads ? source * x_weight(i) : V{};
    int z = 0;
    do {
      const V z_weight = repeated(along_z[z]);
      V* row = slice;
      int y = 0;
      do {
        const V weight = z_weight * repeated(along_y[y]);
#pragma GCC unroll 16
        for (int i = 0; i < n; ++i) {
          if constexpr (spreads) {
            row[i] = add_product(row[i], weight, line[i]);
          } else {
            line[i] = add_product(line[i], weight, row[i]);
          }
        }
        row += row_step;
      } while (++y < f.width[1]);
      slice += slice_step;
    } while (++z < f.width[0]);
    if constexpr (!spreads) {
      V sum = line[0] * x_weight(0);
#pragma GCC unroll 16
      for (int i = 1; i < n; ++i) sum = add_product(sum, line[i], x_weight(i));
      if constexpr (stacked) {
        f.staged[j] = sum;
      } else {
        store_sum(value, sum);
      }
    }
    along_z += f.pitch[0];
    along_y += f.pitch[1];
    along_x += f.pitch[2];
  }
}

template <class T, bool spreads, int... W>
auto* plane_visitor(bool stacked, int width, std::integer_sequence<int, W...> /*widths*/) {
  constexpr int least = nufft::least_width;
  constexpr int s = stack<T>;
  using Visitor = void(const Footprints<T>&, const Tile<T>&, T*, T*);
  static constexpr Visitor* stacked_forms[] = {visit_plane<T, spreads, (s > 1), least + W>...};
  static constexpr Visitor* plain_forms[] = {
      visit_plane<T, spreads, false, (least + W + 2 * s - 2) / s>...};
  return (stacked ? stacked_forms : plain_forms)[width - least];
}

/// Copies between the values of some channels and the points' vectors.
template <bool spreads, class T>
ARGAND_INLINE void stage_stacked(Footprints<T> f, T* values, std::int64_t pitch, int channels) {
  for (int j = 0; j < f.count; ++j) {
    T* value = values + 2 * std::int64_t{f.point(j).index};
    T* staged = reinterpret_cast<T*>(f.staged + j);
#pragma GCC unroll 8
    for (int c = 0; c < stack<T>; ++c) {
      T* in_channel = value + smaller(c, channels - 1) * pitch;
      store_unaligned(spreads ? staged + 2 * c : in_channel,
                      load_unaligned<Pair<T>>(spreads ? in_channel : staged + 2 * c));
    }
  }
}

template <bool spreads, class T>
void visit_block(const Block<T>& block, const Tile<T>& tile) {
  const Footprints<T> f = evaluate(block, tile.stacked);
  auto* visit = plane_visitor<T, spreads>(
      tile.stacked, block.width,
      std::make_integer_sequence<int, nufft::coefficient_pitch - nufft::least_width + 1>{});
  const int per_cell = tile.stacked ? stack<T> : 1;
  T* plane = tile.cells;
  for (int first = 0; first < tile.channels; first += per_cell, plane += tile.plane_scalars) {
    T* values = block.values + first * block.channel_scalars;
    if (!spreads) visit(f, tile, plane, values);
    if (tile.stacked)
      stage_stacked<spreads>(f, values, block.channel_scalars, tile.channels - first);
    if (spreads) visit(f, tile, plane, values);
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::gridding
