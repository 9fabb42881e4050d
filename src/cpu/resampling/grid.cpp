#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/resampling/elements.hpp"
#include "engine/backend.hpp"
#include "engine/resampling.hpp"

namespace argand::cpu::resampling {
namespace {

using engine::GridRule;

constexpr int grid_block = 64;

/// Where a block of points read along one axis, or along several, and with what weights.
template <class T, int Most>
struct GridTaps {
  int count;
  /// Negative outside the input.
  alignas(16) std::int32_t places[Most][grid_block];
  alignas(16) T weights[Most][grid_block];
};

/// Interpolation along one axis, a vector of points at a time.
template <class T>
class GridAxis {
 public:
  static constexpr int lanes = 16 / sizeof(T);
  using Vector = Reals<T, lanes>;
  using Integers = Reals<std::int32_t, lanes>;

  GridAxis(const GridRule& rule, std::int64_t length, std::int64_t order)
      : rule_(rule),
        last_(static_cast<T>(length - 1)),
        order_(order),
        scale_(static_cast<T>(rule.align_corners ? length - 1 : length) / 2) {
    if (rule.mode == GridRule::Mode::linear) {
      taps_ = 2;
      polynomials_ = {{{1, -1}, {0, 1}}};
    } else if (rule.mode == GridRule::Mode::cubic) {
      constexpr T a = -0.75;
      taps_ = 4;
      polynomials_ = {
          {{0, a, -2 * a, a}, {1, 0, -a - 3, a + 2}, {0, -a, 2 * a + 3, -a - 2}, {0, 0, a, -a}}};
    }
    for (auto& p : polynomials_) {
      for (std::int64_t i = 0; i < order; ++i) p = {p[1], 2 * p[2], 3 * p[3], 0};
    }
  }

  void find(const T* coordinates, GridTaps<T, 4>& taps) const {
    taps.count = taps_;
    if (taps_ == 1) find<1>(coordinates, taps);
    if (taps_ == 2) find<2>(coordinates, taps);
    if (taps_ == 4) find<4>(coordinates, taps);
  }

 private:
  /// Halves go to the even neighbour.
  static Vector rounded(Vector x) {
    constexpr T whole = 1 / std::numeric_limits<T>::epsilon();
    const Vector shift = x < 0 ? -whole + Vector{} : whole + Vector{};
    return (x < whole) & (x > -whole) ? x + shift - shift : x;
  }

  static Vector floored(Vector x) {
    const Vector nearest = rounded(x);
    return nearest > x ? nearest - 1 : nearest;
  }

  /// NaN stays.
  static Vector clamped(Vector x, T low, T high) {
    x = x < low ? low + Vector{} : x;
    return x > high ? high + Vector{} : x;
  }

  Vector reflected(Vector x, Vector& slope) const {
    if (scale_ == 0) return Vector{};
    const T low = rule_.align_corners ? 0 : -0.5, period = 4 * scale_;
    const Vector folded = x - low - period * rounded((x - low) / period);
    slope = folded < 0 ? -slope : slope;
    return (folded < 0 ? -folded : folded) + low;
  }

