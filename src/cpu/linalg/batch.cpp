#include "cpu/linalg/batch.hpp"

#include <algorithm>
#include <atomic>

#include "argand/runtime.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/box_copy.hpp"

namespace argand::cpu {
namespace {

/// The least work worth a thread, in cycles.
constexpr std::int64_t thread_work = 20'000;

template <class T>
void negate_imaginary_parts(const Stack& matrix) {
  for (std::int64_t i = 0; i < matrix.rows; ++i) {
    for (std::int64_t j = 0; j < matrix.columns; ++j) {
      T& part = reinterpret_cast<T*>(matrix.at(i, j))[1];
      part = 0 - part;
    }
  }
}

}  // namespace

Batch::Batch(std::initializer_list<Operand> operands)
    : operands_(static_cast<int>(operands.size())) {
  const Shape& shape = operands.begin()->view->shape;
  const int axes = shape.size() - operands.begin()->rank;
  for (int i = 0; i < operands_; ++i) {
    const auto [view, rank] = operands.begin()[i];
    if (view == nullptr) continue;
    const std::int64_t size = itemsize(view->dtype);
    const int last = view->shape.size() - 1;
    Stack& stack = first_[i];
    stack = {view->data(), 1, rank > 0 ? view->shape[last] : 1, 0, size, 0};
    // An axis of length 1 gets the step that makes the matrix look most regular.
    if (stack.columns > 1) stack.column_step = view->strides[last] * size;
    if (rank == 2) stack.rows = view->shape[last - 1];
    if (stack.rows > 1) {
      stack.row_step = view->strides[last - 1] * size;
    } else {
      stack.row_step = stack.column_step == size ? stack.columns * size : size;
    }
  }

  std::int64_t index_step = 1;
  for (int back = 1; back <= axes; ++back) {
    const std::int64_t length = shape[axes - back];
    if (length == 1) continue;
    std::array<std::int64_t, max_operands + 1> step{};
    for (int i = 0; i < operands_; ++i) {
      const auto [view, rank] = operands.begin()[i];
      const int axis = view == nullptr ? -1 : view->shape.size() - rank - back;
      if (axis >= 0 && view->shape[axis] > 1) step[i] = view->strides[axis] * itemsize(view->dtype);
    }
    step[operands_] = index_step;
    index_step *= length;
    bool continues = !lengths_.empty();
    for (int i = 0; continues && i < operands_; ++i) {
      continues = step[i] == steps_[i].back() * lengths_.back();
    }
    if (continues) {
      lengths_.back() *= length;
    } else {
      lengths_.push_back(length);
      for (int i = 0; i <= operands_; ++i) steps_[i].push_back(step[i]);
    }
  }
  walk_longest_axis();
}

void Batch::erase_axis(int axis) {
  lengths_.erase(axis);
  for (int i = 0; i <= operands_; ++i) steps_[i].erase(axis);
}

void Batch::walk_longest_axis() {
  if (lengths_.empty()) return;
  // The innermost axis is kinder to the cache, so it stays if it can fill the lanes.
  constexpr std::int64_t long_enough = 64;
  const std::ptrdiff_t longest =
      lengths_[0] >= long_enough ? 0 : std::ranges::max_element(lengths_) - lengths_.begin();
  std::swap(lengths_[0], lengths_[longest]);
  for (int i = 0; i <= operands_; ++i) std::swap(steps_[i][0], steps_[i][longest]);
  for (int i = 0; i < operands_; ++i) first_[i].step = steps_[i][0];
}

void Batch::fold_into_rows(int left, int right, int shared) {
  for (int axis = 0; axis < lengths_.size(); ++axis) {
    const auto continues = [&](int i) {
      return first_[i].rows == 1 || steps_[i][axis] == first_[i].rows * first_[i].row_step;
    };
    if (steps_[shared][axis] != 0 || !continues(left) || !continues(right)) continue;
    for (const int i : {left, right}) {
      first_[i].row_step = steps_[i][axis] / first_[i].rows;
      first_[i].rows *= lengths_[axis];
    }
    erase_axis(axis);
    axis = -1;
  }
  walk_longest_axis();
}

std::int64_t Batch::offset(const Dims& lengths, const Dims& steps, std::int64_t place) {
  std::int64_t total = 0;
  for (int axis = 0; place != 0; place /= lengths[axis++]) {
    total += place % lengths[axis] * steps[axis];
  }
  return total;
}

Batch::Stacks Batch::at(std::int64_t place) const {
  Stacks stacks = first_;
  for (int i = 0; i < operands_; ++i) stacks[i].data += offset(lengths_, steps_[i], place);
  return stacks;
}

std::optional<std::int64_t> Batch::run(std::int64_t cost, Work work) const {
  const std::int64_t total = size();
  const std::int64_t length = lengths_.empty() ? 1 : lengths_[0];
  // Threads part between groups that fill the widest vector, unless matrices are too large for one.
  const bool fits_lane = std::max(first_[1].rows, first_[1].columns) <= lane_matrix_limit;
  const std::int64_t group = fits_lane && total >= 32 ? 16 : 1;
  std::atomic<std::int64_t> first_failure = total;
  const auto run_groups = [&](std::int64_t begin, std::int64_t end) {
    end = std::min(end * group, total);
    for (std::int64_t place = begin * group, count = 0; place < end; place += count) {
      count = std::min(end - place, length - place % length);
      const std::int64_t failed = work(at(place), count);
      if (failed == count) continue;
      const std::int64_t index = offset(lengths_, steps_[operands_], place + failed);
      std::int64_t known = first_failure;
      while (index < known && !first_failure.compare_exchange_weak(known, index)) {
      }
    }
  };
  interruptible_for(ceil_div(total, group), 1.0 * thread_work / (cost * group), run_groups);
  return first_failure < total ? std::optional(first_failure.load()) : std::nullopt;
}

void run_tasks(std::int64_t count, FunctionRef<void(std::int64_t)> task) {
  std::atomic<std::int64_t> next = 0;
  parallel_for(std::min<std::int64_t>(count, num_threads()), 1, [&](std::int64_t, std::int64_t) {
    for (std::int64_t i = next++; i < count; i = next++) {
      check_interrupt();
      task(i);
    }
  });
}

void copy_matrix(const Stack& to, const Stack& from, std::int64_t size) {
  static const auto copy_plane = ARGAND_DISPATCH(copy_plane);
  const bool by_columns = to.row_step == size && (to.column_step != size || to.columns == 1);
  const Stack target = by_columns ? to.transposed() : to;
  const Stack source = by_columns ? from.transposed() : from;
  // A transposing copy goes by blocks that stay in the cache.
  constexpr std::int64_t side = 32;
  const std::int64_t width = source.column_step == size ? target.columns : 4 * side;
  const auto copy_bands = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin * side; i < end * side; i += side) {
      for (std::int64_t j = 0; j < target.columns; j += width) {
        copy_plane(target.at(i, j), source.at(i, j),
                   {std::min(side, target.rows - i), target.row_step, source.row_step},
                   {std::min(width, target.columns - j), target.column_step, source.column_step},
                   size);
      }
    }
  };
  if (target.rows <= side) return copy_bands(0, 1);
  parallel_for(ceil_div(target.rows, side), ceil_div(4 * thread_work, side * target.columns * size),
               copy_bands);
}

void conjugate_matrix(const Stack& matrix, DType dtype) {
  const Stack by_rows = matrix.row_step < matrix.column_step ? matrix.transposed() : matrix;
  if (dtype == DType::complex64) negate_imaginary_parts<float>(by_rows);
  if (dtype == DType::complex128) negate_imaginary_parts<double>(by_rows);
}

}  // namespace argand::cpu
