#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cpu/fft/lane_plan.hpp"

// Plans that transform one contiguous line at a time, with all lanes and, if it is long, all
// threads.

namespace argand::cpu::fft {

/// Contiguous complex numbers.
template <class T>
struct LineJob {
  const T* source;
  T* target;
  /// The line that will be wanted next.
  const T* next_source;
  T scale;
  Factors<T> factors = {};
};

/// A complex line folded into a matrix: transforms of its columns, twiddled and stored as rows, and
/// then transforms of the new columns.
template <class T>
class FoldedPlan {
 public:
  FoldedPlan(const Transform& transform, std::int64_t rows);

  std::int64_t bytes() const;

  bool needs_middle() const { return !in_registers_; }
  bool takes_factors() const { return in_registers_; }

  /// `middle` holds the line between the two halves. It may be the target, but not the source.
  void run(const LineJob<T>& job, T* middle, Threads threads) const;

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::shared_ptr<const LanePlan<T>> first_;
  std::shared_ptr<const LanePlan<T>> second_;
  bool in_registers_;
  int fine_bits_;
  Table<T> coarse_;
  Table<T> fine_;
};

/// A complex line of any length: folded if it folds well, and otherwise by Bluestein's convolution.
template <class T>
class ComplexLinePlan {
 public:
  explicit ComplexLinePlan(const Transform& transform);

  std::int64_t bytes() const;
  /// The scalars that `run` needs in `work`.
  std::int64_t work_size(bool in_place) const;
  bool takes_factors() const { return !backward_ && forward_->takes_factors(); }

  void run(const LineJob<T>& job, T* work, Threads threads) const;

 private:
  void prepare_convolution(std::int64_t rows);
  bool goes_through_work(bool in_place) const;

  Transform transform_;
  std::int64_t inner_length_;
  std::optional<FoldedPlan<T>> forward_;
  std::optional<FoldedPlan<T>> backward_;
  /// The chirp, which has its own origin at `chirp_origin_`, and what the convolution multiplies
  /// by.
  Table<T> chirp_;
  std::int64_t chirp_origin_ = 0;
  Table<T> spectrum_;
};

/// A line of any form and stride.
template <class T>
class LinePlan {
 public:
  explicit LinePlan(const Transform& transform);

  std::int64_t bytes() const;

  /// The scalars that `run` needs in `work`, for lines like these.
  std::int64_t work_size(const Lines<const T>& source, const Lines<T>& target) const;
  /// Whether a complex line can have `Factors`.
  bool takes_factors() const { return core_.takes_factors(); }

  /// As with `LanePlan`, a real input of even length gives twice its transform. The source's pitch
  /// leads to the line that will be wanted next.
  void run(const LaneJob<T>& line, T* work, Threads threads) const;

 private:
  bool reads_directly(const Lines<const T>& source) const;
  bool writes_directly(const Lines<T>& target) const;
  std::int64_t staging_size() const;
  void stage(const Lines<const T>& source, T* line, Threads threads) const;
  void unstage(const T* line, const Lines<T>& target, Threads threads) const;
  void untangle(const T* source, T* target, T scale, Threads threads) const;

  Transform transform_;
  ComplexLinePlan<T> core_;
  Table<T> coarse_;
  Table<T> fine_;
};

}  // namespace argand::cpu::fft
