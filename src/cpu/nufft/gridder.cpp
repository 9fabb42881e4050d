#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "core/function_ref.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/nufft/sorted_points.hpp"
#include "engine/backend.hpp"

// Shares tiles among threads. Spreading adds them to the grid one colour at a time, so it needs no
// locks, and each cell's sum has one order.

namespace argand::cpu::nufft {
namespace {

static_assert(least_width == engine::NufftWindow::min_width &&
              coefficient_pitch == engine::NufftWindow::max_width);

template <class T>
Kernels<T> active_kernels() {
  if constexpr (sizeof(T) == sizeof(float)) {
    return ARGAND_DISPATCH(nufft_kernels_float32)();
  } else {
    return ARGAND_DISPATCH(nufft_kernels_float64)();
  }
}

template <class T>
class TiledGridder final : public engine::Gridder {
 public:
  TiledGridder(const engine::NufftProblem& problem, const View& angles)
      : points_(problem, angles, kernels_.stack),
        rank_(problem.grid.size()),
        cells_(problem.grid.product()),
        width_(problem.window.width),
        terms_(problem.window.terms),
        coefficients_(std::int64_t{terms_} * coefficient_pitch) {
    for (int i = 0; i < terms_ * width_; ++i) {
      coefficients_[i / width_ * coefficient_pitch + i % width_] =
          static_cast<T>(problem.window.coefficients[i]);
    }
  }

  void interpolate(const View& grids, const View& values) const override {
    const Batch batch = batch_of(grids, values);
    share(batch, std::ssize(points_.tasks), [&](std::int64_t group, std::int64_t item, T* work) {
      const Task& task = points_.tasks[item];
      const Tile<T> tile = batch.tile(group, work + work_scalars);
      kernels_.load(region(batch, group, task), tile);
      visit(kernels_.interpolate, batch, group, tile, task.begin, task.end, work);
    });
  }

  void spread(const View& values, const View& grids) const override {
    const Batch batch = batch_of(grids, values);
    parallel_for(2 * batch.channels * cells_, 1 << 15, [&](std::int64_t begin, std::int64_t end) {
      std::memset(batch.grids + begin, 0, (end - begin) * sizeof(T));
    });

    const std::int64_t crowded = std::ssize(points_.crowded);
    const Buffer parts(batch.groups * crowded * batch.tile_scalars * std::int64_t{sizeof(T)});
    const auto part = [&](std::int64_t group, std::int64_t item) {
      return parts.as<T>() + (group * crowded + item) * batch.tile_scalars;
    };
    share(batch, crowded, [&](std::int64_t group, std::int64_t item, T* work) {
      spread_task(batch, group, points_.tasks[points_.crowded[item]], part(group, item), work);
    });

    for (const std::vector<std::int32_t>& firsts : points_.by_colour) {
      share(batch, std::ssize(firsts), [&](std::int64_t group, std::int64_t item, T* work) {
        const Task& task = points_.tasks[firsts[item]];
        T* total = task.crowded < 0 ? work + work_scalars : part(group, task.crowded);
        if (task.crowded < 0) spread_task(batch, group, task, total, work);
        for (int i = 1; i < task.siblings; ++i) {
          kernels_.carry(total, part(group, task.crowded + i), batch.tile_scalars);
        }
        kernels_.deposit(region(batch, group, task), batch.tile(group, total));
      });
    }
  }

 private:
  /// One call's channels, in groups whose tiles fit the cache together.
  struct Batch {
    Tile<T> tile(std::int64_t group, T* cells) const {
      Tile<T> result = layout;
      result.cells = cells;
      result.channels = static_cast<int>(
          std::min<std::int64_t>(layout.channels, channels - group * layout.channels));
      return result;
    }

    T* grids;
    T* values;
    std::int64_t channels;
    std::int64_t groups;
    Tile<T> layout;
    std::int64_t tile_scalars;
  };

