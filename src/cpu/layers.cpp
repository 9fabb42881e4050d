#include "engine/layers.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/layer_kernels.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using engine::Groups;
using engine::GroupStatistics;
using engine::Lines;

/// The values that a thread gets through in a few microseconds.
constexpr std::int64_t values_per_grain = 8192;

/// Calls `work` with the kernels of the view's precision.
template <class Work>
void with_kernels(const View& view, Work work) {
  static const RunKernels<float> in_single = ARGAND_DISPATCH(run_kernels_float32)();
  static const RunKernels<double> in_double = ARGAND_DISPATCH(run_kernels_float64)();
  real_type(view.dtype) == DType::float32 ? work(in_single) : work(in_double);
}

/// As `parallel_for`, with ranges that begin on cache lines.
void for_each_range(std::int64_t count, std::int64_t grain, RangeFunction body) {
  constexpr std::int64_t block = 64;
  parallel_for(ceil_div(count, block), grain / block, [&](std::int64_t begin, std::int64_t end) {
    body(begin * block, std::min(end * block, count));
  });
}

std::int64_t count_of_parts(const View& x) {
  return x.shape.product() * (is_complex(x.dtype) ? 2 : 1);
}

/// Calls `body` with the number of each row, on the pool's threads.
template <class Body>
void for_each_row(std::int64_t rows, std::int64_t length, Body body) {
  constexpr std::int64_t cost_of_a_row = 64;
  parallel_for(rows, ceil_div(values_per_grain, length + cost_of_a_row),
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t row = begin; row < end; ++row) body(row);
               });
}

/// Calls `body` with runs that cover the lines: their first element, their length, their first
/// position along the lines, and whether they share it.
void for_each_channel_run(const Lines& lines,
                          FunctionRef<void(std::int64_t, std::int64_t, std::int64_t, bool)> body) {
  const bool shared = lines.inner > 1 || lines.length == 1;
  const std::int64_t total = lines.outer * lines.length * lines.inner;
  const std::int64_t row = lines.length == 1 ? total : shared ? lines.inner : lines.length;
  for_each_range(total, values_per_grain / 2, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t within = begin % row;
    for (std::int64_t channel = begin / row % lines.length; begin < end; within = 0) {
      const std::int64_t count = std::min(end - begin, row - within);
      body(begin, count, shared ? channel : within, shared);
      begin += count;
      if (++channel == lines.length) channel = 0;
    }
  });
}

/// Each group as one run of real values.
struct GroupRuns {
  GroupRuns(const View& x, const Groups& groups)
      : parts(is_complex(x.dtype) ? 2 : 1),
        terms(groups.channels * groups.points),
        length(parts * terms),
        centering(!groups.centers ? Centering::none
                  : parts == 2    ? Centering::complex
                                  : Centering::real) {}

  std::int64_t parts, terms, length;
  Centering centering;
};

template <class T>
T* values_from(const View* view, std::int64_t first) {
  return view != nullptr ? view->as<T>() + first : nullptr;
}

class RunByRun final : public engine::LayerKernels {
 public:
  void activate(const engine::Activation& activation, const View& x, const View* g,
                const View& out) const override {
    const bool is_gelu = activation.kind == engine::Activation::gelu;
    with_kernels(x, [&]<class T>(const RunKernels<T>& kernels) {
      for_each_range(count_of_parts(x), values_per_grain, [&](std::int64_t i, std::int64_t end) {
        const T* given = values_from<T>(g, i);
        if (is_gelu) return kernels.gelu(x.as<T>() + i, given, out.as<T>() + i, end - i);
        kernels.rectify(x.as<T>() + i, given, out.as<T>() + i, end - i,
                        static_cast<T>(activation.negative_slope));
      });
    });
  }

  bool softmax(const View& x, std::int64_t length, const engine::Softmax& kind,
               const View& y) const override {
    std::atomic<bool> is_finite = true;
    with_kernels(x, [&]<class T>(const RunKernels<T>& kernels) {
      for_each_row(x.shape.product() / length, length, [&](std::int64_t row) {
        T* out = y.as<T>() + row * length;
        const std::int64_t used =
            kind.causal_period == 0
                ? length
                : std::min(length, row % kind.causal_period + kind.causal_offset + 1);
        const T greatest = kernels.softmax(x.as<T>() + row * length, out, used, kind.logarithm);
        const bool hidden = kind.may_be_hidden && greatest == -std::numeric_limits<T>::infinity();
        std::fill(out + (hidden ? 0 : used), out + length, T{0});
        if (!std::isfinite(greatest) && is_finite) is_finite = false;
      });
    });
    return is_finite;
  }

