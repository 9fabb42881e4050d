#include <algorithm>
#include <array>
#include <utility>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/resampling/elements.hpp"
#include "cpu/resampling/maxima.hpp"
#include "engine/backend.hpp"

namespace argand::cpu::resampling {
namespace {

using engine::Windows;

/// Sums along the middle axis of (outer, length, inner). Steps are in reals.
template <class T>
struct AxisPass {
  std::span<const Windows::Window> windows;
  const T* weights;
  /// The index of the source's first sample.
  std::int64_t origin;
  std::int64_t outer, inner, source_step, target_step;

  /// One window, for `Lines` lines of `Width` reals at once.
  template <int Width, int Lines>
  [[gnu::always_inline]] static void sum(std::int64_t inner, const T* from, std::int64_t from_step,
                                         const T* weight, std::int64_t count, T* to,
                                         std::int64_t to_step) {
    using Line = Reals<T, Width>;
    constexpr std::int64_t longest_run = 64;
    if (count > longest_run)
      return sum_halves<Width, Lines>(inner, from, from_step, weight, count, to, to_step);
    const auto term = [&](std::int64_t tap, int line) {
      return weight[tap] * *reinterpret_cast<const Line*>(from + tap * inner + line * from_step);
    };
    Line sums[Lines];
#pragma GCC unroll 4
    for (int i = 0; i < Lines; ++i) sums[i] = count > 0 ? term(0, i) : Line{};
    for (std::int64_t tap = 1; tap < count; ++tap) {
#pragma GCC unroll 4
      for (int i = 0; i < Lines; ++i) sums[i] += term(tap, i);
    }
#pragma GCC unroll 4
    for (int i = 0; i < Lines; ++i) *reinterpret_cast<Line*>(to + i * to_step) = sums[i];
  }

  /// One running total would gather too much rounding error.
  template <int Width, int Lines>
  [[gnu::noinline]] static void sum_halves(std::int64_t inner, const T* from,
                                           std::int64_t from_step, const T* weight,
                                           std::int64_t count, T* to, std::int64_t to_step) {
    T halves[2][Lines * Width];
    for (std::int64_t i = 0; i < 2; ++i) {
      const std::int64_t first = i * (count / 2);
      sum<Width, Lines>(inner, from + first * inner, from_step, weight + first, (count + i) / 2,
                        halves[i], Width);
    }
    for (int i = 0; i < Lines * Width; ++i)
      to[i / Width * to_step + i % Width] = halves[0][i] + halves[1][i];
  }

  /// Along the last axis, a few lines share each window's cost.
  template <int Parts, int Lines>
  void along_lines(const T* source, T* target) const {
    const AxisPass pass = *this;
    const T* weight = weights;
    for (const auto [first, count] : pass.windows) {
      sum<Parts, Lines>(Parts, source + (first - pass.origin) * Parts, pass.source_step, weight,
                        count, target, pass.target_step);
      weight += count;
      target += Parts;
    }
  }

  void across_rows(const T* source, T* target) const {
    constexpr int width = 16 / sizeof(T);
    const AxisPass pass = *this;
    const T* weight = weights;
    for (const auto [first, count] : pass.windows) {
      const T* rows = source + (first - pass.origin) * pass.inner;
      std::int64_t i = 0;
      for (; i + 4 * width <= pass.inner; i += 4 * width) {
        sum<width, 4>(pass.inner, rows + i, width, weight, count, target + i, width);
      }
      for (; i + width <= pass.inner; i += width)
        sum<width, 1>(pass.inner, rows + i, 0, weight, count, target + i, 0);
      for (; i < pass.inner; ++i) sum<1, 1>(pass.inner, rows + i, 0, weight, count, target + i, 0);
      weight += count;
      target += pass.inner;
    }
  }

