#include <nanobind/stl/string_view.h>

#include <exception>
#include <string>
#include <variant>

#include "argand/autograd.hpp"
#include "arguments.hpp"

namespace argand::python {
namespace {

bool load_integer(PyObject* integer, Scalar& number) {
  int overflow = 0;
  number = static_cast<std::int64_t>(PyLong_AsLongLongAndOverflow(integer, &overflow));
  if (overflow == 0) return true;
  number = static_cast<std::uint64_t>(PyLong_AsUnsignedLongLong(integer));
  if (PyErr_Occurred() == nullptr) return true;
  PyErr_Clear();
  number = PyLong_AsDouble(integer);
  return PyErr_Occurred() == nullptr;
}

PyTypeObject* tensor_type() {
  static auto* const type = reinterpret_cast<PyTypeObject*>(nb::type<Tensor>().ptr());
  return type;
}

bool cleared_error() {
  PyErr_Clear();
  return false;
}

/// A number taken from it would cut its gradient off.
bool is_tracked(const Tensor& x) { return x.requires_grad() && is_grad_enabled(); }

}  // namespace

bool load(nb::handle object, bool convert, double& number) noexcept {
  if (!PyFloat_CheckExact(object.ptr())) {
    const Tensor* tensor = tensor_in(object);
    if (!convert || PyComplex_Check(object.ptr()) || (tensor != nullptr && is_tracked(*tensor)))
      return false;
  }
  number = PyFloat_AsDouble(object.ptr());
  return number != -1 || PyErr_Occurred() == nullptr || cleared_error();
}

nb::object to_python(double number) { return nb::steal(PyFloat_FromDouble(number)); }

bool load(nb::handle object, bool convert, Scalar& number) noexcept {
  PyObject* raw = object.ptr();
  if (PyFloat_CheckExact(raw)) {
    number = PyFloat_AS_DOUBLE(raw);
  } else if (PyBool_Check(raw)) {
    number = raw == Py_True;
  } else if (PyLong_Check(raw)) {
    return load_integer(raw, number) || cleared_error();
  } else if (PyComplex_CheckExact(raw)) {
    number = complex128(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  } else {
    if (!convert || !is_array_like(object)) return false;
    try {
      const Tensor tensor = as_tensor(object);
      if (tensor.ndim() != 0 || is_tracked(tensor)) return false;
      number = tensor.item();
    } catch (const std::exception&) {
      return false;
    }
  }
  return true;
}

nb::object to_python(const Scalar& number) {
  return std::visit(
      []<class T>(T value) {
        if constexpr (std::is_same_v<T, complex128>) {
          return nb::steal(PyComplex_FromDoubles(value.real(), value.imag()));
        } else {
          return nb::cast(value);
        }
      },
      number.value());
}

bool load(nb::handle object, bool /*convert*/, Device& device) noexcept {
  if (!PyUnicode_Check(object.ptr())) return false;
  try {
    device = device_argument(object);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

Device device_argument(nb::handle object) {
  return device_from_name(nb::cast<std::string_view>(nb::str(object)));
}

nb::object to_python(Device device) { return nb::str(name(device).data(), name(device).size()); }

bool load(nb::handle object, bool /*convert*/, Dims& dims) noexcept {
  const auto append = [&](PyObject* item) {
    int overflow = 1;
    std::int64_t value =
        PyLong_CheckExact(item) ? PyLong_AsLongLongAndOverflow(item, &overflow) : 0;
    if (overflow != 0) value = PyNumber_AsSsize_t(item, nullptr);
    if (value == -1 && PyErr_Occurred() != nullptr) return false;
    dims.push_back(value);
    return true;
  };
  while (!dims.empty()) dims.pop_back();
  if (!PyTuple_Check(object.ptr()) && !PyList_Check(object.ptr())) {
    if (append(object.ptr())) return true;
    PyErr_Clear();
    if (PySequence_Check(object.ptr()) == 0) return false;
  }
  const nb::object items = nb::steal(PySequence_Tuple(object.ptr()));
  if (!items) return cleared_error();
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items.ptr()); ++i) {
    if (!append(PyTuple_GET_ITEM(items.ptr(), i))) return cleared_error();
  }
  return true;
}

nb::object to_python(const Dims& dims) {
  nb::object tuple = nb::steal(PyTuple_New(dims.size()));
  for (int i = 0; tuple && i < dims.size(); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, PyLong_FromLongLong(dims[i]));
  return tuple;
}

const Tensor* tensor_in(nb::handle object) noexcept {
  const bool is_tensor = PyObject_TypeCheck(object.ptr(), tensor_type()) != 0;
  return is_tensor && nb::inst_ready(object) ? nb::inst_ptr<Tensor>(object) : nullptr;
}

PyObject* new_reference(Tensor&& tensor) noexcept {
  try {
    nb::object object = nb::inst_alloc(reinterpret_cast<PyObject*>(tensor_type()));
    new (nb::inst_ptr<Tensor>(object)) Tensor(std::move(tensor));
    nb::inst_mark_ready(object);
    return object.release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  }
}

TensorObject same_or_new(nb::handle given, Tensor result) {
  const Tensor* tensor = Py_IS_TYPE(given.ptr(), tensor_type()) ? tensor_in(given) : nullptr;
  const bool is_same = tensor != nullptr && tensor->shared_impl() == result.shared_impl();
  return is_same ? nb::borrow(given) : nb::cast(std::move(result));
}

std::vector<Tensor> tensors_from(nb::handle items, std::optional<DType> dtype) {
  std::vector<Tensor> tensors;
  tensors.reserve(nb::len_hint(items));
  for (const nb::handle item : items) tensors.push_back(as_tensor(item, dtype));
  return tensors;
}

TensorTuple tuple_of(std::vector<Tensor> tensors) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(std::ssize(tensors)));
  if (!tuple.is_valid()) nb::raise_python_error();
  for (Py_ssize_t i = 0; i < std::ssize(tensors); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::cast(std::move(tensors[i])).release().ptr());
  return TensorTuple(std::move(tuple));
}

}  // namespace argand::python

bool nanobind::detail::type_caster<argand::Operand>::from_python(
    handle object, uint32_t flags, cleanup_list* /*cleanup*/) noexcept {
  using namespace argand::python;
  tensor = tensor_in(object);
  if (tensor != nullptr || argand::python::load(object, false, number)) return true;
  if ((flags & cast_flags::convert) == 0 || !is_array_like(object)) return false;
  try {
    converted = as_tensor(object);
  } catch (const std::exception&) {
    return false;
  }
  tensor = &converted;
  return true;
}
