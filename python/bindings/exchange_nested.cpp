#include <vector>

#include "argand/cast.hpp"
#include "argand/manipulation.hpp"
#include "argand/type_info.hpp"
#include "bindings.hpp"
#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/function_ref.hpp"
#include "exchange.hpp"

// Lists that hold tensors are stacked here, since NumPy would drop their gradients.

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

}  // namespace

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