  Batch batch_of(const View& grids, const View& values) const {
    constexpr std::int64_t group_bytes = 160 << 10;
    const std::int64_t channels = values.shape[0];
    const bool stacked =
        std::min<std::int64_t>(channels, kernels_.stack) >= std::max(kernels_.stack / 2, 2);
    const int per_cell = stacked ? kernels_.stack : 1;
    const int row = points_.axes[2].span(0);
    const int slice = row * points_.axes[1].span(0);
    const std::int64_t plane = std::int64_t{2} * per_cell * slice * points_.axes[0].span(0);
    const std::int64_t planes = ceil_div(channels, per_cell);
    const std::int64_t groups =
        ceil_div(planes, std::clamp<std::int64_t>(group_bytes / (plane * sizeof(T)), 1, 4));
    const auto group_planes = static_cast<int>(ceil_div(planes, groups));
    return {grids.as<T>(),
            values.as<T>(),
            channels,
            groups,
            {nullptr, stacked, group_planes * per_cell, row, slice, plane},
            group_planes * plane};
  }

  /// Calls `body` for each group and item. Its work area has room for two tiles after the kernels'.
  void share(const Batch& batch, std::int64_t items,
             FunctionRef<void(std::int64_t, std::int64_t, T*)> body) const {
    constexpr std::int64_t scalars_worth_a_thread = 40000;
    const std::int64_t per_point = std::int64_t{batch.layout.channels} * (width_ << (3 * rank_));
    const std::int64_t per_item =
        batch.tile_scalars + points_.count / std::ssize(points_.tasks) * per_point / 4;
    parallel_for(batch.groups * items, scalars_worth_a_thread / per_item,
                 [&](std::int64_t begin, std::int64_t end) {
                   const Buffer work((work_scalars + 2 * batch.tile_scalars) * sizeof(T));
                   for (std::int64_t i = begin; i < end; ++i) {
                     body(i / items, i % items, work.as<T>());
                   }
                 });
  }

  Region<T> region(const Batch& batch, std::int64_t group, const Task& task) const {
    Region<T> result{batch.grids + 2 * group * batch.layout.channels * cells_, {}, {}, {}, {}};
    for (int i = 0; i < 3; ++i) {
      const TiledAxis& axis = points_.axes[i];
      result.length[i] = axis.length;
      result.origin[i] = (std::int64_t{task.tile[i]} << axis.shift) + task.reach[i].first;
      result.first[i] = task.reach[i].first;
      result.span[i] = task.reach[i].span;
    }
    return result;
  }

  void visit(decltype(Kernels<T>::spread) kernel, const Batch& batch, std::int64_t group,
             const Tile<T>& tile, std::int64_t begin, std::int64_t end, T* work) const {
    const std::int64_t channel_scalars = 2 * points_.count;
    T* values = batch.values + group * batch.layout.channels * channel_scalars;
    for (; begin < end; begin += block_points) {
      const auto count = static_cast<int>(std::min<std::int64_t>(block_points, end - begin));
      kernel({points_.at(begin), points_.point_bytes, count, rank_, width_, terms_,
              coefficients_.data(), values, channel_scalars, work},
             tile);
    }
  }

  /// Sets the tile `total` to what the task's points spread.
  void spread_task(const Batch& batch, std::int64_t group, const Task& task, T* total,
                   T* work) const {
    const std::int32_t* stop = &points_.breaks[task.first_break];
    std::memset(total, 0, batch.tile_scalars * sizeof(T));
    visit(kernels_.spread, batch, group, batch.tile(group, total), task.begin, *stop, work);
    if (*stop == task.end) return;
    T* running = work + work_scalars + batch.tile_scalars;
    std::memset(running, 0, batch.tile_scalars * sizeof(T));
    for (; *stop != task.end; ++stop) {
      visit(kernels_.spread, batch, group, batch.tile(group, running), stop[0], stop[1], work);
      kernels_.carry(total, running, batch.tile_scalars);
    }
  }

  Kernels<T> kernels_ = active_kernels<T>();
  SortedPoints points_;
  int rank_;
  std::int64_t cells_;
  int width_;
  int terms_;
  std::vector<T> coefficients_;
};

class CpuNufft final : public engine::NufftKernels {
 public:
  std::unique_ptr<const engine::Gridder> prepare(const engine::NufftProblem& problem,
                                                 const View& points) const override {
    if (problem.dtype == DType::complex64) {
      return std::make_unique<TiledGridder<float>>(problem, points);
    }
    return std::make_unique<TiledGridder<double>>(problem, points);
  }
};

const engine::Registration<engine::NufftKernels, CpuNufft> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu::nufft
