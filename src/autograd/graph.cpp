#include "autograd/graph.hpp"

#include <atomic>
#include <map>
#include <utility>

#include "autograd/aliasing.hpp"
#include "autograd/precision.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

thread_local bool grad_enabled = true;

}  // namespace

bool is_grad_enabled() { return grad_enabled; }
void set_grad_enabled(bool enabled) { grad_enabled = enabled; }

namespace autograd {
namespace {

std::atomic<std::uint64_t> sequences{1};

/// Finds tensors in a list, which a function of many arguments makes long.
class Places {
 public:
  explicit Places(const TensorList& list) : list_(list) {
    if (list.size() <= few) return;
    for (int i = 0; i < list.size(); ++i) {
      if (list[i] != nullptr) index_.emplace(&list[i]->impl(), i);
    }
  }

  /// -1 if it is not there.
  int of(const Tensor& tensor) const {
    if (list_.size() > few) {
      const auto found = index_.find(&tensor.impl());
      return found != index_.end() ? found->second : -1;
    }
    for (int i = 0; i < list_.size(); ++i) {
      if (list_[i] != nullptr && list_[i]->shared_impl() == tensor.shared_impl()) return i;
    }
    return -1;
  }

 private:
  static constexpr int few = 8;

  const TensorList& list_;
  std::map<const TensorImpl*, int> index_;
};

/// The history of a tensor that was overwritten behind the graph's back no longer describes it.
Edge outdated(const Tensor& tensor) {
  const Edge& edge = tensor.impl().history.edge;
  return {make_node(edge.node->op, {edge}, {tensor}, [op = edge.node->op](Backward& pass) {
    fail<Error>("backward", "the result of ", op, ", of shape ", pass.shape(0),
                ", was changed in place under no_grad or through a detached tensor, and then "
                "used; change a copy instead");
  })};
}

}  // namespace

Node::Node(std::string_view name, std::vector<Edge> input_edges, const TensorList& results)
    : op(name), sequence(sequences++), inputs(std::move(input_edges)), outputs(results.size()) {
  for (int i = 0; i < results.size(); ++i) {
    if (results[i] == nullptr) continue;
    const View& view = view_of(*results[i]);
    outputs[i] = {view.shape, is_leaf() ? view.dtype : gradient_type(view.dtype), view.device()};
  }
}

Node::~Node() {
  // Recursion down a long chain would overflow the stack, so past some depth the rest is put off.
  constexpr int max_depth = 32;
  using Remains = std::pair<std::vector<Edge>, std::shared_ptr<const Derivative>>;
  struct Teardown {
    std::vector<Remains> postponed;
    int depth = 0;
  };
  thread_local Teardown* current = nullptr;

  if (current == nullptr) {
    Teardown teardown;
    current = &teardown;
    derivative.reset();
    inputs.clear();
    while (!teardown.postponed.empty()) {
      const Remains remains = std::move(teardown.postponed.back());
      teardown.postponed.pop_back();
    }
    current = nullptr;
  } else if (current->depth < max_depth) {
    ++current->depth;
    derivative.reset();
    inputs.clear();
    --current->depth;
  } else {
    current->postponed.emplace_back(std::move(inputs), std::move(derivative));
  }
}

std::uint64_t next_sequence() { return sequences; }

std::shared_ptr<Node> make_node(std::string_view op, std::vector<Edge> inputs,
                                const TensorList& outputs, Rule rule, const TensorList& saved) {
  auto derivative = std::make_shared<Derivative>();
  derivative->rule = std::move(rule);
  const Places places(outputs);
  for (int i = 0; i < saved.size(); ++i) {
    if (saved[i] == nullptr) continue;
    derivative->saved.resize(saved.size());
    derivative->saved[i] = Saved(*saved[i], places.of(*saved[i]));
  }
  auto node = std::make_shared<Node>(op, std::move(inputs), outputs);
  node->derivative = std::move(derivative);
  return node;
}

void record_edges(std::string_view op, std::vector<Edge> inputs, const TensorList& outputs,
                  const TensorList& saved, Rule rule) {
  const auto node = make_node(op, std::move(inputs), outputs, std::move(rule), saved);
  for (int i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != nullptr && is_inexact(outputs[i]->dtype())) attach(*outputs[i], {node, i});
  }
}

void record(std::string_view op, const TensorList& inputs, const TensorList& outputs,
            const TensorList& saved, Rule rule) {
  const Places places(outputs);
  for (int i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && places.of(*inputs[i]) >= 0)
      fail<Error>(op, "an input was recorded as a result");
  }
  record_edges(op, edges_of(inputs), outputs, saved, std::move(rule));
}

void record_no_derivative(std::string_view op, const TensorList& inputs,
                          const TensorList& outputs) {
  if (!records(inputs)) return;
  record(op, inputs, outputs, {}, [op](Backward&) {
    fail<Error>(op, "it has no derivative; detach its arguments to treat the result as a constant");
  });
}

Edge edge_of(const Tensor& tensor) {
  const TensorImpl& impl = tensor.impl();
  if (!impl.requires_grad()) return {};
  const History& history = impl.history;
  if (impl.base == nullptr) {
    const bool current =
        history.edge.node->is_leaf() || history.stamp == impl.view.storage->version;
    return current ? history.edge : outdated(tensor);
  }
  Edge base = edge_of(Tensor(impl.base));
  return history.stamp == base.node->sequence ? history.edge
                                              : edge_by_layout(tensor, std::move(base));
}

std::vector<Edge> edges_of(const TensorList& tensors) {
  std::vector<Edge> edges(tensors.size());
  for (int i = 0; i < tensors.size(); ++i) {
    if (tensors[i] != nullptr) edges[i] = edge_of(*tensors[i]);
  }
  return edges;
}

void attach(const Tensor& tensor, Edge edge) {
  TensorImpl& impl = tensor.impl();
  impl.base.reset();
  impl.history.edge = std::move(edge);
  impl.history.stamp = impl.view.storage->version;
}

void make_leaf(const Tensor& tensor, std::string_view op) {
  attach(tensor, {std::make_shared<Node>(op, std::vector<Edge>(), TensorList{tensor})});
}

bool is_parameter(const Tensor& tensor) {
  const Edge& edge = tensor.impl().history.edge;
  return edge && edge.node->is_leaf() && edge.node->op == "leaf";
}

bool is_computed(const Tensor& tensor) {
  const TensorImpl& impl = tensor.impl();
  const Edge& edge = (impl.base != nullptr ? impl.base->history : impl.history).edge;
  return edge && !edge.node->is_leaf();
}

}  // namespace autograd
}  // namespace argand
