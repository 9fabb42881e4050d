#include <nanobind/stl/string_view.h>

#include "argand/cast.hpp"
#include "argand/views.hpp"
#include "autograd/graph.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "exchange.hpp"

// A pickled tensor is its dtype's name, its shape, its row-major bytes, whether it requires a
// gradient, a subclass's attributes, and its device unless that is the CPU.

namespace argand::python {
namespace {

nb::object attributes_of(nb::handle self) { return nb::getattr(self, "__dict__", nb::none()); }

nb::tuple reduce(nb::pointer_and_handle<Tensor> self, int protocol) {
  const Tensor& x = *self.p;
  const Tensor values = to_device(x.detach(), Device::cpu);
  const Tensor bytes = view(reshape(ascontiguousarray(values), {x.size()}), DType::uint8);
  const nb::object data = protocol >= 5 ? nb::module_::import_("pickle").attr("PickleBuffer")(bytes)
                                        : nb::bytes(engine::read(bytes).data(), bytes.size());
  nb::object state =
      nb::make_tuple(name(x.dtype()), x.shape(), data, x.requires_grad(), attributes_of(self.h));
  if (x.device() != Device::cpu) state = state + nb::make_tuple(name(x.device()));
  return nb::make_tuple(nb::module_::import_("copyreg").attr("__newobj__"),
                        nb::make_tuple(self.h.type()), state);
}

/// Fills in `self`, which has been allocated and no more.
void initialise(nb::handle self, const Tensor& values, bool requires_grad, nb::handle attributes) {
  if (requires_grad) values.requires_grad_();
  new (nb::inst_ptr<Tensor>(self)) Tensor(values);
  nb::inst_mark_ready(self);
  if (!attributes.is_none()) self.attr("__dict__").attr("update")(attributes);
}

void restore(nb::pointer_and_handle<Tensor> self, const nb::tuple& state) {
  DType dtype{};
  Shape shape;
  if (state.size() < 5 || state.size() > 6 || !load(state[0], true, dtype) ||
      !load(state[1], true, shape)) {
    fail("unpickle", "this is not the state of a tensor");
  }
  const nb::object data = state[2];
  Tensor bytes = view_bytes(data);
  if (bytes.size() != checked_nbytes("unpickle", shape, dtype)) {
    fail("unpickle", bytes.size(), " bytes are not a ", dtype, " tensor of shape ", shape);
  }
  const bool is_aligned =
      reinterpret_cast<std::intptr_t>(engine::read(bytes).data()) % itemsize(real_type(dtype)) == 0;
  if (!is_aligned || nb::isinstance<nb::bytes>(data)) bytes = copy(bytes);
  if (state.size() == 6) bytes = to_device(bytes, device_argument(state[5]));
  initialise(self.h, reshape(view(bytes, dtype), shape).detach(), nb::bool_(state[3]).is(Py_True),
             state[4]);
}

/// With a memo it is a deep copy: a subclass's attributes are copied too, and a parameter gives a
/// new parameter. Any other copy passes its gradient back to the original.
nb::object duplicate(nb::pointer_and_handle<Tensor> self, nb::handle memo) {
  nb::object result = nb::inst_alloc(self.h.type());
  nb::object attributes = attributes_of(self.h);
  if (!memo.is_none() && !attributes.is_none()) {
    memo[nb::steal(PyLong_FromVoidPtr(self.h.ptr()))] = result;
    attributes = nb::module_::import_("copy").attr("deepcopy")(attributes, memo);
  }
  const bool is_new_parameter = !memo.is_none() && autograd::is_parameter(*self.p);
  const Tensor values = copy(is_new_parameter ? self.p->detach() : *self.p);
  initialise(result, values, is_new_parameter, attributes);
  return result;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__reduce_ex__", reduce)
      .def("__setstate__", restore)
      .def("__copy__",
           [](nb::pointer_and_handle<Tensor> self) { return duplicate(self, nb::none()); })
      .def("__deepcopy__", duplicate, "memo"_a.none());
}

}  // namespace argand::python
