#include "autograd/replay.hpp"

#include <algorithm>
#include <set>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/backward.hpp"
#include "autograd/draws.hpp"
#include "autograd/graph.hpp"
#include "autograd/precision.hpp"
#include "core/fail.hpp"

namespace argand {
namespace autograd {
namespace {

Tensors summarize(const Tensors& outputs) {
  Tensors summaries;
  for (const Tensor& output : outputs) {
    const DType dtype = is_inexact(output.dtype()) ? compute_type(output.dtype()) : DType::float64;
    const Tensor values = to_dtype(output.detach(), dtype);
    // Weights that differ by position tell a permutation from the original.
    Tensor weighted = values;
    for (int axis = 0; axis < values.ndim(); ++axis) {
      Shape along = Shape::filled(values.ndim() - axis, 1);
      along[0] = values.shape(axis);
      const Tensor positions =
          reshape(arange(0, along[0], 1, real_type(dtype), values.device()), along);
      weighted = weighted * (cos(positions * (2.4 + axis)) / 4 + 0.75);
    }
    summaries.insert(summaries.end(), {sum(weighted), sum(abs(values))});
  }
  return summaries;
}

/// Up to rounding, since a matrix product may take another path the second time.
bool agree(const Tensors& first, const Tensors& second) {
  if (first.size() != second.size()) return false;
  for (std::size_t i = 0; i < first.size(); i += 2) {
    const Tensor change = abs(first[i] - second[i]) + abs(first[i + 1] - second[i + 1]);
    if ((change > 64 * epsilon_of(change.dtype()) * first[i + 1]).item<bool>()) return false;
  }
  return true;
}

}  // namespace

Replay::Replay(std::string_view op, TensorFunction function, const Tensors& arguments,
               Tensors& outputs)
    : op_(op), function_(std::move(function)) {
  const Fuse scope;
  const std::uint64_t start = next_sequence();
  closure_ = Closure::of(arguments, outputs, [&] {
    Tensors values = function_(arguments);
    sources_ = Region(edges_of(values), start).sources;
    for (Tensor& value : values) value = value.detach();
    return values;
  });
  summaries_ = summarize(outputs);
}

void Replay::pull_back(Backward& pass, const Tensors& arguments, const Tensors& cotangents) const {
  const std::uint64_t start = next_sequence();
  std::vector<Edge> outputs;
  Tensors summaries;
  bool read_the_same = false;
  closure_.require_unchanged(op_);
  {
    const GradMode recording(true);
    Tensors values;
    read_the_same = closure_.reads_the_same(arguments, [&] { values = function_(arguments); });
    outputs = edges_of(values);
    summaries = summarize(values);
  }
  const Region region(outputs, start);
  std::set<std::pair<std::shared_ptr<Node>, int>> known;
  for (const Edge& edge : sources_) known.emplace(edge.node, edge.output);
  for (const Edge& edge : edges_of(arguments)) known.emplace(edge.node, edge.output);
  const auto is_known = [&](const Edge& edge) { return known.contains({edge.node, edge.output}); };
  if (!read_the_same || !std::ranges::all_of(region.sources, is_known) ||
      !agree(summaries_, summaries)) {
    fail<Error>(
        op_,
        "the function gave other results when the backward pass called it again; what it "
        "closes over must not be changed or rebound, and only checkpoint repeats random numbers, "
        "those from Argand's generators");
  }

  std::vector<Seed> seeds;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (cotangents[i].defined()) seeds.push_back({outputs[i], cotangents[i]});
  }
  std::vector<Edge> targets = sources_;
  for (int i = 0; i < std::ssize(targets); ++i) {
    if (!pass.needs(i)) targets[i] = {};
  }
  Tensors gradients = autograd::pull_back(seeds, region, targets, is_grad_enabled());
  for (int i = 0; i < std::ssize(targets); ++i) pass.give(i, std::move(gradients[i]));
}

}  // namespace autograd

Tensors checkpoint(const TensorFunction& function, const Tensors& inputs) {
  using namespace autograd;
  if (!is_grad_enabled()) return function(inputs);
  // Read-only, and no views, so that they have the same values and edges in both calls.
  Tensors arguments;
  for (const Tensor& x : inputs)
    attach(arguments.emplace_back(make_tensor(view_of(x), false)), edge_of(x));
  Tensors outputs;
  Replay replay("checkpoint", with_repeated_draws(function), arguments, outputs);
  const std::vector<Edge> sources = replay.sources();
  if (sources.empty()) return outputs;
  record_edges("checkpoint", sources, outputs, arguments,
               [replay = std::move(replay), input_count = static_cast<int>(inputs.size()),
                output_count = static_cast<int>(outputs.size())](Backward& pass) {
                 Tensors cotangents(output_count);
                 for (int i = 0; i < output_count; ++i) {
                   if (pass.has_grad(i)) cotangents[i] = pass.grad(i);
                 }
                 const auto attached_arguments = [&] {
                   const GradMode recording(true);
                   return saved_range(pass, 0, input_count);
                 };
                 replay.pull_back(pass, attached_arguments(), cotangents);
               });
  return outputs;
}

}  // namespace argand
