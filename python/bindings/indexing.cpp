#include "argand/indexing.hpp"

#include <cstring>
#include <span>
#include <vector>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/grids.hpp"
#include "arguments.hpp"
#include "engine/access.hpp"
#include "ops/alias.hpp"
#include "ops/host_numbers.hpp"
#include "ops/view_picker.hpp"
#include "ops/write.hpp"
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

/// Gives `picker` a key of only integers, slices, None and one ellipsis, for a tensor with `ndim`
/// axes. Returns false, having given it nothing, for any other key, or one that needs an error.
bool pick_plainly(ViewPicker& picker, int ndim, PyObject* key) {
  const bool is_tuple = PyTuple_CheckExact(key);
  const std::span<PyObject*> items(is_tuple ? &PyTuple_GET_ITEM(key, 0) : &key,
                                   is_tuple ? PyTuple_GET_SIZE(key) : 1);
  int unnamed = ndim;
  bool has_ellipsis = false;
  for (PyObject* item : items) {
    if (PyLong_CheckExact(item) || PySlice_Check(item)) {
      --unnamed;
    } else if (item != Py_None && (item != Py_Ellipsis || std::exchange(has_ellipsis, true))) {
      return false;
    }
  }
  if (unnamed < 0 || ndim + items.size() > max_rank) return false;
  for (PyObject* item : items) {
    if (PyLong_CheckExact(item)) {
      picker.select(as_position(item));
    } else if (PySlice_Check(item)) {
      picker.slice(as_slice(item));
    } else {
      item == Py_None ? picker.add_axis() : picker.keep(unnamed);
    }
  }
  return true;
}

Tensor get_item(const Tensor& x, nb::handle key) {
  ViewPicker picker(view_of(x));
  if (x.impl().requires_grad() || !pick_plainly(picker, view_of(x).shape.size(), key.ptr()))
    return index_get(x, as_keys(key));
  return alias(x, picker.finish());
}

/// Writes one element of `x` with no kernel, if that needs no more than a store.
bool store_element(const Tensor& x, const View& element, const Operand& value) {
  if (!element.shape.empty() || element.device() != Device::cpu) return false;
  alignas(complex128) std::byte bytes[sizeof(complex128)];
  if (!value.is_tensor()) {
    require_fits("assign", value.scalar(), element.dtype);
    value.scalar().store(element.dtype, bytes);
  } else if (is_host_number(value) && value.tensor().dtype() == element.dtype) {
    std::memcpy(bytes, engine::read(value.tensor()).data(), itemsize(element.dtype));
  } else {
    return false;
  }
  engine::write("assign", x);
  std::memcpy(element.data(), bytes, itemsize(element.dtype));
  return true;
}

void set_item(const Tensor& x, nb::handle key, const Operand& value) {
  ViewPicker picker(view_of(x));
  const bool has_history =
      x.impl().requires_grad() || (value.is_tensor() && value.tensor().impl().requires_grad());
  if (has_history || !pick_plainly(picker, view_of(x).shape.size(), key.ptr()))
    return index_put(x, as_keys(key), value);
  View&& view = picker.finish();
  if (!store_element(x, view, value)) assign(alias(x, std::move(view)), value);
}

PyObject* get_item_slot(PyObject* self, PyObject* key) {
  return slot_result<PyObject*>(nullptr,
                                [&] { return new_reference(get_item(self_of(self), key)); });
}

int set_item_slot(PyObject* self, PyObject* key, PyObject* value) {
  return slot_result(-1, [&] {
    if (value == nullptr) fail<TypeError>("del", "a tensor's size is fixed; use argand.delete");
    if (const OperandArgument operand(value); operand) {
      set_item(self_of(self), key, *operand);
    } else {
      set_item(self_of(self), key, as_tensor(nb::handle(value)));
    }
    return 0;
  });
}

Tensor take_by_mode(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> axis,
                    std::optional<std::string_view> mode) {
  const auto outside =
      option_from<OutOfRange>("take", mode.value_or("raise"), {"raise", "wrap", "clip"});
  const std::int64_t length = outside == OutOfRange::raise ? 0 : (axis ? x.shape(*axis) : x.size());
  return take(x, length == 0 ? indices : ravel_multi_index({indices}, {length}, outside), axis);
}

}  // namespace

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
  if (!is_array_like(item)) {
    fail<IndexError>("index", "a ", nb::type_name(item.type()).c_str(),
                     " is not an integer, a slice, None, ... or an array of integers or bools");
  }
  return as_tensor(item);
}

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__getitem__", get_item, "key"_a.none());
  tensor.def(
      "__setitem__",
      [](const Tensor& x, nb::handle key, Operand value) { set_item(x, key, value); },
      "key"_a.none(), "value"_a);
  slots_of(tensor).tp_as_mapping->mp_subscript = get_item_slot;
  slots_of(tensor).tp_as_mapping->mp_ass_subscript = set_item_slot;
  def_both(module, tensor, "take", take_by_mode, "indices"_a, "axis"_a = nb::none(), nb::kw_only(),
           "mode"_a = nb::none(),
           "The slices at `indices`, whose axes replace `axis`. With no axis, x is flattened. "
           "`mode` may 'wrap' or 'clip' what is out of range.");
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
