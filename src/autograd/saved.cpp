#include "autograd/saved.hpp"

#include "autograd/graph.hpp"
#include "autograd/recompute.hpp"

namespace argand::autograd {

Saved::Saved(const Tensor& tensor, int output) : values_(keep(tensor)), edge_{nullptr, output} {
  if (output < 0 && tensor.requires_grad()) edge_ = edge_of(tensor);
}

Tensor Saved::unpack(const std::shared_ptr<Node>& owner, bool last_pass) const {
  if (values_ == nullptr) return {};
  values_->require_unchanged(owner->op);
  Tensor tensor = Kept::get(values_, last_pass);
  if (edge_.output < 0 || !is_inexact(tensor.dtype()) || !is_grad_enabled()) return tensor;
  tensor = tensor.detach();
  attach(tensor, {edge_ ? edge_.node : owner, edge_.output});
  return tensor;
}

}  // namespace argand::autograd
