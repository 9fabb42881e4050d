#pragma once

#include <cstdint>
#include <memory>

#include "argand/shape.hpp"
#include "cpu/fft/line_plan.hpp"

namespace argand::cpu::fft {

/// Strided memory. The strides count scalars, whether the elements are real or complex.
template <class T>
struct Array {
  /// The part that starts at an index of one axis.
  Array from(int axis, std::int64_t index) const {
    Array part = *this;
    part.data += index * strides[axis];
    if (factors.kind != FactorKind::none) part.factors.data += index * factor_strides[axis];
    return part;
  }

  T* data;
  Strides strides;
  /// What a source is multiplied by as it is read. `factor_strides` stand in for their pitch.
  Factors<T> factors = {};
  Strides factor_strides = {};
};

/// Transforms every line along one axis of an array.
template <class T>
class AxisPlan {
 public:
  /// The method depends on the whole array's `lines` and on whether they are `contiguous`, and then
  /// holds for every part of it, so that no result depends on how the work is shared out.
  AxisPlan(const Transform& transform, int axis, std::int64_t lines, bool contiguous, double scale);

  int axis() const { return axis_; }
  double cycles() const { return cycles_; }
  /// How many lines it transforms side by side.
  int lines_at_once() const { return lane_plan_ ? active_kernels<T>().lanes : 1; }

  /// Whether contiguous complex lines can have `Factors`, if they come in evenly spaced runs of
  /// `lines`.
  bool takes_factors(std::int64_t lines) const;

  /// `shape` is that of the part to transform. The length of the plan's own axis is not read.
  void run(const Shape& shape, const Array<T>& source, const Array<T>& target,
           Threads threads) const;

 private:
  int axis_;
  T scale_;
  double cycles_;  ///< For the whole array.
  double line_cycles_;
  /// One of the two is set.
  std::shared_ptr<const LanePlan<T>> lane_plan_;
  std::shared_ptr<const LinePlan<T>> line_plan_;
};

}  // namespace argand::cpu::fft
