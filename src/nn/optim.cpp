#include "argand/optim.hpp"

#include <numbers>
#include <unordered_set>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/linalg.hpp"
#include "argand/manipulation.hpp"
#include "argand/nn_state.hpp"
#include "autograd/graph.hpp"
#include "core/fail.hpp"
#include "nn/optim_common.hpp"
#include "ops/composite.hpp"

namespace argand::optim {
namespace {

void add_entries(TensorMap& entries, std::size_t index, const State& state) {
  for (const auto& [name, tensor] : state) entries[text_of("state.", index, ".", name)] = tensor;
}

Tensors gradients_of(const Tensors& parameters) {
  Tensors gradients;
  for (const Tensor& parameter : parameters) {
    if (Tensor gradient = parameter.grad(); gradient.defined())
      gradients.push_back(std::move(gradient));
  }
  return gradients;
}

Tensor at_least(const Tensor& x, DType precision) {
  return to_dtype(x, promote_types(x.dtype(), precision));
}

}  // namespace

void require_leaf(const Tensor& parameter) {
  if (parameter.requires_grad() && !autograd::edge_of(parameter).node->is_leaf()) {
    fail("optimizer", "the parameter of shape ", parameter.shape(),
         " was computed from other tensors, so it gets no gradient of its own; use "
         "detach().requires_grad_()");
  }
}

void require_option(std::string_view op, std::string_view name, double value, double limit) {
  if (!(value >= 0 && value < limit))
    fail(op, name, " must be at least 0 and less than ", limit, ", but is ", value);
}

Tensor& entry_of(std::string_view op, State& state, const std::string& name) {
  const auto found = state.find(name);
  if (found == state.end()) fail(op, "the optimiser's state has no '", name, "'");
  return found->second;
}

std::int64_t& step_count(std::string_view op, State& state) {
  const Tensor& count = entry_of(op, state, "step");
  if (count.size() != 1) fail(op, "the count of steps has shape ", count.shape());
  return *count.data<std::int64_t>();
}

Optimizer::Optimizer(Tensors parameters, bool shares_state)
    : parameters_(std::move(parameters)), states_(shares_state ? 1 : parameters_.size()) {
  if (parameters_.empty()) fail("optimizer", "there are no parameters");
  std::unordered_set<const TensorImpl*> seen;
  for (const Tensor& parameter : parameters_) {
    require_leaf(parameter);
    if (!seen.insert(&parameter.impl()).second)
      fail("optimizer", "parameter ", seen.size(), " is given twice");
  }
}

void Optimizer::zero_grad() const {
  for (const Tensor& parameter : parameters_) parameter.set_grad({});
}

TensorMap Optimizer::state_dict() const {
  TensorMap entries;
  for (std::size_t i = 0; i < states_.size(); ++i)
    add_entries(entries, i, states_[i].empty() ? blank_state(i, {}) : states_[i]);
  return entries;
}

void Optimizer::load_state_dict(const TensorMap& saved) {
  std::vector<State> states;
  TensorMap targets;
  for (std::size_t i = 0; i < states_.size(); ++i)
    add_entries(targets, i, states.emplace_back(blank_state(i, saved)));
  nn::load_state_dict(targets, saved);
  states_ = std::move(states);
}

Tensor clip_grad_norm_(const Tensors& parameters, double max_norm, double norm_type,
                       bool error_if_nonfinite) {
  if (!(max_norm >= 0)) fail("clip_grad_norm_", "max_norm must be at least 0, but is ", max_norm);
  if (!(norm_type > 0)) fail("clip_grad_norm_", "norm_type must be positive, but is ", norm_type);
  const Tensors gradients = gradients_of(parameters);
  if (gradients.empty()) return zeros({}, DType::float32);
  const NoGrad no_grad;
  const auto norm_in = [&](DType least) {
    Tensors norms;
    for (const Tensor& gradient : gradients)
      norms.push_back(linalg::vector_norm(at_least(gradient, least), {}, false, norm_type));
    return linalg::vector_norm(stack(norms), {}, false, norm_type);
  };
  Tensor total = norm_in(DType::float32);
  if (std::isinf(total.item<double>())) total = norm_in(DType::float64);
  const auto norm = total.item<double>();
  if (error_if_nonfinite && !std::isfinite(norm))
    fail<Error>("clip_grad_norm_", "the norm of the gradients is ", norm);
  if (norm <= max_norm) return total;
  const double factor = max_norm / norm;
  const DType least = is_moderate_in_single(factor) ? DType::float32 : DType::float64;
  for (const Tensor& gradient : gradients)
    fuse([&] { assign(gradient, at_least(gradient, least) * factor); });
  return total;
}

void clip_grad_value_(const Tensors& parameters, double clip_value) {
  if (!(clip_value >= 0))
    fail("clip_grad_value_", "clip_value must be at least 0, but is ", clip_value);
  const NoGrad no_grad;
  const Fuse scope;
  for (const Tensor& g : gradients_of(parameters)) {
    assign(g, g.is_complex() ? where(abs(g) > clip_value, sign(g) * clip_value, g)
                             : minimum(maximum(g, -clip_value), clip_value));
  }
}

double step_schedule(double initial, std::int64_t epoch, std::int64_t step_size, double gamma) {
  if (step_size < 1) fail("step_schedule", "step_size must be positive, but is ", step_size);
  const std::int64_t drops = epoch / step_size;
  return initial * std::pow(gamma, static_cast<double>(drops));
}

double cosine_schedule(double initial, std::int64_t epoch, std::int64_t period, double least) {
  if (period < 1) fail("cosine_schedule", "the period must be positive, but is ", period);
  const double angle = std::numbers::pi * static_cast<double>(epoch) / static_cast<double>(period);
  return std::lerp(least, initial, (1 + std::cos(angle)) / 2);
}

}  // namespace argand::optim
