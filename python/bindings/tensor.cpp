#include <nanobind/stl/string.h>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/manipulation.hpp"
#include "argand/numeric.hpp"
#include "argand/reduce.hpp"
#include "arguments.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "order.hpp"
#include "slots.hpp"

namespace argand::python {
namespace {

/// The elements from `first` on, along `axis` and those after it.
nb::object nested_lists(const View& view, const std::byte* first, int axis) {
  if (axis == view.shape.size()) return to_python(Scalar::load(view.dtype, first));
  nb::object items = nb::steal(PyList_New(view.shape[axis]));
  if (!items.is_valid()) nb::raise_python_error();
  const std::int64_t step = view.strides[axis] * itemsize(view.dtype);
  for (std::int64_t i = 0; i < view.shape[axis]; ++i) {
    nb::object item = nested_lists(view, first + i * step, axis + 1);
    if (!item.is_valid()) nb::raise_python_error();
    PyList_SET_ITEM(items.ptr(), i, item.release().ptr());
  }
  return items;
}

nb::object to_list(const Tensor& x) {
  const Tensor on_host = to_device(x.detach(), Device::cpu);
  const View& view = engine::read(on_host);
  return nested_lists(view, view.data(), 0);
}

nb::module_ array_namespace(const Tensor& /*x*/, const std::optional<std::string>& version) {
  // Each revision of the standard has kept what the earlier ones promised.
  for (const char* known : {"2021.12", "2022.12", "2023.12", "2024.12", "2025.12"}) {
    if (version.value_or(known) == known) return nb::module_::import_("argand");
  }
  fail("__array_namespace__", "'", *version, "' is not a revision from 2021.12 to 2025.12");
}

nb::typed<nb::object, Tensor> moved_to(nb::pointer_and_handle<Tensor> x, Device device,
                                       nb::handle stream) {
  if (!stream.is_none()) fail("to_device", "it takes no streams: each device has one of its own");
  return x.p->device() == device ? nb::borrow(x.h) : nb::cast(to_device(*x.p, device));
}

nb::object item_for(std::string_view op, const Tensor& x) {
  if (x.size() != 1)
    fail<TypeError>(op, "the tensor must have one element, but its shape is ", x.shape());
  return to_python(x.item());
}

nb::object real_item_for(std::string_view op, const Tensor& x) {
  if (x.is_complex()) {
    fail<TypeError>(op, "it would lose the imaginary part of a ", x.dtype(),
                    " value; take real(z) or abs(z) first");
  }
  return item_for(op, x);
}

bool truth(const Tensor& x) {
  if (x.size() != 1)
    fail("bool", "the truth of a tensor of shape ", x.shape(), " is ambiguous; use any or all");
  return std::visit([]<class T>(T value) { return value != T{}; }, x.item().value());
}

nb::int_ as_index(const Tensor& x) {
  if (!is_integer(x.dtype()) || x.ndim() != 0) {
    fail<TypeError>("index", "a ", x.dtype(), " tensor of shape ", x.shape(),
                    " is not one integer");
  }
  return nb::int_(to_python(x.item()));
}

std::int64_t length(const Tensor& x) {
  if (x.ndim() == 0) fail<TypeError>("len", "a tensor with no axes has no length");
  return x.shape()[0];
}

/// Unlike Python's own iterator over a sequence, it does not end by an exception from C++.
nb::object iterate(nb::pointer_and_handle<Tensor> x) {
  const nb::handle map(reinterpret_cast<PyObject*>(&PyMap_Type));
  const nb::handle range(reinterpret_cast<PyObject*>(&PyRange_Type));
  return map(x.h.attr("__getitem__"), range(length(*x.p)));
}

/// One position counts in row-major order.
Scalar item_at(const Tensor& x, const nb::args& given) {
  Dims position;
  if (!load(given.size() == 1 ? nb::handle(given[0]) : nb::handle(given), true, position))
    fail<TypeError>("item", "it takes integers");
  return index(position.size() == 1 ? ravel(x) : x, {position.begin(), position.end()}).item();
}

nb::bytes to_bytes(const Tensor& x, std::string_view order) {
  const Tensor lined_up = permute_dims(x.detach(), axes_in_order("tobytes", x, order));
  const Tensor on_host = ascontiguousarray(to_device(lined_up, Device::cpu));
  return nb::bytes(engine::read(on_host).data(), on_host.nbytes());
}

Py_ssize_t length_slot(PyObject* self) {
  return slot_result<Py_ssize_t>(-1, [&] { return length(self_of(self)); });
}

int truth_slot(PyObject* self) {
  return slot_result(-1, [&] { return truth(self_of(self)) ? 1 : 0; });
}

nb::object format(const Tensor& x, const nb::str& spec) {
  const nb::object shown = x.ndim() == 0 ? to_python(x.item()) : nb::cast(to_string(x));
  return shown.attr("__format__")(spec);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  using Self = const Tensor&;
  tensor.def_prop_ro("dtype", &Tensor::dtype)
      .def_prop_ro("device", &Tensor::device)
      .def_prop_ro("shape", [](Self x) { return x.shape(); })
      .def_prop_ro("strides", &Tensor::strides,
                   "Steps between neighbours on each axis, in elements.")
      .def_prop_ro("ndim", &Tensor::ndim)
      .def_prop_ro("size", &Tensor::size)
      .def_prop_ro("nbytes", &Tensor::nbytes)
      .def_prop_ro("itemsize", [](Self x) { return itemsize(x.dtype()); })
      .def("is_complex", &Tensor::is_complex)
      .def("is_contiguous", &Tensor::is_contiguous,
           "Whether the elements lie in row-major order with no gaps.")
      .def("is_writable", &Tensor::is_writable, "False for broadcast views and read-only memory.")
      .def(
          "item", [](Self x) { return x.item(); }, nb::sig("def item(self) -> typing.Any"),
          "The one element, as a Python number.")
      .def("item", item_at, nb::sig("def item(self, *position: int) -> typing.Any"),
           "The element at a row-major position, or at one for each axis.")
      .def("tobytes", to_bytes, "order"_a = "C", "A copy of the elements' bytes.")
      .def("tolist", to_list, nb::sig("def tolist(self) -> typing.Any"),
           "The elements, as nested lists of Python numbers.")
      .def("fill", &assign, "value"_a, "Sets every element.")
      .def("to_device", moved_to, "device"_a, nb::kw_only(), "stream"_a = nb::none(),
           "The tensor on a device: itself if it is there.")
      .def("__array_namespace__", array_namespace, nb::kw_only(), "api_version"_a = nb::none())
      .def("__contains__", [](Self x, Operand value) { return truth(any(equal(x, value))); })
      .def("__bool__", truth)
      .def("__index__", as_index)
      .def("__int__", [](Self x) { return nb::int_(real_item_for("int", x)); })
      .def("__float__", [](Self x) { return nb::float_(real_item_for("float", x)); })
      .def(
          "__complex__",
          [](Self x) {
            return nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(item_for("complex", x));
          },
          nb::sig("def __complex__(self) -> complex"))
      .def(
          "__round__",
          [](Self x, std::optional<int> digits) {
            return digits ? nb::cast(round(x, *digits))
                          : real_item_for("round", x).attr("__round__")();
          },
          "ndigits"_a = nb::none(),
          nb::sig("def __round__(self, ndigits: int | None = None) -> typing.Any"))
      .def("__len__", length)
      .def("__iter__", iterate, nb::sig("def __iter__(self) -> collections.abc.Iterator[Tensor]"))
      .def("__repr__", [](Self x) { return to_string(x); })
      .def("__format__", format, nb::sig("def __format__(self, spec: str, /) -> str"));
  slots_of(tensor).tp_as_sequence->sq_length = length_slot;
  slots_of(tensor).tp_as_number->nb_bool = truth_slot;
  module.def("is_complex", &Tensor::is_complex, "x"_a, "Whether the dtype of x is complex.");
}

}  // namespace argand::python
