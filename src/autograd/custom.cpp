#include "argand/autograd.hpp"
#include "autograd/aliasing.hpp"
#include "autograd/backward.hpp"
#include "autograd/closure.hpp"
#include "autograd/graph.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

using namespace autograd;

void apply_rule(const VjpRule& rule, int input_count, int output_count, Backward& pass) {
  Tensors cotangents;
  for (int i = 0; i < output_count; ++i) {
    // Read-only, since other rules may hold the same gradient.
    const Tensor& g = pass.grad(i);
    cotangents.push_back(make_view(g, View(view_of(g)), false));
  }
  const Tensors gradients = rule(cotangents, saved_range(pass, input_count, output_count),
                                 saved_range(pass, 0, input_count));
  if (std::ssize(gradients) != input_count)
    fail("custom_vjp", "the rule gave ", gradients.size(), " gradients for ", input_count,
         " inputs");
  const bool has_higher_order = records(cotangents);
  for (int i = 0; i < input_count; ++i) {
    Tensor gradient = gradients[i];
    if (gradient.defined() && pass.needs(i)) {
      if (gradient.shape() != pass.shape(i)) {
        fail("custom_vjp", "the rule gave a gradient of shape ", gradient.shape(), " for input ", i,
             " of shape ", pass.shape(i));
      }
      // It was computed outside the graph, as by NumPy, so a further derivative would be a false 0.
      if (!gradient.requires_grad() && has_higher_order) {
        gradient = gradient.detach();
        record_no_derivative("the rule given to custom_vjp", cotangents, {gradient});
      }
    }
    pass.give(i, std::move(gradient));
  }
}

Tensors call_on_constants(const TensorFunction& function, const Tensors& inputs) {
  Tensors constants;
  for (const Tensor& x : inputs) constants.push_back(make_tensor(view_of(x), false));
  const std::uint64_t start = next_sequence();
  Tensors outputs = function(constants);
  if (is_grad_enabled() && !Region(edges_of(outputs), start).sources.empty()) {
    fail("custom_vjp",
         "the function closes over a tensor that requires a gradient, which its rule "
         "cannot give; pass that tensor as an argument");
  }
  for (Tensor& output : outputs) output = output.detach();
  return outputs;
}

}  // namespace

Tensors custom_vjp(const TensorFunction& function, const VjpRule& rule, const Tensors& inputs) {
  if (!records(inputs)) return call_on_constants(function, inputs);
  Tensors outputs;
  Closure closure =
      Closure::of(inputs, outputs, [&] { return call_on_constants(function, inputs); });
  Tensors saved = inputs;
  saved.insert(saved.end(), outputs.begin(), outputs.end());
  record("custom_vjp", inputs, outputs, saved,
         [rule, closure = std::move(closure), input_count = static_cast<int>(inputs.size()),
          output_count = static_cast<int>(outputs.size())](Backward& pass) {
           closure.require_unchanged("custom_vjp");
           apply_rule(rule, input_count, output_count, pass);
         });
  return outputs;
}

}  // namespace argand
