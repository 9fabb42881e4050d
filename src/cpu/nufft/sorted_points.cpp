#include "cpu/nufft/sorted_points.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"

namespace argand::cpu::nufft {
namespace {

using Tiling = std::array<TiledAxis, 3>;

/// A stacked tile should fit the first cache, or with three axes the second. It must be longer than
/// its halo.
Tiling tiling_of(const engine::NufftProblem& problem, int stack) {
  const int rank = problem.grid.size();
  const int halo = problem.window.width - 1;
  Tiling axes;
  for (int i = 0; i < rank; ++i) {
    axes[3 - rank + i] = {problem.grid[i], rank == 3 && halo <= 8 ? 3 : 4, halo};
  }
  axes[2].shift = rank == 1 ? 10 : 5;
  axes[2].granule = stack;
  return axes;
}

/// A stable counting sort, in which each thread takes a run of the points.
template <class T, int rank>
class TileSort {
 public:
  TileSort(const Tiling& axes, const View& angles, int width)
      : axes_(axes), angles_(angles), width_(width) {
    const auto used = std::min<std::int64_t>(lengths_.size(), round_up(angles.shape.product(), 16));
    for (int i = 0; i < used; ++i) {
      lengths_[i] = static_cast<double>(axes[3 - rank + i % rank].length);
    }
  }

  /// Returns where each tile's points end.
  std::vector<std::int32_t> run(std::byte* records) const {
    const std::int64_t count = angles_.shape[0];
    const std::int64_t tiles = axes_[0].tiles() * axes_[1].tiles() * axes_[2].tiles();
    const std::int64_t parts = std::clamp<std::int64_t>(count / (tiles + 2048), 1, num_threads());
    const std::int64_t pitch = tiles + Buffer::alignment;
    std::vector<std::int32_t> cursors(parts * pitch);
    const auto for_each_point = [&](auto visit) {
      parallel_for(parts, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t part = begin; part < end; ++part) {
          locate(count * part / parts, count * (part + 1) / parts, &cursors[part * pitch], visit);
        }
      });
    };

    for_each_point([](std::int32_t& cursor, auto... /*point*/) { ++cursor; });
    std::vector<std::int32_t> ends(tiles);
    std::int32_t total = 0;
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      for (std::int64_t part = 0; part < parts; ++part) {
        total += std::exchange(cursors[part * pitch + tile], total);
      }
      ends[tile] = total;
    }
    auto* sorted = reinterpret_cast<Record*>(records);
    for_each_point([sorted](std::int32_t& cursor, std::int64_t index, int z, int y, int x,
                            const double* offsets) {
      Record& place = sorted[cursor++];
      place.point.index = static_cast<std::uint32_t>(index);
      place.point.x = static_cast<std::uint16_t>(x);
      place.point.y = static_cast<std::uint8_t>(y);
      place.point.z = static_cast<std::uint8_t>(z);
#pragma GCC unroll 3
      for (int i = 0; i < rank; ++i) place.offsets[i] = static_cast<T>(offsets[i]);
      // There are too many streams for the hardware to follow.
      __builtin_prefetch(reinterpret_cast<std::byte*>(&place) + Buffer::alignment, 1);
    });
    return ends;
  }

 private:
  static constexpr int block = 256;
  struct Record {
    Point point;
    T offsets[rank];
  };

  [[gnu::noinline]] void footprints(std::int64_t first, int count, double* offsets,
                                    std::int32_t* cells) const {
    const int scalars = count * rank;
    if (angles_.dtype == DType::float64) {
      std::copy_n(angles_.as<double>() + first * rank, scalars, offsets);
    } else if (count == block) {  // A fixed length vectorises.
      std::copy_n(angles_.as<float>() + first * rank, block * rank, offsets);
    } else {
      std::copy_n(angles_.as<float>() + first * rank, scalars, offsets);
    }
    std::fill(offsets + scalars, offsets + round_up(scalars, 16), 0);
    ARGAND_DISPATCH(nufft_footprints)(offsets, lengths_.data(), width_, cells, scalars);
  }

  /// Shows `visit` each point: its tile's cursor, its index, its cell in the tile and its offsets.
  template <class Visit>
  void locate(std::int64_t begin, std::int64_t end, std::int32_t* cursors, Visit visit) const {
    const Tiling axes = axes_;
    const std::array<std::int64_t, 3> tiles{axes[0].tiles(), axes[1].tiles(), axes[2].tiles()};
    std::array<double, std::size_t{block} * rank> offsets;
    std::array<std::int32_t, std::size_t{block} * rank> cells;
    for (std::int64_t first = begin; first < end; first += block) {
      const auto count = static_cast<int>(std::min<std::int64_t>(block, end - first));
      footprints(first, count, offsets.data(), cells.data());
      for (int j = 0; j < count; ++j) {
        std::int64_t tile = 0;
        std::array<int, 3> within{};
#pragma GCC unroll 3
        for (int i = 0; i < rank; ++i) {
          const int axis = 3 - rank + i;
          const std::int32_t cell = cells[j * rank + i];
          tile = tile * tiles[axis] + (cell >> axes[axis].shift);
          within[axis] = cell & ((1 << axes[axis].shift) - 1);
        }
        visit(cursors[tile], first + j, within[0], within[1], within[2], &offsets[j * rank]);
      }
    }
  }

  const Tiling& axes_;
  const View& angles_;
  int width_;
  std::array<double, std::size_t{block} * rank> lengths_;
};

