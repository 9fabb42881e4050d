#pragma once

#include <memory>

#include "core/tensor_impl.hpp"

namespace argand::autograd {

class Kept;

/// A tensor that a rule will need: its values, and its place in the graph for higher orders.
class Saved {
 public:
  Saved() = default;
  /// `output` is its number among the outputs of the node that saves it, or -1.
  Saved(const Tensor& tensor, int output);

  /// A read-only tensor, or an undefined one if nothing was saved. `owner` is the node that saved
  /// it, and `last_pass` says that the graph is being released.
  Tensor unpack(const std::shared_ptr<Node>& owner, bool last_pass) const;

 private:
  std::shared_ptr<Kept> values_;
  /// An output's edge would be a cycle, so it has only its number.
  Edge edge_{nullptr, -1};
};

}  // namespace argand::autograd
