#include "argand/autograd.hpp"
#include "argand/creation.hpp"
#include "argand/fuse.hpp"
#include "argand/random.hpp"
#include "autograd/backward.hpp"
#include "autograd/graph.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

using namespace autograd;

/// The values of `x` at a new place in the graph, which only the function at hand can use.
Tensor as_variable(const Tensor& x) {
  if (!is_inexact(x.dtype())) {
    fail<TypeError>("grad", "an argument is ", x.dtype(),
                    ", which has no gradient; convert it to a float with astype");
  }
  Tensor variable = make_tensor(view_of(x), false);
  if (records({x})) {
    record("grad", {x}, {variable}, {}, [](Backward& pass) { pass.give(0, pass.grad()); });
  } else {
    make_leaf(variable, "grad");
  }
  return variable;
}

void check_tangents(std::string_view op, const Tensors& inputs, const Tensors& tangents) {
  if (tangents.size() != inputs.size())
    fail(op, "there are ", inputs.size(), " inputs but ", tangents.size(), " tangents");
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& x = inputs[i];
    if (tangents[i].shape() != x.shape() || (tangents[i].is_complex() && !x.is_complex())) {
      fail(op, "a ", x.dtype(), " input of shape ", x.shape(), " cannot move along a ",
           tangents[i].dtype(), " tangent of shape ", tangents[i].shape());
    }
  }
}

}  // namespace

struct Pullback::Graph {
  std::vector<Edge> inputs;
  std::vector<Edge> outputs;
  Region region;
  bool is_nested;
};

Pullback::Pullback(const TensorFunction& function, const Tensors& inputs) {
  const std::uint64_t start = next_sequence();
  Tensors variables;
  for (const Tensor& x : inputs) variables.push_back(as_variable(x));
  {
    const GradMode recording(true);
    outputs_ = fuse([&] { return function(variables); });
  }
  std::vector<Edge> output_edges = edges_of(outputs_);
  Region region(output_edges, start);
  const bool nested = is_grad_enabled() && !region.sources.empty();
  graph_ = std::make_shared<Graph>(
      Graph{edges_of(variables), std::move(output_edges), std::move(region), nested});
  if (nested) return;
  for (Tensor& output : outputs_) output = output.detach();
}

bool Pullback::is_nested() const { return graph_->is_nested; }

Tensors Pullback::operator()(const Tensors& cotangents, bool retain_graph) const {
  if (cotangents.size() != outputs_.size())
    fail("vjp", "there are ", outputs_.size(), " outputs but ", cotangents.size(), " cotangents");
  std::vector<Seed> seeds;
  for (std::size_t i = 0; i < cotangents.size(); ++i) {
    if (cotangents[i].defined())
      seeds.push_back({graph_->outputs[i], checked_cotangent("vjp", outputs_[i], cotangents[i])});
  }
  const GradMode mode(is_grad_enabled() && (is_nested() || records(cotangents)));
  const Fuse scope;
  Tensors gradients = pull_back(seeds, graph_->region, graph_->inputs,
                                retain_graph || is_nested() || is_grad_enabled());
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    const auto& [shape, dtype, device] = graph_->inputs[i].node->outputs[0];
    gradients[i] =
        gradients[i].defined() ? into_owned(std::move(gradients[i])) : zeros(shape, dtype, device);
  }
  return gradients;
}

std::pair<Tensors, Tensors> value_and_grad(const TensorFunction& function, const Tensors& inputs) {
  const Fuse scope;
  const Pullback pullback(function, inputs);
  if (pullback.outputs().empty()) fail("grad", "the function returned no loss");
  Tensors cotangents(pullback.outputs().size());
  cotangents[0] = checked_cotangent("grad", pullback.outputs()[0], {});
  return {pullback.outputs(), pullback(cotangents, false)};
}

std::pair<Tensor, Tensor> value_and_grad(const std::function<Tensor(const Tensor&)>& loss,
                                         const Tensor& x) {
  const auto [values, gradients] =
      value_and_grad([&](const Tensors& inputs) { return Tensors{loss(inputs[0])}; }, Tensors{x});
  return {values[0], gradients[0]};
}

Tensor grad(const std::function<Tensor(const Tensor&)>& loss, const Tensor& x) {
  return value_and_grad(loss, x).second;
}

// A pullback is linear in its cotangents, so its own pullback, taken anywhere, is the derivative.
// Generic cotangents stand for every loss at once, so rules refuse here what they refuse in `grad`.
std::pair<Tensors, Tensors> jvp(const TensorFunction& function, const Tensors& inputs,
                                const Tensors& tangents) {
  check_tangents("jvp", inputs, tangents);
  const Fuse scope;
  const Pullback pullback(function, inputs);
  Tensors origin;
  random::Generator generator(0);
  for (const Tensor& output : pullback.outputs()) {
    const DType dtype = is_inexact(output.dtype()) ? compute_type(output.dtype()) : DType::float64;
    origin.push_back(generator.standard_normal(output.shape(), dtype, output.device()));
  }
  const GradMode mode(is_grad_enabled() && (pullback.is_nested() || records(tangents)));
  return {pullback.outputs(), Pullback(pullback, origin)(tangents, false)};
}

// The Hessian is symmetric, so the gradient's pullback is also its derivative.
Tensors hvp(const TensorFunction& function, const Tensors& inputs, const Tensors& tangents) {
  check_tangents("hvp", inputs, tangents);
  const Fuse scope;
  const auto gradient = [&](const Tensors& x) { return value_and_grad(function, x).second; };
  return Pullback(gradient, inputs)(tangents, false);
}

}  // namespace argand