  template <int Taps>
  void find(const T* coordinates, GridTaps<T, 4>& taps) const {
    const GridAxis axis = *this;
    const bool reflects = rule_.outside == GridRule::Outside::reflection;
    const bool has_zeros = rule_.outside == GridRule::Outside::zeros;
    const T last = last_, shift = rule_.align_corners ? 0 : 0.5;
    for (int i = 0; i < grid_block; i += lanes) {
      Vector x = (*reinterpret_cast<const Vector*>(coordinates + i) + 1) * axis.scale_ - shift;
      Vector slope = axis.scale_ + Vector{};
      if (reflects) x = axis.reflected(x, slope);
      // The cubic brings each tap inside, and the others the point itself.
      if (Taps < 4 && !has_zeros) {
        slope = (x > 0) & (x < last) ? slope : Vector{};
        x = clamped(x, 0, last);
      }
      x = clamped(x, -4, last + 4);
      const Vector base = Taps == 1 ? rounded(x) : floored(x);
      const Vector fraction = x - base;
      Vector factor = 1 + 0 * fraction;  // NaN if the coordinate is.
      for (std::int64_t k = 0; k < axis.order_; ++k) factor *= slope;
#pragma GCC unroll 4
      for (int tap = 0; tap < Taps; ++tap) {
        Vector weight = axis.polynomials_[tap][Taps - 1] + Vector{};
#pragma GCC unroll 4
        for (int k = Taps - 2; k >= 0; --k) weight = weight * fraction + axis.polynomials_[tap][k];
        Vector place = base + static_cast<T>(Taps == 4 ? tap - 1 : tap);
        if (Taps == 4 && reflects) place = rounded(axis.reflected(place, slope));
        if (Taps == 4 && !has_zeros) place = clamped(place, 0, last);
        place = place > last ? -1 + Vector{} : place;
        place = place >= -8 ? place : Vector{};  // A NaN weight must meet some sample.
        *reinterpret_cast<Vector*>(&taps.weights[tap][i]) = weight * factor;
        *reinterpret_cast<Integers*>(&taps.places[tap][i]) =
            __builtin_convertvector(place, Integers);
      }
    }
  }

  GridRule rule_;
  T last_;
  std::int64_t order_;
  T scale_;
  int taps_ = 1;
  /// Each tap's weight, in rising powers of the point's distance past a sample.
  std::array<std::array<T, 4>, 4> polynomials_{{{1}}};
};

/// The taps of a block of points along all axes.
template <class T>
class GridStencil {
 public:
  GridStencil(const View& image, const GridRule& rule) : image_(image) {
    for (int i = 0; i < rule.derivatives.size(); ++i)
      axes_.emplace_back(rule, length(i), rule.derivatives[i]);
  }

  void find(const T* grid, std::int64_t points) {
    const int rank = static_cast<int>(axes_.size());
    for (int axis = rank - 1; axis >= 0; --axis) {
      alignas(16) T coordinates[grid_block] = {};
      for (std::int64_t i = 0; i < points; ++i) coordinates[i] = grid[i * rank + axis];
      axes_[axis].find(coordinates, along_);
      if (axis < rank - 1) {
        extend(static_cast<std::int32_t>(length(axis)));
      } else {
        taps.count = along_.count;
        std::memcpy(taps.places, along_.places, taps.count * sizeof taps.places[0]);
        std::memcpy(taps.weights, along_.weights, taps.count * sizeof taps.weights[0]);
      }
    }
  }

  GridTaps<T, 64> taps;

 private:
  std::int64_t length(int axis) const { return image_.shape[image_.shape.size() - 1 - axis]; }

  /// Replaces each tap by its products with those along the next axis, last first.
  void extend(std::int32_t next_length) {
    using Integers = Reals<std::int32_t, 4>;
    using Vector = typename GridAxis<T>::Vector;
    for (int from = taps.count - 1; from >= 0; --from) {
      for (int tap = along_.count - 1; tap >= 0; --tap) {
        const int to = from * along_.count + tap;
        for (int i = 0; i < grid_block; i += 4) {
          const Integers outer = *reinterpret_cast<Integers*>(&taps.places[from][i]);
          const Integers inner = *reinterpret_cast<Integers*>(&along_.places[tap][i]);
          const Integers outside = (outer | inner) < 0;
          *reinterpret_cast<Integers*>(&taps.places[to][i]) =
              ((outer & ~outside) * next_length + inner) | outside;
        }
        for (int i = 0; i < grid_block; i += GridAxis<T>::lanes) {
          *reinterpret_cast<Vector*>(&taps.weights[to][i]) =
              *reinterpret_cast<Vector*>(&taps.weights[from][i]) *
              *reinterpret_cast<Vector*>(&along_.weights[tap][i]);
        }
      }
    }
    taps.count *= along_.count;
  }

  const View& image_;
  std::vector<GridAxis<T>> axes_;
  GridTaps<T, 4> along_;
};

template <class T, int Parts>
struct GridCall {
  using Element = Reals<T, Parts>;

