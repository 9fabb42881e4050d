#include <nanobind/stl/string.h>

#include "argand/views.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

nb::object to_list(const Tensor& x) {
  if (x.ndim() == 0) return to_python(x.item());
  nb::list items;
  for (std::int64_t i = 0; i < x.shape(0); ++i) items.append(to_list(select(x, 0, i)));
  return items;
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
  return x.item() != 0;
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
  return x.shape(0);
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
      .def("is_complex", &Tensor::is_complex)
      .def("is_contiguous", &Tensor::is_contiguous,
           "Whether the elements lie in row-major order with no gaps.")
      .def("is_writable", &Tensor::is_writable, "False for broadcast views and read-only memory.")
      .def(
          "item", [](Self x) { return x.item(); }, nb::sig("def item(self) -> typing.Any"),
          "The one element, as a Python number.")
      .def("tolist", to_list, nb::sig("def tolist(self) -> typing.Any"),
           "The elements, as nested lists of Python numbers.")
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
      .def("__len__", length)
      .def(
          "__iter__",
          [](nb::pointer_and_handle<Tensor> x) {
            length(*x.p);
            return nb::steal(PySeqIter_New(x.h.ptr()));
          },
          nb::sig("def __iter__(self) -> collections.abc.Iterator[Tensor]"))
      .def("__repr__", [](Self x) { return to_string(x); })
      .def("__format__", format, nb::sig("def __format__(self, spec: str, /) -> str"));
  module.def("is_complex", &Tensor::is_complex, "x"_a, "Whether the dtype of x is complex.");
}

}  // namespace argand::python
