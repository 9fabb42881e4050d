#include "argand/nn_state.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "argand/nn_init.hpp"
#include "argand/optim.hpp"
#include "autograd/graph.hpp"
#include "nn_arguments.hpp"

// What python/argand/nn's parameters and modules are made of.

namespace argand::python {
namespace {

/// Makes `parameter`, which may have been allocated and no more, a handle to other elements.
void hold(nb::handle_t<Tensor> parameter, const Tensor& values, bool requires_grad) {
  const Tensor leaf = values.detach();
  leaf.requires_grad_(requires_grad);
  auto* held = nb::inst_ptr<Tensor>(parameter);
  if (!nb::inst_ready(parameter)) {
    new (held) Tensor(leaf);
    return nb::inst_mark_ready(parameter);
  }
  // It stays the same leaf if it can, with its gradient and its place in graphs already recorded.
  if (requires_grad && autograd::is_parameter(*held) && held->shape() == leaf.shape() &&
      held->dtype() == leaf.dtype() && held->device() == leaf.device()) {
    autograd::attach(leaf, autograd::edge_of(*held));
  }
  *held = leaf;
}

void bind_initialisers(nb::module_ module) {
  namespace init = nn::init;
  using random::Generator;
  using Weight = const Tensor&;
  module.def("calculate_gain", init::calculate_gain)
      .def("constant", init::constant_)
      .def("uniform", init::uniform_)
      .def("normal", init::normal_)
      .def("eye", init::eye_)
      .def("xavier_uniform", init::xavier_uniform_)
      .def("xavier_normal", init::xavier_normal_)
      .def("orthogonal", init::orthogonal_)
      .def("kaiming",
           [](Weight weight, bool normal, double gain, std::string_view mode, Generator& source) {
             const auto fan = option_from<init::Fan>("kaiming", mode, {"fan_in", "fan_out"});
             (normal ? init::kaiming_normal_ : init::kaiming_uniform_)(weight, gain, fan, source);
           })
      .def(
          "default",
          [](Weight weight, Generator& source, const TensorOrNone& bias) {
            init::default_(weight, bias, source);
          },
          "weight"_a, "generator"_a, "bias"_a = nb::none());
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  bind_initialisers(submodule(module, "_init"));
  submodule(module, "nn");
  submodule(module, "_state")
      .def("hold", hold)
      .def("require_leaf", optim::require_leaf)
      .def("generator_state", nn::state_dict)
      .def("load_generator",
           nb::overload_cast<random::Generator&, const TensorMap&>(nn::load_state_dict))
      .def("with_precision", nn::with_precision)
      .def("load", [](const TensorMap& targets, const TensorMap& saved, bool strict) {
        nn::UnmatchedKeys keys = nn::load_state_dict(targets, saved, strict);
        return std::vector{std::move(keys.missing), std::move(keys.unexpected)};
      });
}

}  // namespace argand::python
