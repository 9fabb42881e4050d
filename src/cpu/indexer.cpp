#include <algorithm>
#include <vector>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/indexed_run.hpp"
#include "cpu/long_work.hpp"
#include "engine/backend.hpp"
#include "engine/indexing.hpp"

namespace argand::cpu {
namespace {

using engine::Positions;
using engine::Selection;

/// The fewest items that are worth a thread.
constexpr std::int64_t thread_items = 4096;

/// An axis of the loop. Its steps, in bytes, are those of the dense side, of the table, and then
/// of each tensor of positions.
struct LoopAxis {
  std::int64_t length;
  Dims steps;

  /// Whether its indices reach different elements of the table, so that their order is free.
  bool separates() const { return steps[1] != 0; }
};

/// The byte step of `view` along `axis`, when its own axes end just before `end`.
std::int64_t step_along(const View& view, int axis, int end) {
  const int own = axis - (end - view.shape.size());
  const bool moves = own >= 0 && axis < end && view.shape[own] != 1;
  return moves ? view.strides[own] * itemsize(view.dtype) : 0;
}

/// The loop over a selection, with its axes merged and contiguous rows taken as single items.
class SelectionLoop {
 public:
  SelectionLoop(const Selection& selection, Positions positions, const View& table,
                const View& dense)
      : op_(selection.op),
        positions_(positions),
        table_(table),
        dense_(dense.data()),
        item_bytes_(itemsize(table.dtype)) {
    const int rank = selection.shape.size();
    Dims table_steps = Dims::filled(rank, 0);
    for (int axis = 0; axis < table.shape.size(); ++axis) {
      if (selection.follows[axis] == Selection::indexed) {
        indexed_.push_back(axis);
      } else {
        table_steps[selection.follows[axis]] = step_along(table, axis, table.shape.size());
      }
    }
    axes_.reserve(rank + 1);
    for (int axis = 0; axis < rank; ++axis) {
      LoopAxis next{selection.shape[axis], {step_along(dense, axis, rank), table_steps[axis]}};
      for (const View& view : positions)
        next.steps.push_back(step_along(view, axis, rank - selection.trailing));
      if (next.length != 1) append(next);
    }
    if (!axes_.empty() && is_contiguous_row(axes_.back())) {
      item_bytes_ *= axes_.back().length;
      axes_.pop_back();
    }
    if (axes_.empty()) axes_.push_back({1, Dims::filled(2 + indexed_.size(), 0)});
  }

  std::int64_t item_bytes() const { return item_bytes_; }

  /// With `ordered`, items that may meet in the table are taken in row-major order.
  void run(RunFunction function, bool ordered) {
    constexpr std::int64_t short_run = 8;
    const auto is_free = [&](const LoopAxis& axis) { return !ordered || axis.separates(); };
    const auto rank = static_cast<int>(axes_.size());
    if (rank > 1) {
      LoopAxis& outer = axes_[rank - 2];
      LoopAxis& inner = axes_[rank - 1];
      if (inner.length < std::min(short_run, outer.length) && (is_free(outer) || is_free(inner))) {
        std::swap(outer, inner);
      }
    }
    std::int64_t work = 1 + item_bytes_ / 32;
    int shared = -1;
    for (int i = 0; i < rank; ++i) {
      work *= axes_[i].length;
      // The outermost axis that is long enough to share evenly, or else the longest.
      const bool improves =
          shared < 0 ||
          axes_[shared].length < std::min<std::int64_t>(axes_[i].length, 4 * num_threads());
      if (is_free(axes_[i]) && improves) shared = i;
    }
    const Dims origin = Dims::filled(axes_[0].steps.size(), 0);
    if (shared < 0) return walk({function, -1, 0}, 0, origin);
    const LoopAxis& axis = axes_[shared];
    parallel_for(axis.length, ceil_div(thread_items * axis.length, work),
                 [&](std::int64_t begin, std::int64_t end) {
                   Dims offsets = origin;
                   for (int i = 0; i < offsets.size(); ++i) offsets[i] = begin * axis.steps[i];
                   walk({function, shared, end - begin}, 0, offsets);
                 });
  }

 private:
  /// One thread's part of the loop, in which `axis` has only `length`.
  struct Share {
    RunFunction function;
    int axis;
    std::int64_t length;
  };

  void append(const LoopAxis& next) {
    const auto continues = [&](std::int64_t outer, std::int64_t inner) {
      return outer == inner * next.length;
    };
    if (!axes_.empty() && std::ranges::equal(axes_.back().steps, next.steps, continues)) {
      axes_.back() = {axes_.back().length * next.length, next.steps};
    } else {
      axes_.push_back(next);
    }
  }

  bool is_contiguous_row(const LoopAxis& axis) const {
    return axis.steps[0] == item_bytes_ && axis.steps[1] == item_bytes_ &&
           std::all_of(axis.steps.begin() + 2, axis.steps.end(),
                       [](std::int64_t step) { return step == 0; });
  }

  void walk(const Share& share, int depth, const Dims& start) const {
    const LoopAxis& axis = axes_[depth];
    const std::int64_t length = depth == share.axis ? share.length : axis.length;
    if (depth + 1 == std::ssize(axes_)) return run_along(share.function, axis.steps, length, start);
    Dims offsets = start;
    for (std::int64_t i = 0; i < length; ++i) {
      walk(share, depth + 1, offsets);
      for (int k = 0; k < offsets.size(); ++k) offsets[k] += axis.steps[k];
    }
  }

