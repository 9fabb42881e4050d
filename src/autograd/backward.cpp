#include "autograd/backward.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <unordered_set>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/graph.hpp"
#include "core/fail.hpp"
#include "core/function_ref.hpp"

namespace argand::autograd {
namespace {

/// `gradient` with the shape and dtype of the tensor that it is for.
Tensor conform(Tensor gradient, const Node::Output& wanted) {
  if (gradient.is_complex() && !is_complex(wanted.dtype)) gradient = real(gradient);
  if (gradient.shape() != wanted.shape) {
    const int extra = gradient.ndim() - wanted.shape.size();
    Axes repeated;
    Shape kept;
    for (int axis = 0; axis < gradient.ndim(); ++axis) {
      const bool sums = axis < extra || wanted.shape[axis - extra] == 1;
      if (sums && gradient.shape()[axis] != 1) repeated.push_back(axis);
      if (axis >= extra) kept.push_back(sums ? 1 : gradient.shape()[axis]);
    }
    if (!repeated.empty()) gradient = sum(gradient, repeated, true);
    if (extra > 0) gradient = reshape(gradient, kept);
  }
  if (gradient.dtype() != wanted.dtype) gradient = astype(gradient, wanted.dtype);
  return gradient.shape() == wanted.shape ? gradient : broadcast_to(gradient, wanted.shape);
}

/// Runs rules from the newest node to the oldest, which has every gradient whole before it is used.
class Walk final : Backward {
 public:
  /// A node that gradients have reached.
  struct Visit {
    std::shared_ptr<Node> node;
    std::vector<Tensor> grads;
    /// If there are several outputs: which were read, and in what part, or all if that is empty.
    std::vector<std::pair<int, Part>> reads = {};
  };

  Walk(FunctionRef<bool(const Edge&)> wants, bool retain_graph)
      : wants_(wants), retain_graph_(retain_graph) {}

  void add(const Edge& edge, Tensor gradient) {
    gradient = conform(std::move(gradient), edge.node->outputs[edge.output]);
    Tensor& total = read(edge, {});
    total = total.defined() ? total + gradient : std::move(gradient);
  }

  /// Calls `arrive` at each node that is reached, and runs the node's rule if that returns true.
  void run(FunctionRef<bool(Visit&)> arrive) {
    while (!pending_.empty()) {
      current_ = std::move(pending_.extract(pending_.begin()).mapped());
      if (arrive(current_)) run_rule();
    }
    current_ = {};
  }

 private:
  Visit& visit_of(const Edge& edge) {
    Visit& visit = pending_[edge.node->sequence];
    if (visit.node == nullptr) visit = {edge.node, std::vector<Tensor>(edge.node->outputs.size())};
    return visit;
  }

  /// Notes that the loss read a part of a tensor, and returns its gradient so far.
  Tensor& read(const Edge& edge, const Part& part) {
    Visit& visit = visit_of(edge);
    if (visit.grads.size() > 1) visit.reads.emplace_back(edge.output, part);
    return visit.grads[edge.output];
  }

  void run_rule() {
    Node& node = *current_.node;
    {
      const std::lock_guard lock(node.lock);
      derivative_ = node.derivative;
      // A rule that saved nothing stays, so that a view of a parameter can serve many passes.
      if (!retain_graph_ && derivative_ != nullptr && !derivative_->saved.empty())
        node.derivative.reset();
    }
    if (derivative_ == nullptr) {
      fail<Error>("backward", "an earlier pass released what ", node.op,
                  " saved; give that pass retain_graph=True, or compute the result again");
    }
    answered_.assign(node.inputs.size(), false);
    derivative_->rule(*this);
    derivative_.reset();
    for (int input = 0; input < std::ssize(answered_); ++input) {
      if (!answered_[input] && needs(input))
        fail<Error>(node.op, "its derivative gave no gradient for input ", input);
    }
  }

  const Node::Output& described(int input) const {
    const Edge& edge = current_.node->inputs[input];
    return edge.node->outputs[edge.output];
  }

  bool has_grad(int output) const override { return current_.grads[output].defined(); }

  const Tensor& grad(int output) override {
    if (has_grad(output)) return current_.grads[output];
    const auto& [shape, dtype, device] = current_.node->outputs[output];
    zeros_.resize(std::max(zeros_.size(), current_.grads.size()));
    return zeros_[output] = broadcast_to(zeros({}, dtype, device), shape);
  }

  Tensor saved(int index) const override {
    if (derivative_->saved.empty()) return {};
    return derivative_->saved[index].unpack(current_.node, !retain_graph_);
  }

  bool needs(int input) const override {
    const Edge& edge = current_.node->inputs[input];
    return edge && wants_(edge);
  }

  const Shape& shape(int input) const override { return described(input).shape; }
  DType dtype(int input) const override { return described(input).dtype; }

  void give(int input, Tensor gradient) override {
    answered_[input] = true;
    if (gradient.defined() && needs(input)) add(current_.node->inputs[input], std::move(gradient));
  }

  const Tensor& total(int input) override { return total(input, {}); }

  void give_part(int input, const Part& part, const Tensor& gradient) override {
    part(total(input, part)) += gradient;
  }

  Tensor reached(int output) const override {
    const Node::Output& whole = current_.node->outputs[output];
    Tensor mask = zeros(whole.shape, DType::bool_, whole.device);
    for (const auto& [which, part] : current_.reads) {
      if (which == output) assign(part ? part(mask) : mask, true);
    }
    return mask;
  }

