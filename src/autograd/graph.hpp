#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "autograd/record.hpp"
#include "autograd/saved.hpp"
#include "core/spin_lock.hpp"

namespace argand::autograd {

/// The part of a node that is let go once it has run.
struct Derivative {
  Rule rule;
  std::vector<Saved> saved;
};

/// One recorded op, or a leaf: a tensor whose gradient was asked for.
struct Node {
  /// What an output's gradient is like.
  struct Output {
    Shape shape;
    DType dtype{};
    Device device{};
  };

  Node(std::string_view name, std::vector<Edge> input_edges, const TensorList& results);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  bool is_leaf() const { return inputs.empty(); }

  std::string_view op;
  /// Greater than that of every node made before it, and so than its inputs'.
  std::uint64_t sequence;
  /// Empty where an input requires no gradient.
  std::vector<Edge> inputs;
  std::vector<Output> outputs;

  /// Guards the two below, for graphs that threads share.
  SpinLock lock;
  std::shared_ptr<const Derivative> derivative;
  /// A leaf's accumulated gradient.
  Tensor grad;
};

/// No node made from now on has a lower sequence.
std::uint64_t next_sequence();

/// A node that no tensor points to yet.
std::shared_ptr<Node> make_node(std::string_view op, std::vector<Edge> inputs,
                                const TensorList& outputs, Rule rule, const TensorList& saved = {});

/// `record`, for inputs that are places in the graph.
void record_edges(std::string_view op, std::vector<Edge> inputs, const TensorList& outputs,
                  const TensorList& saved, Rule rule);

/// Where the gradient of the tensor's present values goes. Empty if it requires none.
Edge edge_of(const Tensor& tensor);
std::vector<Edge> edges_of(const TensorList& tensors);

/// Makes `edge` the history of `tensor`, which stops being a view as far as gradients go.
void attach(const Tensor& tensor, Edge edge);

/// Makes `tensor` a new leaf. `op` tells a transform's variable from a parameter.
void make_leaf(const Tensor& tensor, std::string_view op = "leaf");

/// Whether the tensor itself was given `requires_grad_()`.
bool is_parameter(const Tensor& tensor);

/// Whether its values are those of a recorded op, so that a write that the graph does not see would
/// falsify its history.
bool is_computed(const Tensor& tensor);

}  // namespace argand::autograd
