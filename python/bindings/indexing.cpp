#include "argand/indexing.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/views.hpp"
#include "arguments.hpp"
#include "slots.hpp"

namespace argand::python {
namespace {

Slice as_slice(nb::handle item) {
  const auto* slice = reinterpret_cast<PySliceObject*>(item.ptr());
  const auto bound = [](nb::handle given) {
    return given.is_none() ? std::nullopt : std::optional(as_position(given));
  };
  return {bound(slice->start), bound(slice->stop), bound(slice->step).value_or(1)};
}

/// A list of plain integers, without the way through NumPy.
std::optional<Tensor> listed_positions(nb::handle item) {
  if (!PyList_CheckExact(item.ptr())) return std::nullopt;
  std::vector<std::int64_t> positions;
  positions.reserve(nb::len(item));
  for (const nb::handle each : nb::borrow<nb::list>(item)) {
    if (!PyLong_CheckExact(each.ptr())) return std::nullopt;
    positions.push_back(as_position(each));
  }
  return asarray(positions);
}

Key as_key(nb::handle item) {
  PyObject* raw = item.ptr();
  if (PyLong_CheckExact(raw)) return as_position(item);
  if (PySlice_Check(raw)) return as_slice(item);
  if (item.is_none()) return NewAxis{};
  if (item.is(Py_Ellipsis)) return Ellipsis{};
  if (const Tensor* tensor = tensor_in(item)) return *tensor;
  if (std::optional<Tensor> positions = listed_positions(item)) return std::move(*positions);
  const bool is_integer =
      PyIndex_Check(raw) != 0 && PySequence_Check(raw) == 0 && !PyBool_Check(raw);
  if (is_integer) return as_position(item);
  if (!is_array_like(item) && !PyRange_Check(raw)) {
    fail<IndexError>("index", "a ", nb::type_name(item.type()).c_str(),
                     " is not an integer, a slice, None, ... or an array of integers or bools");
  }
  return as_tensor(item);
}

std::vector<Key> as_keys(nb::handle key) {
  std::vector<Key> keys;
  if (PyTuple_Check(key.ptr())) {
    keys.reserve(PyTuple_GET_SIZE(key.ptr()));
    for (const nb::handle item : nb::borrow<nb::tuple>(key)) keys.push_back(as_key(item));
  } else {
    keys.push_back(as_key(key));
  }
  return keys;
}

/// The view that a key of only integers and slices names.
std::optional<Tensor> plain_view(const Tensor& x, nb::handle key) {
  PyObject* lone = key.ptr();
  const bool is_tuple = PyTuple_CheckExact(lone);
  const std::span<PyObject*> items(is_tuple ? &PyTuple_GET_ITEM(lone, 0) : &lone,
                                   is_tuple ? PyTuple_GET_SIZE(lone) : 1);
  const auto is_plain = [](PyObject* item) {
    return PyLong_CheckExact(item) || PySlice_Check(item);
  };
  if (!std::ranges::all_of(items, is_plain)) return std::nullopt;
  if (items.size() == 1 && x.ndim() > 0) {
    return PySlice_Check(items[0]) ? slice(x, 0, as_slice(items[0]))
                                   : select(x, 0, as_position(items[0]));
  }
  std::vector<Index> indices;
  indices.reserve(items.size());
  for (PyObject* item : items) {
    indices.push_back(PySlice_Check(item) ? Index(as_slice(item)) : Index(as_position(item)));
  }
  return index(x, indices);
}

Tensor get_item(const Tensor& x, nb::handle key) {
  std::optional<Tensor> view = plain_view(x, key);
  return view ? std::move(*view) : index_get(x, as_keys(key));
}

void set_item(const Tensor& x, nb::handle key, Operand value) {
  const std::optional<Tensor> view = plain_view(x, key);
  view ? assign(*view, value) : index_put(x, as_keys(key), value);
}

PyObject* get_item_slot(PyObject* self, PyObject* key) {
  return slot_result<PyObject*>(nullptr, [&] {
    return new_reference(get_item(nb::cast<const Tensor&>(nb::handle(self), false), key));
  });
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__getitem__", get_item, "key"_a.none());
  tensor.def("__setitem__", set_item, "key"_a.none(), "value"_a);
  slots_of(tensor).tp_as_mapping->mp_subscript = get_item_slot;
  def_both(module, tensor, "take", &take, "indices"_a, "axis"_a = nb::none(),
           "The slices at `indices`, whose axes replace `axis`. With no axis, x is flattened.");
  module
      .def(
          "index_add",
          [](const Tensor& x, nb::handle key, Operand values) {
            index_add(x, as_keys(key), values);
          },
          "x"_a.noconvert(), "key"_a.none(), "values"_a,
          "Adds to x[key] in place, once for each time an element is named: NumPy's `add.at`.")
      .def("take_along_axis", &take_along_axis, "x"_a, "indices"_a, "axis"_a = -1,
           "Looks up each line of `indices` in the same line of x. The other axes broadcast.")
      .def("put_along_axis", &put_along_axis, "x"_a.noconvert(), "indices"_a, "values"_a,
           "axis"_a = -1, "Writes to the elements that `take_along_axis` reads.")
      .def("gather", &gather, "x"_a, "axis"_a, "indices"_a,
           "As `take_along_axis`, but the other axes of `indices` may be shorter than those of x.")
      .def("scatter_add", &scatter_add, "x"_a, "axis"_a, "indices"_a, "values"_a,
           "A copy of x with `values` added to the elements that `gather` reads.");
}

}  // namespace argand::python
