#include <algorithm>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/resampling/grid_kernels.hpp"
#include "engine/backend.hpp"
#include "engine/resampling.hpp"

namespace argand::cpu::resampling {
namespace {

using engine::GridRule;

template <class T>
void run_grid(void (*kernel)(const GridWork<T>&), const View& image, const View& grid,
              const GridRule& rule, const View& samples, bool spreads) {
  const std::int64_t batch = image.shape[0], channels = image.shape[1];
  const std::int64_t area = image.shape.product() / (batch * channels);
  const std::int64_t points = samples.shape.product() / (batch * channels);
  const std::int64_t parts = is_complex(image.dtype) ? 2 : 1;
  GridWork<T> whole{};
  whole.rank = rule.derivatives.size();
  for (int i = 0; i < whole.rank; ++i) {
    whole.lengths[i] = static_cast<std::int32_t>(image.shape[whole.rank + 1 - i]);
    whole.axes[i] = {rule, whole.lengths[i], rule.derivatives[i]};
  }
  whole.is_complex = parts == 2;
  whole.spreads = spreads;
  whole.image_step = area;
  whole.sample_step = points;

  // In spreading, one thread adds all points to a channel.
  const std::int64_t task_points =
      spreads ? points : std::min<std::int64_t>(points, 16 * grid_block);
  const std::int64_t task_channels =
      spreads ? ceil_div(channels, ceil_div(num_threads(), batch)) : channels;
  const std::int64_t runs = ceil_div(points, task_points),
                     shares = ceil_div(channels, task_channels);
  parallel_for(
      batch * shares * runs, 2048 / (task_points * task_channels), [&](auto begin, auto end) {
        GridWork<T> work = whole;
        for (auto i = begin; i < end; ++i) {
          const std::int64_t item = i / runs / shares, point = i % runs * task_points;
          const std::int64_t channel = i / runs % shares * task_channels;
          work.points = std::min(task_points, points - point);
          work.channels = std::min(task_channels, channels - channel);
          work.grid = grid.as<T>() + (item * points + point) * work.rank;
          work.image = image.as<T>() + (item * channels + channel) * area * parts;
          work.samples = samples.as<T>() + ((item * channels + channel) * points + point) * parts;
          if (spreads) std::fill_n(work.image, work.channels * area * parts, T{0});
          kernel(work);
        }
      });
}

class CpuGridSampler final : public engine::GridSampler {
 public:
  void sample(const View& x, const View& grid, const GridRule& rule, const View& y) const override {
    run(x, grid, rule, y, false);
  }

  void spread(const View& y, const View& grid, const GridRule& rule, const View& x) const override {
    run(x, grid, rule, y, true);
  }

 private:
  static void run(const View& x, const View& grid, const GridRule& rule, const View& y,
                  bool spreads) {
    if (grid.dtype == DType::float32) {
      run_grid(ARGAND_DISPATCH(run_grid32), x, grid, rule, y, spreads);
    } else {
      run_grid(ARGAND_DISPATCH(run_grid64), x, grid, rule, y, spreads);
    }
  }
};

const engine::Registration<engine::GridSampler, CpuGridSampler> grid_registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu::resampling
