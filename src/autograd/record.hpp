#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "argand/autograd.hpp"
#include "core/tensor_impl.hpp"

// How an op states its derivative, beside its kernel call:
//
//   Tensor x = solve_kernel(a, b);
//   if (autograd::records({a, b})) {
//     autograd::record("solve", {a, b}, {x}, {a, x}, [](autograd::Backward& pass) {
//       const Tensor gb = solve(adjoint(pass.saved(0)), pass.grad());
//       pass.give(1, gb);
//       if (pass.needs(0)) pass.give(0, -matmul(gb, adjoint(pass.saved(1))));
//     });
//   }
//
// A rule applies the adjoint of the op's derivative under the inner product Re sum(conj(u) v). It
// is written in tensor ops, so that higher orders follow, and runs in a `Fuse` scope. An op that is
// composed of other ops needs none.

namespace argand::autograd {

/// A borrowed list of tensors, for arguments only. Numbers and undefined tensors hold a place in
/// it.
class TensorList {
 public:
  TensorList() = default;
  TensorList(std::initializer_list<Operand> operands) : operands_(operands) {}
  TensorList(std::span<const Operand> operands) : operands_(operands) {}
  TensorList(const std::vector<Tensor>& tensors) : tensors_(tensors) {}

  int size() const { return static_cast<int>(operands_.size() + tensors_.size()); }

  /// Null for a number or an undefined tensor.
  const Tensor* operator[](int i) const {
    if (tensors_.empty() && !operands_[i].is_tensor()) return nullptr;
    const Tensor& tensor = tensors_.empty() ? operands_[i].tensor() : tensors_[i];
    return tensor.defined() ? &tensor : nullptr;
  }

 private:
  std::span<const Operand> operands_;
  std::span<const Tensor> tensors_;
};

/// What a rule sees. Inputs, outputs and saved tensors are numbered as they were given to `record`.
class Backward {
 public:
  /// Whether the loss depends on an output. It depends on at least one.
  virtual bool has_grad(int output) const = 0;
  /// An output's gradient, of its shape and dtype: zeros if the loss does not depend on it. It may
  /// have any strides, including 0, and must not be written to.
  virtual const Tensor& grad(int output = 0) = 0;

  /// Throws if the tensor was changed in place after it was saved.
  virtual Tensor saved(int index) const = 0;

  virtual bool needs(int input) const = 0;
  /// Of an input that is needed.
  virtual const Shape& shape(int input) const = 0;
  virtual DType dtype(int input) const = 0;

  /// Adds to an input's gradient, if it is needed. Axes that the input was broadcast along are
  /// summed, missing ones are broadcast, a real input takes the real part, and the dtype is
  /// converted. An undefined tensor means zero. Giving a needed input nothing is an error.
  virtual void give(int input, Tensor gradient) = 0;

  /// Instead of `give`, for an op that reads few of a needed input's elements: the input's gradient
  /// so far, to be added to in place.
  virtual const Tensor& total(int input) = 0;

  /// Picks a view of some elements from any tensor of one shape.
  using Part = std::function<Tensor(const Tensor&)>;
  /// Instead of `give`, for an op that reads only `part` of a needed input.
  virtual void give_part(int input, const Part& part, const Tensor& gradient) = 0;
  /// For an op of several outputs: which elements of one the loss may have read, as booleans.
  /// Unlike a gradient of 0, false holds for nearby inputs too.
  virtual Tensor reached(int output) const = 0;

 protected:
  ~Backward() = default;
};

/// It may capture options and shapes, but no tensor: those go through `saved`.
using Rule = std::function<void(Backward&)>;

/// Whether an op on `inputs` must record its derivative.
inline bool records(const TensorList& inputs) {
  for (int i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && inputs[i]->impl().requires_grad()) return is_grad_enabled();
  }
  return false;
}

/// Makes `rule` the derivative of `outputs`, which are new tensors, in place of any history that
/// they have. Integer outputs get none. `saved` may hold inputs, outputs and constants; each costs
/// its memory until the rule has run. `op` must be a literal.
void record(std::string_view op, const TensorList& inputs, const TensorList& outputs,
            const TensorList& saved, Rule rule);

/// For the `saved` list: `value` if `input` requires a gradient, and otherwise an empty place.
inline Operand if_needed_by(const Tensor& input, const Tensor& value) {
  return input.requires_grad() ? Operand(value) : Operand(0);
}

/// For an op with no derivative: a gradient that reaches `outputs` is an error and not dropped.
void record_no_derivative(std::string_view op, const TensorList& inputs, const TensorList& outputs);

}  // namespace argand::autograd