template <class T>
std::vector<std::int32_t> sort_by_tile(const Tiling& axes, const View& angles, int width,
                                       std::byte* records) {
  if (angles.shape[1] == 1) return TileSort<T, 1>(axes, angles, width).run(records);
  if (angles.shape[1] == 2) return TileSort<T, 2>(axes, angles, width).run(records);
  return TileSort<T, 3>(axes, angles, width).run(records);
}

/// Breaks a task wherever a patch of about a window's size has had `longest_sum` points.
void add_breaks(SortedPoints& points, const Task& task, int longest_sum) {
  if (task.end - task.begin > longest_sum) {
    const int row_shift = points.axes[2].shift - 3;
    std::array<int, 128> counts{};
    for (std::int32_t j = task.begin; j < task.end - 1; ++j) {
      const auto& point = *reinterpret_cast<const Point*>(points.at(j));
      const int patch = ((point.z / 8 * 2 + point.y / 8) << row_shift) + point.x / 8;
      if (++counts[patch] < longest_sum) continue;
      points.breaks.push_back(j + 1);
      counts = {};
    }
  }
  points.breaks.push_back(task.end);
}

void add_tasks(SortedPoints& points, const std::array<std::int32_t, 3>& tile, std::int64_t begin,
               std::int64_t count, int longest_sum) {
  // Each task of a crowded tile needs a copy of it, so their number is bounded.
  const std::int64_t most_points = std::max<std::int64_t>(2048, points.count / 128);
  const std::int64_t parts = ceil_div(count, most_points);
  int colour = 0;
  for (int i = 0; i < 3; ++i) colour = 3 * colour + points.axes[i].colour(tile[i]);
  const auto narrow = [](auto value) { return static_cast<std::int32_t>(value); };
  points.by_colour[colour].push_back(narrow(points.tasks.size()));
  for (std::int64_t part = 0; part < parts; ++part) {
    const Task task{tile,
                    narrow(begin + count * part / parts),
                    narrow(begin + count * (part + 1) / parts),
                    narrow(points.breaks.size()),
                    parts > 1 ? narrow(points.crowded.size()) : -1,
                    part == 0 ? narrow(parts) : 0};
    if (parts > 1) points.crowded.push_back(narrow(points.tasks.size()));
    points.tasks.push_back(task);
    add_breaks(points, task, longest_sum);
  }
}

}  // namespace

int TiledAxis::span(std::int64_t tile) const {
  const std::int64_t own = std::min(std::int64_t{1} << shift, length - (tile << shift));
  return static_cast<int>(round_up(own, granule) + round_up(halo, granule));
}

int TiledAxis::colour(std::int64_t tile) const {
  if (tile % 2 != 0) return 1;
  const bool reaches_first_tile = tile > 0 && (tile << shift) + span(tile) > length;
  return reaches_first_tile ? 2 : 0;
}

SortedPoints::SortedPoints(const engine::NufftProblem& problem, const View& angles, int stack)
    : axes(tiling_of(problem, stack)),
      count(angles.shape[0]),
      point_bytes(static_cast<int>(sizeof(Point) + angles.shape[1] * itemsize(problem.dtype) / 2)),
      records((count + spare_points) * point_bytes) {
  std::memset(records.data() + count * point_bytes, 0, std::int64_t{spare_points} * point_bytes);
  const auto sort = problem.dtype == DType::complex64 ? sort_by_tile<float> : sort_by_tile<double>;
  const std::vector<std::int32_t> ends = sort(axes, angles, problem.window.width, records.data());
  auto end = ends.begin();
  std::int32_t begin = 0;
  for (std::int32_t z = 0; z < axes[0].tiles(); ++z) {
    for (std::int32_t y = 0; y < axes[1].tiles(); ++y) {
      for (std::int32_t x = 0; x < axes[2].tiles(); ++x, begin = *end++) {
        if (*end > begin) add_tasks(*this, {z, y, x}, begin, *end - begin, problem.longest_sum);
      }
    }
  }
}

}  // namespace argand::cpu::nufft
