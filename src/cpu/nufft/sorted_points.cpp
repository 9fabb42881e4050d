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
  axes[2].halo = static_cast<int>(round_up(halo, stack));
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
      lengths_[i] = static_cast<double>(axes[first_axis + i % rank].length);
    }
  }

  /// Returns where each tile's points end.
  std::vector<std::int32_t> run(std::byte* records) const {
    const std::int64_t count = angles_.shape[0];
    const std::int64_t tiles = axes_[0].tiles() * axes_[1].tiles() * axes_[2].tiles();
    const std::int64_t parts = std::clamp<std::int64_t>(count / (tiles + 2048), 1, num_threads());
    const std::int64_t pitch = tiles + Buffer::alignment;
    std::vector<std::int32_t> cursors(parts * pitch);
    const auto for_each_block = [&](FunctionRef<void(const Located&, std::int32_t*)> visit) {
      parallel_for(parts, 1, [&](std::int64_t begin, std::int64_t end) {
        Located located;
        for (std::int64_t part = begin; part < end; ++part) {
          const std::int64_t stop = count * (part + 1) / parts;
          for (std::int64_t first = count * part / parts; first < stop; first += block) {
            locate(first, static_cast<int>(std::min<std::int64_t>(block, stop - first)), located);
            visit(located, &cursors[part * pitch]);
          }
        }
      });
    };

    for_each_block([&](const Located& located, std::int32_t* counts) {
      for_each_tile(located, [counts](int /*j*/, std::int64_t tile) { ++counts[tile]; });
    });
    std::vector<std::int32_t> ends(tiles);
    std::int32_t total = 0;
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      for (std::int64_t part = 0; part < parts; ++part) {
        total += std::exchange(cursors[part * pitch + tile], total);
      }
      ends[tile] = total;
    }
    for_each_block([&](const Located& located, std::int32_t* next) {
      scatter(located, next, reinterpret_cast<Record*>(records));
    });
    return ends;
  }

 private:
  static constexpr int block = 256;
  static constexpr int first_axis = 3 - rank;

  struct Record {
    Point point;
    T offsets[rank];
  };
  /// The footprints of consecutive points.
  struct Located {
    std::int64_t first;
    int count;
    std::array<double, std::size_t{block} * rank> offsets;
    std::array<std::int32_t, std::size_t{block} * rank> cells;
  };

  void locate(std::int64_t first, int count, Located& located) const {
    located.first = first;
    located.count = count;
    double* offsets = located.offsets.data();
    const int scalars = count * rank;
    if (angles_.dtype == DType::float64) {
      std::copy_n(angles_.as<double>() + first * rank, scalars, offsets);
    } else if (count == block) {  // A fixed length vectorises.
      std::copy_n(angles_.as<float>() + first * rank, block * rank, offsets);
    } else {
      std::copy_n(angles_.as<float>() + first * rank, scalars, offsets);
    }
    std::fill(offsets + scalars, offsets + round_up(scalars, 16), 0);
    const auto footprints = ARGAND_DISPATCH(nufft_footprints);
    footprints(offsets, lengths_.data(), width_, located.cells.data(), scalars);
  }

  template <class Visit>
  void for_each_tile(const Located& located, Visit visit) const {
    const Tiling axes = axes_;
    const std::array<std::int64_t, 3> tiles{axes[0].tiles(), axes[1].tiles(), axes[2].tiles()};
    const std::int32_t* cell = located.cells.data();
    for (int j = 0, count = located.count; j < count; ++j) {
      std::int64_t tile = 0;
#pragma GCC unroll 3
      for (int i = first_axis; i < 3; ++i) tile = tile * tiles[i] + (*cell++ >> axes[i].shift);
      visit(j, tile);
    }
  }

  /// The places come first, so that their memory is on its way before it is written.
  void scatter(const Located& located, std::int32_t* next, Record* sorted) const {
    std::array<Record*, block> places;
    for_each_tile(located, [&places, next, sorted](int j, std::int64_t tile) {
      places[j] = sorted + next[tile]++;
      prefetch_to_write(places[j] + 1);
    });
    const Tiling axes = axes_;
    const std::int64_t first = located.first;
    for (int j = 0, count = located.count; j < count; ++j) {
      const auto within = [&](int i) {
        if (i < first_axis) return 0;
        return located.cells[j * rank + i - first_axis] & ((1 << axes[i].shift) - 1);
      };
      Record& place = *places[j];
      place.point = {static_cast<std::uint32_t>(first + j), static_cast<std::uint16_t>(within(2)),
                     static_cast<std::uint8_t>(within(1)), static_cast<std::uint8_t>(within(0))};
#pragma GCC unroll 3
      for (int i = 0; i < rank; ++i)
        place.offsets[i] = static_cast<T>(located.offsets[j * rank + i]);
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
      const Point& point = points.point(j);
      const int patch = ((point.z / 8 * 2 + point.y / 8) << row_shift) + point.x / 8;
      if (++counts[patch] < longest_sum) continue;
      points.breaks.push_back(j + 1);
      counts = {};
    }
  }
  points.breaks.push_back(task.end);
}

/// A few points need only a part of their tile.
std::array<Extent, 3> reach_of(const SortedPoints& points, const std::array<std::int32_t, 3>& tile,
                               std::int64_t begin, std::int64_t count) {
  constexpr int few = 24;
  std::array<Extent, 3> reach{};
  for (int i = 0; i < 3; ++i) {
    const TiledAxis& axis = points.axes[i];
    int first = 0;
    int end = axis.span(tile[i]);
    if (count <= few) {
      std::swap(first, end);
      for (std::int64_t j = begin; j < begin + count; ++j) {
        const Point& point = points.point(j);
        const int cell = std::array<int, 3>{point.z, point.y, point.x}[i] & -axis.granule;
        first = std::min(first, cell);
        end = std::max(end, cell + axis.granule + axis.halo);
      }
    }
    reach[i] = {static_cast<std::int16_t>(first), static_cast<std::int16_t>(end - first)};
  }
  return reach;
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
                    reach_of(points, tile, begin, count),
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
  return static_cast<int>(round_up(own, granule) + halo);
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
