#pragma once

#include <initializer_list>
#include <string_view>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "engine/lines.hpp"
#include "ops/signature.hpp"

// What ops that are composed of others share.

namespace argand {

/// The dtype of a mean: float64 for integers.
inline DType floating_type(DType dtype) { return is_inexact(dtype) ? dtype : DType::float64; }

/// `x` in the floating dtype that it computes in, so that a narrow result is rounded only once.
inline Tensor widened(const Tensor& x) {
  return to_dtype(x, compute_type(floating_type(x.dtype())));
}

inline DType common_type(std::initializer_list<Operand> operands) {
  return promote_operands(Operands(operands.begin(), operands.size()));
}

/// The operand as a tensor of `dtype`.
inline Tensor to_tensor(const Operand& x, DType dtype, Device device = Device::cpu) {
  if (!x.is_tensor()) return full({}, x.scalar(), dtype, device);
  const Tensor cast = to_dtype(x.tensor(), dtype);
  return cast.ndim() == 0 && cast.device() == Device::cpu ? to_device(cast, device) : cast;
}

/// The lines along an axis of a tensor, laid out for a kernel. A transposed tensor is not copied.
class AxisLines {
 public:
  AxisLines(const Tensor& x, int axis, DType dtype);

  /// Contiguous, of the dtype asked for, and perhaps with its axes in another order.
  const Tensor& values() const { return values_; }
  /// The axis of `values()` that the lines lie along.
  int axis() const { return axis_; }
  engine::Lines lines() const;
  bool is_reordered() const { return !inverse_order_.empty(); }

  /// Undoes the change of order, for a result with as many axes as `values()`.
  Tensor restore(const Tensor& result) const;

 private:
  Tensor values_;
  int axis_;
  Axes inverse_order_;
};

/// For a kernel: `x` if it is contiguous and of `dtype`, and otherwise such a copy, with no
/// history.
Tensor dense(const Tensor& x, DType dtype);

}  // namespace argand
