#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "argand/tensor.hpp"

// The gradient of a real loss L with respect to z = x + iy is dL/dx + i dL/dy, so that
// `z -= rate * z.grad()` descends. A real input has a real gradient.

namespace argand {

/// Whether ops on this thread record what `backward` needs.
bool is_grad_enabled();
void set_grad_enabled(bool enabled);

/// Turns recording on or off for as long as it lives.
class GradMode {
 public:
  explicit GradMode(bool enabled) : previous_(is_grad_enabled()) { set_grad_enabled(enabled); }
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode() { set_grad_enabled(previous_); }

 private:
  bool previous_;
};

/// While one lives, this thread's ops record nothing.
class NoGrad : GradMode {
 public:
  NoGrad() : GradMode(false) {}
};

using Tensors = std::vector<Tensor>;
using TensorFunction = std::function<Tensors(const Tensors&)>;

// The transforms below leave `grad()` alone, and run the function in a `Fuse` scope. Their results
// require a gradient only if something outside does: an argument, or a tensor that the function
// closes over. So they nest, to any order.

/// A function's outputs at one point, and the adjoint of its derivative there.
class Pullback {
 public:
  Pullback(const TensorFunction& function, const Tensors& inputs);

  const Tensors& outputs() const { return outputs_; }

  /// The gradient for each input of the sum of `real(conj(cotangent) * output)`. An undefined
  /// cotangent is 0. Without `retain_graph`, memory is released as it goes and this call is the
  /// last.
  Tensors operator()(const Tensors& cotangents, bool retain_graph = true) const;

  /// Whether the outputs depend on something outside that requires a gradient.
  bool is_nested() const;

 private:
  struct Graph;

  Tensors outputs_;
  std::shared_ptr<const Graph> graph_;
};

/// Calls `function` once, and keeps what its derivative needs.
inline Pullback vjp(const TensorFunction& function, const Tensors& inputs) {
  return {function, inputs};
}

/// The outputs, and each input's gradient of the first, which must be a real scalar.
std::pair<Tensors, Tensors> value_and_grad(const TensorFunction& function, const Tensors& inputs);
/// For a loss of one tensor.
std::pair<Tensor, Tensor> value_and_grad(const std::function<Tensor(const Tensor&)>& loss,
                                         const Tensor& x);
Tensor grad(const std::function<Tensor(const Tensor&)>& loss, const Tensor& x);

/// The outputs, and their rates of change as the inputs move along `tangents`.
std::pair<Tensors, Tensors> jvp(const TensorFunction& function, const Tensors& inputs,
                                const Tensors& tangents);

/// The rate of change of the first output's gradient as the inputs move along `tangents`.
Tensors hvp(const TensorFunction& function, const Tensors& inputs, const Tensors& tangents);

/// Indexed by output and then by input. Each block has the output's axes and then the input's.
using Blocks = std::vector<Tensors>;

/// df/dz and df/dconj(z).
std::pair<Blocks, Blocks> wirtinger(const TensorFunction& function, const Tensors& inputs);

/// df/dx for a real input, and the gradient of each element for a real output. Where both are
/// complex it is df/dz, and an error unless the function is holomorphic.
Blocks jacobian(const TensorFunction& function, const Tensors& inputs);

/// From the cotangents, the outputs and the inputs: each input's gradient, undefined for 0.
using VjpRule = std::function<Tensors(const Tensors& cotangents, const Tensors& outputs,
                                      const Tensors& inputs)>;

/// `function(inputs)`, with `rule` as its derivative. A rule in tensor ops has higher orders too.
Tensors custom_vjp(const TensorFunction& function, const VjpRule& rule, const Tensors& inputs);

/// `function(inputs)`, keeping only the inputs: the backward pass calls it again, and throws if it
/// then gives other values. Gradients also reach the tensors that it closes over.
Tensors checkpoint(const TensorFunction& function, const Tensors& inputs);

struct GradcheckOptions {
  /// The highest derivative to check.
  int order = 2;
  double step = 1e-6;
  double rtol = 1e-6;
  double atol = 1e-8;
};

/// Throws unless derivatives agree with central differences, in double precision, along fixed
/// pseudo-random directions. Integer inputs are held constant.
void gradcheck(const TensorFunction& function, const Tensors& inputs,
               const GradcheckOptions& options = {});

}  // namespace argand
