#include "argand/autograd.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "callable.hpp"

// The transforms take flat lists here. python/argand/autograd.py gives them nested ones.

namespace argand::python {
namespace {

Tensor tensor_or_undefined(nb::handle object) {
  return object.is_none() ? Tensor() : as_tensor(object);
}

Tensors tensors_in(nb::handle sequence) {
  Tensors tensors;
  for (const nb::handle item : sequence) tensors.push_back(tensor_or_undefined(item));
  return tensors;
}

TensorFunction as_function(const nb::callable& function) {
  return [call = Callable(function)](const Tensors& inputs) {
    return tensors_in(call(Tensors(inputs)));
  };
}

void bind_methods(TensorClass& tensor) {
  using Self = const Tensor&;
  const auto require = [](Self x, bool required) -> Self { return x.requires_grad_(required); };
  tensor
      .def_prop_rw(
          "requires_grad", &Tensor::requires_grad,
          [](Self x, bool required) { x.requires_grad_(required); },
          "Whether gradients flow to or through this tensor.")
      .def("requires_grad_", require, "requires_grad"_a = true, nb::rv_policy::none,
           "Asks `backward` to accumulate this tensor's gradient in `grad`. Returns the tensor.")
      .def_prop_rw(
          "grad",
          [](Self x) {
            const Tensor gradient = x.grad();
            return gradient.defined() ? std::optional(gradient) : std::nullopt;
          },
          [](Self x, nb::handle gradient) { x.set_grad(tensor_or_undefined(gradient)); },
          nb::for_setter(nb::arg("gradient").none()), nb::rv_policy::move,
          "dL/dx + i dL/dy, summed over calls of `backward`. Set it to None to start again.")
      .def(
          "backward",
          [](Self x, nb::handle cotangent, bool retain_graph) {
            x.backward(tensor_or_undefined(cotangent), retain_graph);
          },
          "cotangent"_a = nb::none(), nb::kw_only(), "retain_graph"_a = false,
          "Accumulates gradients in the tensors that this one came from. A real scalar needs no "
          "cotangent.")
      .def("detach", &Tensor::detach,
           "A view of the same elements through which no gradient flows.");
}

void bind_transforms(nb::module_ flat) {
  using Function = const nb::callable&;
  using List = const Tensors&;
  nb::class_<Pullback>(flat, "Pullback")
      .def("outputs", [](const Pullback& pullback) { return pullback.outputs(); })
      .def("__call__", [](const Pullback& pullback, nb::handle cotangents) {
        return pullback(tensors_in(cotangents));
      });
  flat.def("set_grad_enabled", set_grad_enabled)
      .def("vjp", [](Function f, List x) { return vjp(as_function(f), x); })
      .def("value_and_grad", [](Function f, List x) { return value_and_grad(as_function(f), x); })
      .def("jvp", [](Function f, List x, List v) { return jvp(as_function(f), x, v); })
      .def("hvp", [](Function f, List x, List v) { return hvp(as_function(f), x, v); })
      .def("jacobian", [](Function f, List x) { return jacobian(as_function(f), x); })
      .def("wirtinger", [](Function f, List x) { return wirtinger(as_function(f), x); })
      .def("checkpoint", [](Function f, List x) { return checkpoint(as_function(f), x); })
      .def("custom_vjp",
           [](Function f, Function rule, List x) {
             const auto call_rule = [call = Callable(rule)](Tensors g, Tensors outputs,
                                                            Tensors inputs) {
               return tensors_in(call(std::move(g), std::move(outputs), std::move(inputs)));
             };
             return custom_vjp(as_function(f), call_rule, x);
           })
      .def("gradcheck", [](Function f, List x, int order, double step, double rtol, double atol) {
        gradcheck(as_function(f), x, {order, step, rtol, atol});
      });
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  bind_methods(tensor);
  bind_transforms(submodule(module, "_autograd"));
  module.def("is_grad_enabled", is_grad_enabled,
             "Whether ops on this thread record what `backward` needs.");
}

}  // namespace argand::python
