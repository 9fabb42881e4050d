#include "dtype.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <exception>
#include <vector>

#include "argand/type_info.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

/// The one object for each dtype. The module keeps them alive.
std::array<nb::handle, dtype_table.size()> dtype_objects;

nb::object numpy_dtype(nb::handle object) {
  return nb::module_::import_("numpy").attr("dtype")(object);
}

/// The dtype that `object` is, names or has.
DType dtype_in(nb::handle object) {
  const Tensor* tensor = tensor_in(object);
  if (tensor != nullptr) return tensor->dtype();
  const bool is_array = !PyType_Check(object.ptr()) && is_array_like(object);
  return is_array ? as_tensor(object).dtype() : dtype_argument(object);
}

bool has_kind(DType dtype, nb::handle kind) {
  if (nb::isinstance<nb::str>(kind)) return isdtype(dtype, nb::cast<std::string_view>(kind));
  if (!nb::isinstance<nb::tuple>(kind)) return dtype == dtype_argument(kind);
  bool found = false;
  for (const nb::handle each : nb::borrow<nb::tuple>(kind)) found |= has_kind(dtype, each);
  return found;
}

DType common_dtype(const nb::args& arguments) {
  std::vector<DType> dtypes;
  std::vector<Scalar> numbers;
  for (const nb::handle argument : arguments) {
    Scalar number;
    load(argument, false, number) ? numbers.push_back(number)
                                  : dtypes.push_back(dtype_in(argument));
  }
  return result_type(dtypes, numbers);
}

void bind_limits(nb::module_& module) {
  nb::class_<FloatInfo>(module, "finfo",
                        "The limits of a floating dtype, or of a complex one's parts.")
      .def(
          "__init__", [](FloatInfo* self, nb::handle type) { *self = finfo(dtype_in(type)); },
          "type"_a)
      .def_ro("dtype", &FloatInfo::dtype)
      .def_ro("bits", &FloatInfo::bits)
      .def_ro("eps", &FloatInfo::eps, "The gap between 1 and the next value.")
      .def_ro("max", &FloatInfo::max)
      .def_ro("min", &FloatInfo::min)
      .def_ro("smallest_normal", &FloatInfo::smallest_normal)
      .def_ro("tiny", &FloatInfo::smallest_normal, "The same as `smallest_normal`.")
      .def_ro("smallest_subnormal", &FloatInfo::smallest_subnormal)
      .def("__repr__", [](const FloatInfo& f) {
        return text_of("finfo(", f.dtype, ", eps=", f.eps, ", min=", f.min, ", max=", f.max, ")");
      });
  nb::class_<IntegerInfo>(module, "iinfo", "The limits of an integer dtype.")
      .def(
          "__init__", [](IntegerInfo* self, nb::handle type) { *self = iinfo(dtype_in(type)); },
          "type"_a)
      .def_ro("dtype", &IntegerInfo::dtype)
      .def_ro("bits", &IntegerInfo::bits)
      .def_ro("max", &IntegerInfo::max)
      .def_ro("min", &IntegerInfo::min)
      .def("__repr__", [](const IntegerInfo& i) {
        return text_of("iinfo(", i.dtype, ", min=", i.min, ", max=", i.max, ")");
      });
}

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
      const nb::object numpy_name = numpy_dtype(object).attr("name");
      named = dtype_from_name(nb::cast<std::string_view>(numpy_name));
    }
    if (named) dtype = *named;
    return named.has_value();
  } catch (const std::exception&) {
    return false;
  }
}

DType dtype_argument(nb::handle object) {
  DType dtype{};
  if (!load(object, true, dtype)) {
    fail<TypeError>("dtype", nb::repr(object).c_str(),
                    " is not one that a tensor can have; see argand.dtypes");
  }
  return dtype;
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
      .def_prop_ro(
          "kind",
          [](Row row) {
            return std::string_view("biufc").substr(static_cast<std::size_t>(row.kind), 1);
          },
          "NumPy's letter: b, i, u, f or c.")
      .def_prop_ro(
          "dtype", [](Row row) { return numpy_dtype(nb::cast(row.name)); },
          "NumPy's dtype of the same name, by which NumPy's functions take this one.")
      .def(
          "__eq__",
          [](Row row, nb::handle other) {
            DType dtype{};
            return load(other, true, dtype) && dtype == row.dtype;
          },
          "other"_a.none(), "NumPy's dtypes and scalar types, and names, compare equal too.")
      .def("__hash__", [](Row row) { return nb::hash(nb::cast(row.name)); })
      .def(
          "__call__", [](Row row, nb::handle value) { return as_tensor(value, row.dtype); },
          "value"_a, nb::sig("def __call__(self, value: object) -> Tensor"),
          "The same as `asarray(value, dtype)`.")
      .def("__str__", [](Row row) { return row.name; })
      .def("__repr__", [](Row row) { return text_of("argand.", row.name); })
      .def("__reduce__", [](Row row) { return row.name; });

  nb::list all;
  for (Row row : dtype_table) {
    const nb::object object = nb::cast(&row, nb::rv_policy::reference);
    dtype_objects[static_cast<std::size_t>(row.dtype)] = object;
    module.attr(std::string(row.name).c_str()) = object;
    all.append(object);
  }
  module.attr("dtypes") = nb::tuple(all);

  bind_limits(module);
  module
      .def(
          "can_cast", [](nb::handle from, DType to) { return can_cast(dtype_in(from), to); },
          "from_"_a, "to"_a, "Whether a dtype, or a tensor's, promotes to another.")
      .def(
          "isdtype", has_kind, "dtype"_a, "kind"_a,
          "Whether a dtype is another, is of a kind such as 'integral', or matches any of a tuple.")
      .def("result_type", common_dtype,
           "The dtype of an operation on tensors, dtypes and weak numbers.");
}

}  // namespace argand::python