  const Tensor& total(int input, const Part& part) {
    answered_[input] = true;
    Tensor& total = read(current_.node->inputs[input], part);
    const auto& [shape, dtype, device] = described(input);
    return total = total.defined() ? into_owned(std::move(total)) : zeros(shape, dtype, device);
  }

  FunctionRef<bool(const Edge&)> wants_;
  bool retain_graph_;
  std::map<std::uint64_t, Visit, std::greater<>> pending_;
  Visit current_;
  std::shared_ptr<const Derivative> derivative_;
  std::vector<bool> answered_;
  std::vector<Tensor> zeros_;
};

void accumulate(Node& leaf, const Tensor& gradient) {
  // The sum is made outside the lock, and again if another thread got in first.
  for (;;) {
    std::unique_lock lock(leaf.lock);
    const Tensor before = leaf.grad;
    lock.unlock();
    Tensor after = before.defined() ? before + gradient : gradient;
    const std::lock_guard relock(leaf.lock);
    if (leaf.grad.shared_impl() == before.shared_impl()) return std::swap(leaf.grad, after);
  }
}

}  // namespace

Tensor checked_cotangent(std::string_view op, const Tensor& output, const Tensor& given) {
  if (!given.defined()) {
    if (output.is_complex()) {
      fail<TypeError>(op, "the output is ", output.dtype(),
                      ", and only a real loss has a gradient; take real(z), abs(z) or abs2(z), or "
                      "pass a cotangent to backward or vjp");
    }
    if (output.size() != 1) {
      fail(op, "the output has shape ", output.shape(),
           ", and only a scalar loss has a gradient; take its sum or mean, or pass a cotangent to "
           "backward or vjp");
    }
    return ones_like(output);
  }
  if (given.shape() != output.shape())
    fail(op, "the cotangent has shape ", given.shape(), ", but the output ", output.shape());
  if (given.is_complex() && !output.is_complex())
    fail<TypeError>(op, "the cotangent is ", given.dtype(), ", but the output ", output.dtype());
  return given;
}

Region::Region(const std::vector<Edge>& outputs, std::uint64_t start) {
  std::unordered_set<const Node*> seen;
  std::set<std::pair<const Node*, int>> seen_sources;
  const auto reach = [&](const Edge& edge) {
    if (!edge) return;
    if (edge.node->sequence < start) {
      if (seen_sources.emplace(edge.node.get(), edge.output).second) sources.push_back(edge);
    } else if (!edge.node->is_leaf() && seen.insert(edge.node.get()).second) {
      nodes.push_back(edge.node.get());
    }
  };
  std::ranges::for_each(outputs, reach);
  for (std::size_t i = 0; i < nodes.size(); ++i) std::ranges::for_each(nodes[i]->inputs, reach);
  std::ranges::sort(nodes, {}, &Node::sequence);
}

std::vector<Tensor> pull_back(const std::vector<Seed>& seeds, const Region& region,
                              const std::vector<Edge>& targets, bool retain_graph) {
  std::multimap<const Node*, std::size_t> targets_at;
  for (std::size_t i = 0; i < targets.size(); ++i) targets_at.emplace(targets[i].node.get(), i);
  std::vector<std::uint64_t> leading;  // The sequences of nodes that lead to a target, in order.
  const auto leads = [&](const Node& node) {
    return std::ranges::binary_search(leading, node.sequence);
  };
  const auto wants = [&](const Edge& edge) {
    return edge && (targets_at.contains(edge.node.get()) || leads(*edge.node));
  };
  for (const Node* node : region.nodes) {
    if (std::ranges::any_of(node->inputs, wants)) leading.push_back(node->sequence);
  }

  std::vector<Tensor> gradients(targets.size());
  const Fuse scope;
  Walk walk(wants, retain_graph);
  for (const Seed& seed : seeds) {
    if (wants(seed.edge)) walk.add(seed.edge, seed.cotangent);
  }
  walk.run([&](Walk::Visit& visit) {
    const auto [first, last] = targets_at.equal_range(visit.node.get());
    for (auto target = first; target != last; ++target)
      gradients[target->second] = visit.grads[targets[target->second].output];
    return leads(*visit.node);
  });
  return gradients;
}

void accumulate_in_leaves(const Seed& seed, bool retain_graph) {
  const NoGrad no_grad;
  const Fuse scope;
  const auto wants = [](const Edge&) { return true; };
  Walk walk(wants, retain_graph);
  walk.add(seed.edge, seed.cotangent.detach());
  // No leaf changes unless the whole pass succeeds.
  std::vector<Walk::Visit> leaves;
  walk.run([&](Walk::Visit& visit) {
    if (!visit.node->is_leaf()) return true;
    leaves.push_back(std::move(visit));
    return false;
  });
  for (Walk::Visit& leaf : leaves) accumulate(*leaf.node, into_owned(std::move(leaf.grads[0])));
}

Tensors saved_range(const Backward& pass, int first, int count) {
  Tensors tensors;
  for (int i = first; i < first + count; ++i) tensors.push_back(pass.saved(i));
  return tensors;
}

bool is_exclusive(const Tensor& tensor) {
  const TensorImpl& impl = tensor.impl();
  const Storage& storage = *impl.view.storage;
  const bool has_base = impl.base != nullptr;
  return tensor.shared_impl().use_count() == 1 && impl.base.use_count() == (has_base ? 1 : 0) &&
         storage.tensors == (has_base ? 2 : 1) && storage.bytes() == tensor.nbytes() &&
         impl.writable && !impl.requires_grad() && !storage.is_foreign() && !storage.is_exposed();
}

Tensor into_owned(Tensor gradient) {
  return is_exclusive(gradient) && gradient.is_contiguous() ? gradient : copy(gradient);
}

}  // namespace argand::autograd