  void softmax_gradient(const View& y, const View& g, std::int64_t length, bool logarithm,
                        const View& dx) const override {
    with_kernels(y, [&]<class T>(const RunKernels<T>& kernels) {
      for_each_row(y.shape.product() / length, length, [&](std::int64_t row) {
        const std::int64_t first = row * length;
        kernels.softmax_gradient(y.as<T>() + first, g.as<T>() + first, dx.as<T>() + first, length,
                                 logarithm);
      });
    });
  }

  bool standardize(const View& x, const Groups& groups, double eps, const View* weight,
                   const View* bias, const GroupStatistics& statistics,
                   const View& y) const override {
    const GroupRuns runs(x, groups);
    std::atomic<bool> in_range = true;
    with_kernels(x, [&]<class T>(const RunKernels<T>& kernels) {
      constexpr T least = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
      for_each_row(groups.samples * groups.groups, runs.length, [&](std::int64_t row) {
        const T* in = x.as<T>() + row * runs.length;
        T* out = y.as<T>() + row * runs.length;
        Standardization<T> by{};
        const T spread =
            kernels.moments(in, runs.length, runs.centering, by) / runs.terms + static_cast<T>(eps);
        if (!(spread > least) || std::isinf(spread)) in_range = false;
        statistics.scale.as<T>()[row] = by.scale = 1 / std::sqrt(spread);
        statistics.mean.as<T>()[runs.parts * row + runs.parts - 1] = by.odd_mean;
        statistics.mean.as<T>()[runs.parts * row] = by.even_mean;

        const std::int64_t first = groups.groups == 1 ? 0 : row % groups.groups * groups.channels;
        const T* weights = values_from<T>(weight, first);
        const T* biases = values_from<T>(bias, first);
        if (groups.points == 1 || (weight == nullptr && bias == nullptr))
          return kernels.standardize(in, out, runs.length, by, weights, biases, 0);
        for (std::int64_t c = 0; c < groups.channels; ++c) {
          const T scale = weights != nullptr ? by.scale * weights[c] : by.scale;
          kernels.standardize(in + c * groups.points, out + c * groups.points, groups.points,
                              {by.even_mean, by.odd_mean, scale}, nullptr, nullptr,
                              biases != nullptr ? biases[c] : 0);
        }
      });
    });
    return in_range;
  }

  void standardize_gradient(const View& x, const View& g, const Groups& groups, const View* weight,
                            const GroupStatistics& statistics, const View& dx,
                            const View* sums) const override {
    const GroupRuns runs(x, groups);
    const std::int64_t rows = groups.samples * groups.groups;
    const std::int64_t parts = sums != nullptr ? sums->shape[0] : rows;
    const std::int64_t rows_per_part = ceil_div(rows, parts);
    with_kernels(x, [&]<class T>(const RunKernels<T>& kernels) {
      for_each_row(parts, rows_per_part * runs.length, [&](std::int64_t part) {
        T* totals = sums != nullptr ? sums->as<T>() + 2 * part * runs.length : nullptr;
        if (totals != nullptr) std::fill_n(totals, 2 * runs.length, T{0});
        const std::int64_t end = std::min(rows, (part + 1) * rows_per_part);
        for (std::int64_t row = part * rows_per_part; row < end; ++row) {
          const std::int64_t first = row * runs.length;
          const T* mean = statistics.mean.as<T>() + runs.parts * row;
          kernels.standardize_gradient(
              {x.as<T>() + first, g.as<T>() + first, dx.as<T>() + first, values_from<T>(weight, 0),
               totals},
              runs.length, static_cast<T>(runs.terms), runs.centering,
              {mean[0], mean[runs.parts - 1], statistics.scale.as<T>()[row]});
        }
      });
    });
  }

