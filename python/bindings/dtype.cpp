#include "dtype.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <exception>

#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

/// The one object for each dtype. The module keeps them alive.
std::array<nb::handle, dtype_table.size()> dtype_objects;

}  // namespace

bool load(nb::handle object, bool convert, DType& dtype) noexcept {
  for (std::size_t i = 0; i < dtype_objects.size(); ++i) {
    dtype = static_cast<DType>(i);
    if (object.is(dtype_objects[i])) return true;
  }
  if (!convert || object.is_none() || tensor_in(object) != nullptr) return false;
  try {
    std::optional<DType> named;
    if (nb::isinstance<nb::str>(object))
      named = dtype_from_name(nb::cast<std::string_view>(object));
    if (!named) {
      const nb::object numpy_name =
          nb::module_::import_("numpy").attr("dtype")(object).attr("name");
      named = dtype_from_name(nb::cast<std::string_view>(numpy_name));
    }
    if (named) dtype = *named;
    return named.has_value();
  } catch (const std::exception&) {
    return false;
  }
}

nb::object to_python(DType dtype) {
  return nb::borrow(dtype_objects[static_cast<std::size_t>(dtype)]);
}

void bind_dtypes(nb::module_& module) {
  using Row = const DTypeInfo&;
  nb::class_<DTypeInfo>(module, "DType", "The type of a tensor's elements.")
      .def_ro("name", &DTypeInfo::name)
      .def_ro("bits", &DTypeInfo::bits, "Bits per element in a file.")
      .def_prop_ro(
          "itemsize", [](Row row) { return itemsize(row.dtype); }, "Bytes per element in a tensor.")
      .def_prop_ro("is_complex", [](Row row) { return is_complex(row.dtype); })
      .def("__str__", [](Row row) { return row.name; })
      .def("__repr__", [](Row row) { return concat("argand.", row.name); })
      .def("__reduce__", [](Row row) { return row.name; });

  nb::list all;
  for (Row row : dtype_table) {
    const nb::object object = nb::cast(&row, nb::rv_policy::reference);
    dtype_objects[static_cast<std::size_t>(row.dtype)] = object;
    module.attr(std::string(row.name).c_str()) = object;
    all.append(object);
  }
  module.attr("dtypes") = nb::tuple(all);
}

}  // namespace argand::python
