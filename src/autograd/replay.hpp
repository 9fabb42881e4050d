#pragma once

#include <string_view>
#include <vector>

#include "autograd/closure.hpp"
#include "autograd/record.hpp"

namespace argand::autograd {

/// A function that is differentiated by calling it again in the backward pass, so that nothing it
/// computes is kept. A first call finds what it depends on, through its arguments or its closure.
class Replay {
 public:
  /// Makes the first call. `outputs` gets its results, detached.
  Replay(std::string_view op, TensorFunction function, const Tensors& arguments, Tensors& outputs);

  /// What the function depends on. They must be the first inputs of the node that replays it.
  const std::vector<Edge>& sources() const { return sources_; }

  /// Calls the function on the same values again, and gives the sources their gradients. Throws if
  /// it no longer computes the same.
  void pull_back(Backward& pass, const Tensors& arguments, const Tensors& cotangents) const;

 private:
  std::string_view op_;
  TensorFunction function_;
  Closure closure_;
  std::vector<Edge> sources_;
  /// For each output, its sum and the sum of its moduli.
  Tensors summaries_;
};

}  // namespace argand::autograd
