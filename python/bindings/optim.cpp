#include "argand/optim.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "arguments.hpp"
#include "core/function_ref.hpp"

// python/argand/optim keeps options in one dict for each group of parameters, and states in one
// dict for each parameter, as PyTorch does.

namespace argand::python {
namespace {

using OptionGroup = nb::typed<nb::dict, nb::str, nb::any>;

template <class T = double>
T option_in(nb::handle group, const char* name) {
  const nb::object given = group[name];
  T value{};
  if (!nb::try_cast(given, value))
    fail<TypeError>("optimizer", "the option ", name, " cannot be ", nb::repr(given).c_str());
  return value;
}

optim::SgdOptions sgd_options(nb::handle group) {
  return {option_in(group, "lr"),
          option_in(group, "momentum"),
          option_in(group, "dampening"),
          option_in(group, "weight_decay"),
          option_in<bool>(group, "nesterov"),
          option_in<bool>(group, "maximize")};
}

optim::AdamOptions adam_options(nb::handle group) {
  const nb::object betas = group["betas"];
  if (nb::len(betas) != 2) fail("Adam", "betas must be a pair, not ", nb::repr(betas).c_str());
  return {option_in(group, "lr"),
          static_cast<double>(nb::float_(nb::object(betas[0]))),
          static_cast<double>(nb::float_(nb::object(betas[1]))),
          option_in(group, "eps"),
          option_in(group, "weight_decay"),
          option_in<bool>(group, "decoupled_weight_decay"),
          option_in<bool>(group, "amsgrad"),
          option_in<bool>(group, "maximize")};
}

optim::LbfgsOptions lbfgs_options(nb::handle group) {
  return {option_in(group, "lr"),
          option_in<std::int64_t>(group, "max_iter"),
          option_in<std::int64_t>(group, "max_eval"),
          option_in(group, "tolerance_grad"),
          option_in(group, "tolerance_change"),
          option_in<std::int64_t>(group, "history_size"),
          !group["line_search_fn"].is_none()};
}

/// Lets `work` change the state that a dict holds.
void with_state(nb::handle entries, FunctionRef<void(optim::State&)> work) {
  auto state = nb::cast<optim::State>(entries);
  std::vector<Tensor> before;
  before.reserve(state.size());
  for (const auto& [name, tensor] : state) before.push_back(tensor);
  work(state);
  for (std::size_t i = 0; const auto& [name, tensor] : state) {
    if (state.size() != before.size() || before[i++].shared_impl() != tensor.shared_impl())
      entries[name.c_str()] = nb::cast(tensor, nb::rv_policy::copy);
  }
}

template <auto options_of>
void bind_separable(nb::module_& module, const std::string& name) {
  module.def(("check_" + name).c_str(), [](const OptionGroup& group) { check(options_of(group)); })
      .def((name + "_state").c_str(),
           [](const Tensor& parameter, const OptionGroup& group) {
             return initial_state(parameter, options_of(group));
           })
      .def((name + "_step").c_str(), [](const OptionGroup& group, nb::handle states) {
        const auto options = options_of(group);
        for (const nb::handle parameter : nb::object(group["params"])) {
          const auto tensor = nb::cast<Tensor>(parameter);
          with_state(nb::object(states[parameter]),
                     [&](optim::State& state) { step(tensor, state, options); });
        }
      });
}

Tensor lbfgs_step(const OptionGroup& group, nb::handle entries, const nb::callable& closure) {
  Tensor loss;
  with_state(entries, [&](optim::State& state) {
    loss = step(tensors_from(group["params"]), state, lbfgs_options(group),
                [&] { return as_tensor(closure()); });
  });
  return loss;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ native = submodule(module, "_optim");
  bind_separable<sgd_options>(native, "sgd");
  bind_separable<adam_options>(native, "adam");
  native.def("check_lbfgs", [](const OptionGroup& group) { check(lbfgs_options(group)); })
      .def("lbfgs_state",
           [](const Sequence& parameters, std::int64_t moves) {
             return optim::initial_state(tensors_from(parameters), moves);
           })
      .def("lbfgs_step", lbfgs_step)
      .def("clip_grad_norm",
           [](const Sequence& parameters, double max_norm, double norm_type, bool strict) {
             return optim::clip_grad_norm_(tensors_from(parameters), max_norm, norm_type, strict);
           })
      .def("clip_grad_value",
           [](const Sequence& parameters, double limit) {
             optim::clip_grad_value_(tensors_from(parameters), limit);
           })
      .def("step_schedule", optim::step_schedule)
      .def("cosine_schedule", optim::cosine_schedule);
}

}  // namespace argand::python
