#include "engine/indexing.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/families/order.hpp"
#include "cuda/kernels/indexing.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

using engine::Positions;
using engine::Selection;

/// A selection, split into turns and rows. The turns are the indices of the axes along which a
/// position changes, and each has an offset in the table. The other axes make up a turn's row.
class Turns {
 public:
  /// With `for_writing`, two items meet in the table only if their turns' offsets are equal.
  Turns(const Selection& selection, Positions positions, const View& table, bool for_writing)
      : selection_(selection),
        positions_(positions),
        table_(table),
        rank_(selection.shape.size()),
        table_steps_(Dims::filled(rank_, 0)),
        strides_(table_steps_) {
    for (int axis = 0; axis < table.shape.size(); ++axis) {
      if (selection.follows[axis] == Selection::indexed) {
        indexed_.push_back(axis);
      } else {
        table_steps_[selection.follows[axis]] =
            stride_along(table, axis, table.shape.size()) * itemsize(table.dtype);
      }
    }
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      const auto moves = [&](const View& view) { return position_stride(view, axis) != 0; };
      if (std::ranges::any_of(positions, moves) || (for_writing && table_steps_[axis] == 0)) {
        strides_[axis] = count_;
        count_ *= selection.shape[axis];
      }
    }
  }

  /// Each turn's offset in bytes. Waits for the GPU, and throws if a position is out of range.
  View offsets() const {
    View result = temporary({count_}, DType::int64);
    const Report faults(Report::none, indexed_.size());
    const auto walk_of = [&](int k) {
      return turn_loop([&](int axis) { return position_stride(positions_[k], axis); }).walk<2>();
    };
    for (int k = 0; k < indexed_.size(); ++k) {
      for_each_item(count_,
                    items::AddOffsets{address<Index>(positions_[k]), table_.shape[indexed_[k]],
                                      table_.strides[indexed_[k]] * itemsize(table_.dtype),
                                      address<Index>(result), k == 0, faults.word(k), walk_of(k)});
    }
    const std::vector<items::Word> first_faults = faults.read();
    for (int k = 0; k < indexed_.size(); ++k) {
      if (first_faults[k] == Report::none) continue;
      const Index place = walk_of(k).offsets(static_cast<Index>(first_faults[k])).of[0];
      Index position = 0;
      download(&position, address<Index>(positions_[k]) + place, sizeof position);
      fail<IndexError>(selection_.op, position, " is out of range for an axis of length ",
                       table_.shape[indexed_[k]]);
    }
    return result;
  }

  /// Over the turns: `step(axis)`, and the table.
  Loop turn_loop(FunctionRef<Index(int)> step) const {
    Loop loop;
    for (int axis = 0; axis < rank_; ++axis) {
      if (is_turn(axis)) loop.add({selection_.shape[axis], {step(axis), table_steps_[axis], 0}});
    }
    return loop;
  }

  /// Over the selection: the turns, the table within a row, and `dense`, wholly or within a row.
  Loop item_loop(const View& dense, bool wholly) const {
    Loop loop;
    for (int axis = 0; axis < rank_; ++axis) {
      loop.add({selection_.shape[axis],
                {strides_[axis], is_turn(axis) ? 0 : table_steps_[axis],
                 is_turn(axis) && !wholly ? 0 : dense_step(dense, axis)}});
    }
    return loop;
  }

  Index dense_step(const View& dense, int axis) const {
    return stride_along(dense, axis, rank_) * itemsize(dense.dtype);
  }

 private:
  bool is_turn(int axis) const { return strides_[axis] != 0; }
  Index position_stride(const View& view, int axis) const {
    return stride_along(view, axis, rank_ - selection_.trailing);
  }

  const Selection& selection_;
  Positions positions_;
  const View& table_;
  int rank_;
  Dims table_steps_;
  Strides strides_;  ///< Among the turns.
  Axes indexed_;
  Index count_ = 1;
};

/// Makes items of up to 16 bytes from neighbours in contiguous rows. Returns an item's bytes.
int widen_items(Loop& loop, DType dtype) {
  const Index size = itemsize(dtype);
  if (loop.axes.empty() || loop.axes.back().steps != std::array<Index, 3>{0, size, size}) {
    return static_cast<int>(size);
  }
  const Index bytes = std::gcd(loop.axes.back().length * size, 16);
  loop.axes.back() = {loop.axes.back().length * size / bytes, {0, bytes, bytes}};
  return static_cast<int>(bytes);
}

/// A selection of nothing still has its positions checked.
void check_positions(const Selection& selection, Positions positions, const View& table) {
  for (int axis = 0; axis < table.shape.size(); ++axis) {
    if (selection.follows[axis] != Selection::indexed) continue;
    const Selection alone{selection.op, positions[0].shape, {Selection::indexed}};
    const View line{table.storage, table.offset, table.dtype, {table.shape[axis]}, {0}};
    if (!alone.shape.contains(0)) Turns(alone, positions.first(1), line, false).offsets();
    positions = positions.subspan(1);
  }
}

class CudaIndexer final : public engine::Indexer {
 public:
  void gather(const Selection& selection, Positions positions, const View& table,
              const View& out) const override {
    if (selection.shape.contains(0)) return check_positions(selection, positions, table);
    const Turns turns(selection, positions, table, false);
    const View offsets = turns.offsets();
    Loop loop = turns.item_loop(out, true);
    const int bytes = widen_items(loop, table.dtype);
    for_each_item(loop.size(), items::Gather{address<char>(table), address<Index>(offsets),
                                             address<char>(out), bytes, loop.walk<3>()});
  }

  void scatter(const Selection& selection, Positions positions, const View& table,
               const View& values, bool add) const override {
    if (selection.shape.contains(0)) return check_positions(selection, positions, table);
    const Turns turns(selection, positions, table, true);
    const Sorted offsets(turns.offsets());
    Loop loop = turns.item_loop(values, false);
    const int bytes = add ? 0 : widen_items(loop, table.dtype);
    const items::Scatter kernel{
        address<char>(table),
        address<char>(values),
        address<Index>(offsets.values),
        address<Index>(offsets.order),
        offsets.order.shape[0],
        bytes,
        loop.walk<3>(),
        turns.turn_loop([&](int axis) { return turns.dense_step(values, axis); }).walk<1>()};
    add ? for_each_item(loop.size(), kernel, {wrapping(table.dtype)})
        : for_each_item(loop.size(), kernel);
  }
};

class CudaJoiner final : public engine::Joiner {
 public:
  void join(std::span<const engine::RowBlock> blocks, std::int64_t rows,
            const View& out) const override {
    Index begin = 0;
    while (!blocks.empty()) {
      items::JoinRows kernel{address<char>(out), out.shape.product() / rows * itemsize(out.dtype),
                             16};
      for (; kernel.count < items::JoinRows::capacity && !blocks.empty();
           blocks = blocks.subspan(1)) {
        const engine::RowBlock& block = blocks.front();
        kernel.blocks[kernel.count++] = {reinterpret_cast<const char*>(block.data), block.row_step,
                                         begin};
        kernel.unit = static_cast<int>(std::gcd(block.row_bytes, kernel.unit));
        kernel.width += block.row_bytes;
        begin += block.row_bytes;
      }
      for_each_item(rows * kernel.width / kernel.unit, kernel);
    }
  }
};

const engine::Registration<engine::Indexer, CudaIndexer> indexer_registration(Device::cuda);
const engine::Registration<engine::Joiner, CudaJoiner> joiner_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
