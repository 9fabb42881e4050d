#include <vector>

#include "argand/cast.hpp"
#include "argand/views.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

/// Integers past 64 bits clamp, as they do in Python's own slices.
std::int64_t as_position(nb::handle object) {
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return value;
}

Index as_index(nb::handle item) {
  if (item.is_none()) return NewAxis{};
  if (item.is(Py_Ellipsis)) return Ellipsis{};
  if (PySlice_Check(item.ptr())) {
    const auto* slice = reinterpret_cast<PySliceObject*>(item.ptr());
    const auto bound = [](nb::handle given) {
      return given.is_none() ? std::nullopt : std::optional(as_position(given));
    };
    return Slice{bound(slice->start), bound(slice->stop), bound(slice->step).value_or(1)};
  }
  if (PyBool_Check(item.ptr()) || PyIndex_Check(item.ptr()) == 0) {
    fail<IndexError>("index", "a ", nb::type_name(item.type()).c_str(),
                     " is not an integer, a slice, None or ...");
  }
  return as_position(item);
}

Tensor get_item(const Tensor& x, nb::handle key) {
  std::vector<Index> indices;
  if (PyTuple_Check(key.ptr())) {
    for (const nb::handle item : nb::borrow<nb::tuple>(key)) indices.push_back(as_index(item));
  } else {
    indices.push_back(as_index(key));
  }
  return index(x, indices);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__getitem__", get_item, "key"_a.none());
  tensor.def(
      "__setitem__",
      [](const Tensor& x, nb::handle key, Operand value) { assign(get_item(x, key), value); },
      "key"_a.none(), "value"_a);
}

}  // namespace argand::python