  void run_along(RunFunction function, const Dims& steps, std::int64_t count,
                 const Dims& start) const {
    const auto indexed_axis = [&](int k, std::int64_t first) {
      return IndexedAxis{positions_[k].data() + start[2 + k] + first * steps[2 + k], steps[2 + k],
                         table_.shape[indexed_[k]],
                         table_.strides[indexed_[k]] * itemsize(table_.dtype)};
    };
    IndexedRun run{op_,      dense_ + start[0],  steps[0], table_.data() + start[1],
                   steps[1], indexed_axis(0, 0), count,    item_bytes_};
    if (indexed_.size() == 1) return function(run);
    const auto varies = [](std::int64_t step) { return step != 0; };
    if (std::count_if(steps.begin() + 2, steps.end(), varies) == 1) {
      // As in x[rows[:, None], columns]: the other positions only say where the run lies.
      for (int k = 0; k < indexed_.size(); ++k) {
        if (varies(steps[2 + k])) {
          run.axis = indexed_axis(k, 0);
        } else {
          run.table += first_offset(op_, indexed_axis(k, 0));
        }
      }
      return function(run);
    }

    // Several positions become one, along the table's bytes. The bias keeps it from being negative.
    constexpr std::int64_t tile = 512;
    std::int64_t offsets[tile];
    const std::int64_t bias = table_.offset;
    run.table -= bias;
    run.axis = {reinterpret_cast<const std::byte*>(offsets), sizeof(std::int64_t), INT64_MAX, 1};
    for (std::int64_t first = 0; first < count; first += tile) {
      run.count = std::min(tile, count - first);
      sum_offsets(op_, indexed_axis(0, first), indexed_axis(1, first), bias, offsets, run.count);
      for (int k = 2; k < indexed_.size(); ++k) {
        sum_offsets(op_, run.axis, indexed_axis(k, first), 0, offsets, run.count);
      }
      function(run);
      run.dense += run.count * run.dense_step;
      run.table += run.count * run.table_step;
    }
  }

  std::string_view op_;
  Positions positions_;
  const View& table_;
  std::byte* dense_;
  std::int64_t item_bytes_;
  Axes indexed_;
  std::vector<LoopAxis> axes_;
};

/// A short lookup of one vector in another, for which planning a loop would be most of the work.
std::optional<IndexedRun> as_short_run(const Selection& selection, Positions positions,
                                       const View& table, const View& dense) {
  if (table.shape.size() != 1 || selection.shape.size() != 1 || selection.shape[0] > thread_items)
    return std::nullopt;
  const std::int64_t size = itemsize(table.dtype);
  const IndexedAxis axis{positions[0].data(), step_along(positions[0], 0, 1), table.shape[0],
                         table.strides[0] * size};
  return IndexedRun{
      selection.op,       dense.data(), step_along(dense, 0, 1), table.data(), 0, axis,
      selection.shape[0], size};
}

/// Checks each position once, however often the selection repeats it.
void check_positions(const Selection& selection, Positions positions, const View& table) {
  for (int axis = 0; axis < table.shape.size(); ++axis) {
    if (selection.follows[axis] != Selection::indexed) continue;
    const View& view = positions.front();
    const std::int64_t count = view.shape.product();
    if (is_contiguous(view.shape, view.strides)) {
      parallel_for(count, 4 * thread_items, [&](std::int64_t begin, std::int64_t end) {
        check_dense(selection.op, view.as<std::int64_t>() + begin, end - begin, table.shape[axis]);
      });
    } else if (count > 0) {
      const View line{table.storage, table.offset, table.dtype, {table.shape[axis]}, {0}};
      SelectionLoop({selection.op, view.shape, {Selection::indexed}}, positions.first(1), line,
                    view)
          .run(check_run, false);
    }
    positions = positions.subspan(1);
  }
}

class LoopIndexer final : public engine::Indexer {
 public:
  void gather(const Selection& selection, Positions positions, const View& table,
              const View& out) const override {
    if (selection.shape.contains(0)) return check_positions(selection, positions, table);
    if (const auto run = as_short_run(selection, positions, table, out))
      return gather_run(run->bytes)(*run);
    SelectionLoop loop(selection, positions, table, out);
    loop.run(gather_run(loop.item_bytes()), false);
  }

  void scatter(const Selection& selection, Positions positions, const View& table,
               const View& values, bool add) const override {
    if (selection.shape.contains(0)) return check_positions(selection, positions, table);
    const auto unlocked = unlock_if_long(selection.shape.product());
    if (selection.checks_first) check_positions(selection, positions, table);
    const auto function = [&](std::int64_t bytes) {
      return add ? add_run(table.dtype, bytes) : scatter_run(bytes);
    };
    if (const auto run = as_short_run(selection, positions, table, values))
      return function(run->bytes)(*run);
    SelectionLoop loop(selection, positions, table, values);
    loop.run(function(loop.item_bytes()), true);
  }
};

const engine::Registration<engine::Indexer, LoopIndexer> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
