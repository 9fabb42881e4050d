#include <array>
#include <span>
#include <vector>

#include "argand/cast.hpp"
#include "argand/manipulation.hpp"
#include "argand/type_info.hpp"
#include "bindings.hpp"
#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/function_ref.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "exchange.hpp"

// Lists of numbers are read here for speed. Those that hold tensors are stacked here, since NumPy
// would drop their gradients.

namespace argand::python {
namespace {

bool is_list_or_tuple(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

void visit_leaves(nb::handle object, FunctionRef<void(nb::handle)> visit, int depth = 0) {
  if (!is_list_or_tuple(object)) return visit(object);
  if (depth == max_rank) fail("asarray", "its lists nest deeper than the limit of ", max_rank);
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object.ptr()); ++i) {
    visit_leaves(nb::borrow(PySequence_Fast_GET_ITEM(object.ptr(), i)), visit, depth + 1);
  }
}

DType dtype_of_leaves(nb::handle items) {
  std::vector<DType> dtypes;
  std::vector<Scalar> numbers;
  visit_leaves(items, [&](nb::handle leaf) {
    if (Scalar number; load(leaf, false, number)) {
      numbers.push_back(number);
    } else {
      dtypes.push_back(as_tensor(leaf).dtype());
    }
  });
  return result_type(dtypes, numbers);
}

/// Calls `visit` on each leaf. False if the lists do not have `shape`, or if `visit` refuses one.
template <class Visit>
bool visit_regular(PyObject* items, const Shape& shape, int axis, Visit& visit) {
  if (!PyList_CheckExact(items) && !PyTuple_CheckExact(items)) return false;
  if (PySequence_Fast_GET_SIZE(items) != shape[axis]) return false;
  const bool holds_leaves = axis + 1 == shape.size();
  for (PyObject* item : std::span(PySequence_Fast_ITEMS(items), shape[axis])) {
    if (!(holds_leaves ? visit(item) : visit_regular(item, shape, axis + 1, visit))) return false;
  }
  return true;
}

/// The shape that the first item at each depth suggests.
Shape first_lengths(PyObject* items) {
  Shape shape;
  for (; is_list_or_tuple(items) && shape.size() < max_rank;
       items = PySequence_Fast_GET_ITEM(items, 0)) {
    shape.push_back(PySequence_Fast_GET_SIZE(items));
    if (shape.back() == 0) break;
  }
  return shape;
}

/// Each holds those before it.
constexpr std::array number_dtypes{DType::bool_, DType::int64, DType::float64, DType::complex128};

/// A number's place in `number_dtypes`, or -1.
int number_rank(PyObject* item) {
  if (PyFloat_CheckExact(item)) return 2;
  if (PyLong_CheckExact(item)) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(item, &overflow);
    return overflow == 0 ? 1 : -1;
  }
  if (PyComplex_CheckExact(item)) return 3;
  return PyBool_Check(item) ? 0 : -1;
}

template <class T>
void write_numbers(PyObject* items, const Tensor& result) {
  auto write = [to = view_of(result).as<T>()](PyObject* item) mutable {
    if constexpr (std::is_integral_v<T>) {
      *to++ = static_cast<T>(PyLong_AsLongLong(item));
    } else if (PyFloat_CheckExact(item)) {
      *to++ = PyFloat_AS_DOUBLE(item);
    } else if (PyLong_Check(item)) {
      *to++ = static_cast<double>(PyLong_AsLongLong(item));
    } else if constexpr (std::is_same_v<T, complex128>) {
      *to++ = {PyComplex_RealAsDouble(item), PyComplex_ImagAsDouble(item)};
    }
    return true;
  };
  visit_regular(items, result.shape(), 0, write);
}

}  // namespace

std::optional<Tensor> read_numbers(nb::handle items, std::optional<DType> wanted) {
  const Shape shape = first_lengths(items.ptr());
  if (shape.empty() || checked_nbytes("asarray", shape, DType::bool_) == 0) return std::nullopt;
  int rank = 0;
  auto widen = [&](PyObject* item) {
    const int own = number_rank(item);
    rank = std::max(rank, own);
    return own >= 0;
  };
  if (!visit_regular(items.ptr(), shape, 0, widen)) return std::nullopt;
  if (wanted && is_integer(*wanted) && wanted != number_dtypes[rank]) return std::nullopt;
  constexpr std::array writers{write_numbers<bool>, write_numbers<std::int64_t>,
                               write_numbers<double>, write_numbers<complex128>};
  Tensor result = allocate_tensor("asarray", shape, number_dtypes[rank]);
  writers[rank](items.ptr(), result);
  return result;
}

std::optional<Tensor> stack_nested(nb::handle items, std::optional<DType> dtype) {
  if (!is_list_or_tuple(items)) return std::nullopt;
  std::optional<Device> device;
  visit_leaves(items, [&](nb::handle leaf) {
    const Tensor* tensor = tensor_in(leaf);
    if (tensor == nullptr) return;
    require_same_device("asarray", device.value_or(tensor->device()), tensor->device());
    device = tensor->device();
  });
  if (!device) return std::nullopt;
  if (!dtype) dtype = dtype_of_leaves(items);
  std::vector<Tensor> rows;
  for (const nb::handle item : items) rows.push_back(to_device(as_tensor(item, dtype), *device));
  return stack(rows);
}

}  // namespace argand::python
