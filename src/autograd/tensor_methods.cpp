#include <mutex>

#include "autograd/backward.hpp"
#include "autograd/graph.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

/// The tensor's node if it is a leaf, and otherwise null.
autograd::Node* leaf_of(const Tensor& tensor) {
  autograd::Node* node = tensor.impl().history.edge.node.get();
  return node != nullptr && node->is_leaf() ? node : nullptr;
}

}  // namespace

bool Tensor::requires_grad() const { return impl().requires_grad(); }

const Tensor& Tensor::requires_grad_(bool required) const {
  if (required == requires_grad()) return *this;
  if (required) {
    if (!is_inexact(dtype())) {
      fail<TypeError>("requires_grad_", "a ", dtype(),
                      " tensor has no gradient; convert it to a float with astype");
    }
    autograd::make_leaf(*this);
  } else {
    if (leaf_of(*this) == nullptr)
      fail("requires_grad_", "the tensor was computed from others that require it; use detach()");
    impl().history = {};
  }
  return *this;
}

Tensor Tensor::grad() const {
  autograd::Node* leaf = leaf_of(*this);
  if (leaf == nullptr) return {};
  const std::lock_guard lock(leaf->lock);
  return leaf->grad;
}

void Tensor::set_grad(const Tensor& gradient) const {
  autograd::Node* leaf = leaf_of(*this);
  Tensor replacement;
  if (gradient.defined()) {
    if (leaf == nullptr) fail("grad", "only a tensor given requires_grad_() holds a gradient");
    if (gradient.shape() != shape() || gradient.dtype() != dtype()) {
      fail("grad", "a ", dtype(), " tensor of shape ", shape(), " cannot have a ", gradient.dtype(),
           " gradient of shape ", gradient.shape());
    }
    replacement = gradient.requires_grad() ? gradient.detach() : gradient;
  }
  if (leaf == nullptr) return;
  const std::lock_guard lock(leaf->lock);
  std::swap(leaf->grad, replacement);
}

void Tensor::backward(const Tensor& cotangent, bool retain_graph) const {
  if (!requires_grad()) {
    fail<Error>("backward",
                "the output depends on no tensor that requires a gradient; call requires_grad_() "
                "on the inputs first, and compute it outside no_grad");
  }
  autograd::accumulate_in_leaves(
      {autograd::edge_of(*this), autograd::checked_cotangent("backward", *this, cotangent)},
      retain_graph);
}

Tensor Tensor::detach() const { return make_tensor(impl().view, is_writable()); }

}  // namespace argand
