#pragma once

#include <cstdint>
#include <vector>

#include "cpu/fft/batch.hpp"
#include "cpu/fft/transform.hpp"

namespace argand::cpu::fft {

/// A `LaneProgram` and the memory that it points to.
template <class T>
struct OwnedProgram {
  LaneProgram<T> program{};
  std::vector<Step<T>> steps;
  std::vector<Table<Slot>> slot_tables;
  std::vector<Table<T>> factor_tables;
  double cycles = 0;  ///< For one group.
};

/// Transforms many lines, with any strides, one in each SIMD lane.
template <class T>
class LanePlan {
 public:
  explicit LanePlan(const Transform& transform);

  std::int64_t bytes() const;
  const LaneProgram<T>& program() const { return owned_.program; }

  /// Runs `job` at each position of `batch`.
  void run(LaneJob<T> job, const Batch& batch, Threads threads) const;
  /// Transforms the rows of a folded line.
  void run(const FoldJob<T>& job) const;

 private:
  std::int64_t block_groups(const LaneJob<T>& job) const;

  const Kernels<T>& kernels_ = active_kernels<T>();
  OwnedProgram<T> owned_;
  std::int64_t slot_bytes_;
  std::int64_t area_bytes_;
};

}  // namespace argand::cpu::fft
