#include "autograd/closure.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"

// What python/argand/_watch.py cannot see for itself.

namespace argand::python {

ARGAND_BINDINGS(module, tensor) {
  submodule(module, "_autograd")
      .def("call_watching", [](const nb::callable& function, const Tensors& tensors) {
        nb::object result;
        const auto used = autograd::find_used(tensors, [&] { result = function(); });
        return std::pair(result, used);
      });
}

}  // namespace argand::python
