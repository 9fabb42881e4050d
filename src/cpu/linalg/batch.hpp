#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "core/function_ref.hpp"
#include "core/view.hpp"
#include "cpu/linalg/stack.hpp"

namespace argand::cpu {

/// The matrices of a few operands, walked together as stacks along their longest batch axis.
class Batch {
 public:
  static constexpr int max_operands = 4;
  using Stacks = std::array<Stack, max_operands>;
  /// Works on `count` matrices of each stack, and returns the first that failed, or `count`.
  using Work = FunctionRef<std::int64_t(const Stacks&, std::int64_t count)>;

  /// The last `rank` axes of `view` are a matrix, a row or a number. A null view has null data.
  struct Operand {
    const View* view;
    int rank = 2;
  };

  /// The first operand's batch axes are the batch's; the others broadcast to them.
  Batch(std::initializer_list<Operand> operands);

  std::int64_t size() const { return lengths_.product(); }
  const Stacks& first() const { return first_; }
  /// The stacks that start at a place in the order of the walk.
  Stacks at(std::int64_t place) const;

  /// Makes the matrices of `left` and `right` taller by each batch axis that continues their rows
  /// and that `shared` is broadcast along.
  void fold_into_rows(int left, int right, int shared);

  /// Runs `work` over the batch, in parallel. `cost` is about the cycles that one matrix takes.
  /// Returns the row-major index of the first matrix that failed.
  std::optional<std::int64_t> run(std::int64_t cost, Work work) const;

 private:
  void erase_axis(int axis);
  void walk_longest_axis();
  static std::int64_t offset(const Dims& lengths, const Dims& steps, std::int64_t place);

  int operands_;
  Stacks first_{};
  Dims lengths_;
  /// For each operand in bytes, and after them for the row-major index.
  std::array<Dims, max_operands + 1> steps_;
};

/// Calls `task` with 0 to `count` - 1, started in that order by whichever thread is free.
void run_tasks(std::int64_t count, FunctionRef<void(std::int64_t)> task);

/// Copies the first matrix of `from`, whose elements take `size` bytes.
void copy_matrix(const Stack& to, const Stack& from, std::int64_t size);

void conjugate_matrix(const Stack& matrix, DType dtype);

}  // namespace argand::cpu