  void run(const T* source, T* target) const {
    std::int64_t i = 0;
    for (; inner <= 2 && i + 4 <= outer; i += 4) {
      (this->*(inner == 1 ? &AxisPass::along_lines<1, 4> : &AxisPass::along_lines<2, 4>))(
          source + i * source_step, target + i * target_step);
    }
    for (; i < outer; ++i) across_rows(source + i * source_step, target + i * target_step);
  }
};

/// A task is a few channels, or a slab of one along its first axis, which passes through the cache
/// once for each axis.
template <class T>
class WindowSums {
 public:
  WindowSums(const View& x, std::span<const Windows> axes, const View& y)
      : x_(x),
        y_(y),
        axes_(axes),
        rank_(static_cast<int>(axes.size())),
        parts_(is_complex(x.dtype) ? 2 : 1) {
    for (int i = 0; i < rank_; ++i)
      weights_[i].assign(axes[i].weights.begin(), axes[i].weights.end());
    // The last axis is the slowest to sum along, so it has its turn when there are fewest lines.
    for (int i = 0; i < rank_ - 1; ++i) {
      if (y.shape[i + 2] <= x.shape[i + 2]) order_.push_back(i);
    }
    for (int i = rank_ - 1; i >= 0; --i) {
      if (!order_.contains(i)) order_.push_back(i);
    }

    constexpr std::int64_t task_reals = 1 << 14;
    const std::int64_t channels = x.shape[0] * x.shape[1], outputs = y.shape[2];
    const std::int64_t reals = std::max(x.shape.product(), y.shape.product()) / channels * parts_;
    batch_ = std::max<std::int64_t>(task_reals / reals / 4 * 4, rank_ == 1 ? 4 : 1);
    const std::int64_t fewest = ceil_div(16 * outputs, x.shape[2]);
    slab_ = std::max(ceil_div(outputs, ceil_div(reals, task_reals)), fewest);
    if (slab_ < outputs && rank_ > 1) batch_ = 1;
    std::int64_t weight = 0;
    for (std::int64_t i = 0; i < outputs; weight += axes[0].windows[i++].count) {
      if (i % slab_ == 0) slab_weights_.push_back(weight);
    }
  }

  void run() const {
    const std::int64_t slabs = std::ssize(slab_weights_);
    parallel_for(ceil_div(x_.shape[0] * x_.shape[1], batch_) * slabs, 1, [&](auto begin, auto end) {
      for (auto i = begin; i < end; ++i) run_task(i / slabs * batch_, i % slabs);
    });
  }

 private:
  void run_task(std::int64_t channel, std::int64_t slab) const {
    const auto windows = std::span(axes_[0].windows)
                             .subspan(slab * slab_, std::min(slab_, y_.shape[2] - slab * slab_));
    std::int64_t begin = 0, end = x_.shape[2];
    if (rank_ > 1 && slab_weights_.size() > 1) {
      std::swap(begin, end);
      for (const auto [first, count] : windows) {
        if (count > 0) begin = std::min(begin, first);
        if (count > 0) end = std::max(end, first + count);
      }
      begin = std::min(begin, end);
    }
    Shape shape(x_.shape.begin() + 1, x_.shape.end());
    shape[0] = std::min(batch_, x_.shape[0] * x_.shape[1] - channel);
    shape[1] = end - begin;
    const auto row = [&](const View& view, std::int64_t index) {
      const std::int64_t size = Shape(view.shape.begin() + 3, view.shape.end()).product();
      return view.as<T>() + (channel * view.shape[2] + index) * size * parts_;
    };
    const T* source = row(x_, begin);
    Buffer held;
    for (const std::int64_t axis : order_) {
      AxisPass<T> pass{axis == 0 ? windows : axes_[axis].windows,
                       weights_[axis].data() + (axis == 0 ? slab_weights_[slab] : 0),
                       axis == 0 ? begin : 0,
                       Shape(shape.begin(), shape.begin() + axis + 1).product(),
                       Shape(shape.begin() + axis + 2, shape.end()).product() * parts_,
                       0,
                       0};
      pass.source_step = std::exchange(shape[axis + 1], std::ssize(pass.windows)) * pass.inner;
      pass.target_step = (rank_ == 1 ? y_.shape[2] : shape[axis + 1]) * pass.inner;
      const bool is_last = axis == order_.back();
      Buffer next = is_last ? Buffer() : Buffer((shape.product() + 1) * itemsize(x_.dtype));
      pass.run(source, is_last ? row(y_, slab * slab_) : next.as<T>());
      held = std::move(next);
      source = held.as<T>();
    }
  }

  const View& x_;
  const View& y_;
  std::span<const Windows> axes_;
  int rank_, parts_;
  std::array<std::vector<T>, 3> weights_;
  Axes order_;
  std::int64_t batch_, slab_;
  /// Where each slab's weights begin.
  std::vector<std::int64_t> slab_weights_;
};

class CpuResampler final : public engine::Resampler {
 public:
  void sum(const View& x, std::span<const Windows> axes, const View& y) const override {
    if (real_type(x.dtype) == DType::float32) {
      WindowSums<float>(x, axes, y).run();
    } else {
      WindowSums<double>(x, axes, y).run();
    }
  }

  void maximum(const View& x, std::span<const Windows> axes, const View& y,
               const View* positions) const override {
    find_maxima(x, axes, y, positions);
  }
};

const engine::Registration<engine::Resampler, CpuResampler> resampler_registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu::resampling