  void channel_sums(const View& x, const View* g, const Lines& lines, const View& factors,
                    const View& sums) const override {
    const bool shared = lines.inner > 1;
    const std::int64_t runs = shared ? lines.length : 1,
                       count = shared ? lines.inner : lines.length;
    const std::int64_t rows_per_part = ceil_div(lines.outer, sums.shape[0]);
    with_kernels(x, [&]<class T>(const RunKernels<T>& kernels) {
      std::fill_n(sums.as<T>(), sums.shape.product(), T{0});
      for_each_row(sums.shape[0] * runs, rows_per_part * count, [&](std::int64_t task) {
        const std::int64_t part = task / runs, channel = task % runs;
        const std::int64_t end = std::min(lines.outer, (part + 1) * rows_per_part);
        for (std::int64_t row = part * rows_per_part; row < end; ++row) {
          const std::int64_t i = (row * runs + channel) * count;
          kernels.channel_sums({x.as<T>() + i, values_from<T>(g, i), factors.as<T>() + channel,
                                lines.length, shared},
                               sums.as<T>() + 2 * part * lines.length + channel, count);
        }
      });
    });
  }

  void channel_map(const View& x, const View* g, const Lines& lines, const View& factors,
                   const View& out) const override {
    with_kernels(x, [&]<class T>(const RunKernels<T>& kernels) {
      for_each_channel_run(
          lines, [&](std::int64_t i, std::int64_t count, std::int64_t c, bool shared) {
            kernels.channel_map(
                {x.as<T>() + i, values_from<T>(g, i), factors.as<T>() + c, lines.length, shared},
                out.as<T>() + i, count);
          });
    });
  }

  void modrelu(const View& z, const Lines& lines, const View& bias, const View& y) const override {
    with_kernels(z, [&]<class T>(const RunKernels<T>& kernels) {
      for_each_channel_run(
          lines, [&](std::int64_t i, std::int64_t count, std::int64_t b, bool shared) {
            kernels.modrelu(z.as<T>() + 2 * i, bias.as<T>() + b, shared, y.as<T>() + 2 * i, count);
          });
    });
  }

  void modrelu_gradient(const View& z, const View& g, const Lines& lines, const View& bias,
                        const View& dz, const View& radial) const override {
    with_kernels(z, [&]<class T>(const RunKernels<T>& kernels) {
      for_each_channel_run(
          lines, [&](std::int64_t i, std::int64_t count, std::int64_t b, bool shared) {
            kernels.modrelu_gradient(z.as<T>() + 2 * i, g.as<T>() + 2 * i, bias.as<T>() + b, shared,
                                     dz.as<T>() + 2 * i, radial.as<T>() + i, count);
          });
    });
  }

  void sgd(const engine::SgdStep& step, const View& gradient, const View& parameter,
           const View* velocity) const override {
    with_kernels(parameter, [&]<class T>(const RunKernels<T>& kernels) {
      const SgdFactors<T> factors{T(step.decay), T(step.momentum), T(step.gain), T(step.rate)};
      for_each_range(count_of_parts(parameter), 2 * values_per_grain,
                     [&](std::int64_t i, std::int64_t end) {
                       kernels.sgd(factors, gradient.as<T>() + i, parameter.as<T>() + i,
                                   values_from<T>(velocity, i), end - i);
                     });
    });
  }

  void adam(const engine::AdamStep& step, const View& gradient, const View& parameter,
            const View& mean, const View& rms) const override {
    const std::int64_t parts = is_complex(parameter.dtype) ? 2 : 1;
    with_kernels(parameter, [&]<class T>(const RunKernels<T>& kernels) {
      const AdamFactors<T> factors{T(step.coupled_decay), T(step.mean_kept), T(step.mean_gain),
                                   T(step.rms_kept),      T(step.rms_gain),  T(step.shrink),
                                   T(step.rate),          T(step.eps)};
      for_each_range(
          parameter.shape.product(), values_per_grain, [&](std::int64_t begin, std::int64_t end) {
            const std::int64_t first = parts * begin;
            kernels.adam[parts - 1](factors, gradient.as<T>() + first, parameter.as<T>() + first,
                                    mean.as<T>() + first, rms.as<T>() + begin, end - begin);
          });
    });
  }
};

const engine::Registration<engine::LayerKernels, RunByRun> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