  const View& image;
  const View& grid;
  const GridRule& rule;
  const View& samples;
  std::int64_t batch = image.shape[0], channels = image.shape[1];
  std::int64_t area = image.shape.product() / (batch * channels);
  std::int64_t points = samples.shape.product() / (batch * channels);

  /// A few channels share the cost of each tap.
  template <int Channels, bool Spreads>
  void apply(const GridTaps<T, 64>& taps, std::int64_t channel, std::int64_t first,
             std::int64_t count) const {
    const std::int64_t image_step = area, sample_step = points;
    Element* const pixels = reinterpret_cast<Element*>(image.data()) + channel * image_step;
    Element* const values =
        reinterpret_cast<Element*>(samples.data()) + channel * sample_step + first;
    const int tap_count = taps.count;
    for (std::int64_t i = 0; i < count; ++i) {
      Element held[Channels];
#pragma GCC unroll 4
      for (int c = 0; c < Channels; ++c)
        held[c] = Spreads ? values[c * sample_step + i] : Element{};
#pragma GCC unroll 4
      for (int tap = 0; tap < tap_count; ++tap) {
        const std::int64_t place = taps.places[tap][i];
        if (place < 0) continue;
        const T weight = taps.weights[tap][i];
#pragma GCC unroll 4
        for (int c = 0; c < Channels; ++c) {
          Element& pixel = pixels[c * image_step + place];
          Spreads ? pixel += weight * held[c] : held[c] += weight * pixel;
        }
      }
#pragma GCC unroll 4
      for (int c = 0; c < (Spreads ? 0 : Channels); ++c) values[c * sample_step + i] = held[c];
    }
  }

  /// Some points of some channels of one image.
  template <bool Spreads>
  void run(GridStencil<T>& stencil, std::int64_t item, std::int64_t first, std::int64_t channel,
           std::int64_t end) const {
    const std::int64_t count = std::min<std::int64_t>(grid_block, points - first);
    stencil.find(grid.as<T>() + (item * points + first) * grid.shape.back(), count);
    for (; channel + 4 <= end; channel += 4)
      apply<4, Spreads>(stencil.taps, item * channels + channel, first, count);
    for (; channel < end; ++channel)
      apply<1, Spreads>(stencil.taps, item * channels + channel, first, count);
  }

  void sample() const {
    const std::int64_t blocks = ceil_div(points, grid_block);
    parallel_for(batch * blocks, 32 / channels, [&](auto begin, auto end) {
      GridStencil<T> stencil(image, rule);
      for (auto i = begin; i < end; ++i)
        run<false>(stencil, i / blocks, i % blocks * grid_block, 0, channels);
    });
  }

  /// One thread adds all points to a channel, in order.
  void spread() const {
    const std::int64_t share = ceil_div(channels, ceil_div(num_threads(), batch));
    const std::int64_t shares = ceil_div(channels, share);
    parallel_for(batch * shares, 2048 / (points * share), [&](auto begin, auto end) {
      GridStencil<T> stencil(image, rule);
      for (auto i = begin; i < end; ++i) {
        const std::int64_t item = i / shares, low = i % shares * share,
                           high = std::min(low + share, channels);
        std::fill_n(image.as<T>() + (item * channels + low) * area * Parts,
                    (high - low) * area * Parts, T{0});
        for (std::int64_t first = 0; first < points; first += grid_block)
          run<true>(stencil, item, first, low, high);
      }
    });
  }
};

class CpuGridSampler final : public engine::GridSampler {
 public:
  void sample(const View& x, const View& grid, const GridRule& rule, const View& y) const override {
    visit_parts(x.dtype,
                [&]<class T, int Parts> { GridCall<T, Parts>{x, grid, rule, y}.sample(); });
  }

  void spread(const View& y, const View& grid, const GridRule& rule, const View& x) const override {
    visit_parts(x.dtype,
                [&]<class T, int Parts> { GridCall<T, Parts>{x, grid, rule, y}.spread(); });
  }
};

const engine::Registration<engine::GridSampler, CpuGridSampler> grid_registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu::resampling
