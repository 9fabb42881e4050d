#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "argand/assembly.hpp"
#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "arguments.hpp"
#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
#include "exchange.hpp"
#include "order.hpp"

namespace argand::python {
namespace {

nb::handle numpy() {
  static const nb::handle module = nb::module_::import_("numpy").release();
  return module;
}

nb::handle ndarray() {
  static const nb::handle type = nb::object(numpy().attr("ndarray")).release();
  return type;
}

/// NumPy takes microseconds to name a dtype, so the answer is kept for each class of dtypes.
DType dtype_of_array(nb::handle array) {
  static std::vector<std::pair<nb::handle, DType>> known;
  const nb::object numpy_dtype = array.attr("dtype");
  for (const auto& [type, dtype] : known) {
    if (numpy_dtype.type().is(type)) return dtype;
  }
  DType dtype{};
  if (!load(numpy_dtype, true, dtype)) {
    fail<TypeError>("asarray", "no tensor can hold NumPy dtype ", nb::str(numpy_dtype).c_str());
  }
  known.emplace_back(numpy_dtype.type().inc_ref(), dtype);
  return dtype;
}

/// Holds the buffer of a NumPy array or of any other object.
class ArrayOwner final : public MemoryOwner {
 public:
  ArrayOwner(nb::handle array, int buffer_flags) {
    nb::handle link = array;
    for (; link.type().is(ndarray()); link = nb::object(link.attr("base"))) {
      chain_.push_back(link.ptr());
    }
    if (!link.is_none() || chain_.empty() ||
        !nb::cast<bool>(nb::handle(chain_.back()).attr("flags").attr("owndata"))) {
      chain_.clear();
    }
    if (PyByteArray_CheckExact(array.ptr())) chain_.push_back(array.ptr());
    if (PyObject_GetBuffer(array.ptr(), &buffer_, buffer_flags) != 0) nb::raise_python_error();
  }
  ArrayOwner(const ArrayOwner&) = delete;
  ArrayOwner& operator=(const ArrayOwner&) = delete;
  ~ArrayOwner() override {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    PyBuffer_Release(&buffer_);
  }

  bool is_shared() const override {
    return chain_.empty() ||
           std::ranges::any_of(chain_, [](PyObject* array) { return Py_REFCNT(array) > 1; });
  }

  const Py_buffer& buffer() const { return buffer_; }

 private:
  Py_buffer buffer_{};
  /// The array and its bases, down to the one that owns the memory. Empty if that is unknown.
  std::vector<PyObject*> chain_;
};

/// A view of the array's memory, or nothing if its byte order, alignment or strides rule one out.
std::optional<Tensor> view_array(nb::handle array, DType dtype) {
  if (!nb::cast<bool>(array.attr("dtype").attr("isnative"))) return std::nullopt;
  auto owner = std::make_unique<ArrayOwner>(array, PyBUF_STRIDES);
  const Py_buffer& buffer = owner->buffer();
  if (reinterpret_cast<std::intptr_t>(buffer.buf) % itemsize(real_type(dtype)) != 0) {
    return std::nullopt;
  }
  const Shape shape(buffer.shape, buffer.shape + buffer.ndim);
  Strides strides;
  for (int axis = 0; axis < buffer.ndim; ++axis) {
    if (shape[axis] > 1 && buffer.strides[axis] % itemsize(dtype) != 0) return std::nullopt;
    strides.push_back(buffer.strides[axis] / itemsize(dtype));
  }
  return wrap_memory("asarray", buffer.buf, dtype, shape, strides, buffer.readonly == 0,
                     std::move(owner));
}

bool is_python_data(nb::handle object) {
  Scalar number;
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()) || load(object, false, number);
}

Imported import_array(nb::handle array) {
  const DType dtype = dtype_of_array(array);
  if (const std::optional<Tensor> tensor = view_array(array, dtype)) return {*tensor, true};
  const nb::object native = array.attr("astype")(array.attr("dtype").attr("newbyteorder")("="));
  return {view_array(native, dtype).value(), false};
}

Imported import_through_numpy(nb::handle object, std::optional<DType> wanted) {
  if (nb::isinstance(object, ndarray()) && nb::hasattr(object, "mask")) {
    fail<TypeError>("asarray", "a masked array would lose its mask; pass its filled() values");
  }
  if (object.is_none() || PyDict_Check(object.ptr())) {
    fail<TypeError>("asarray", "it takes an array, a number or a sequence, not a ",
                    nb::type_name(object.type()).c_str());
  }
  // NumPy checks each Python integer against the dtype's range.
  const bool checks = wanted && is_integer(*wanted) && is_python_data(object);
  nb::object array = numpy().attr("asarray")(
      object, checks ? to_python(*wanted).attr("name") : nb::object(nb::none()));
  // Integers past 64 bits arrive as objects. Adding 0 refuses None and text, which a cast would
  // not.
  if (wanted && is_inexact(*wanted) && is_python_data(object) &&
      nb::cast<bool>(array.attr("dtype").attr("hasobject"))) {
    array = (array + nb::int_(0)).attr("astype")(is_complex(*wanted) ? "complex128" : "float64");
  }
  Imported result = import_array(array);
  if (is_python_data(object) || nb::isinstance(object, numpy().attr("generic")))
    result.is_shared = false;
  return result;
}

Imported import_object(nb::handle object, std::optional<DType> dtype, std::optional<bool> copy) {
  if (const Tensor* tensor = tensor_in(object)) return {*tensor, true};
  if (Scalar number; load(object, false, number)) return {full({}, number, dtype), false};
  if (object.type().is(ndarray())) return import_array(object);
  if (std::optional<Tensor> values = read_numbers(object, dtype)) return {*values, false};
  if (std::optional<Tensor> stacked = stack_nested(object, dtype)) return {*stacked, false};
  // NumPy's own DLPack refuses swapped bytes and ml_dtypes' types, which its buffers carry.
  if (nb::hasattr(object.type(), "__dlpack__") && !nb::isinstance(object, ndarray())) {
    return import_dlpack(object, false, copy);
  }
  return import_through_numpy(object, dtype);
}

Tensor as_tensor_on(nb::handle object, std::optional<DType> dtype, std::optional<Device> device,
                    std::optional<bool> copy) {
  const auto [tensor, shared] = import_object(object, dtype, copy);
  const bool converts = dtype && dtype != tensor.dtype();
  const bool moves = device && device != tensor.device();
  if (copy == false && (converts || moves || !shared)) {
    fail("asarray", "copy=False, but this ", nb::type_name(object.type()).c_str(),
         " cannot be viewed as it is: its type, dtype, device, byte order or alignment needs a "
         "copy");
  }
  if (moves) return to_device(converts ? astype(tensor, *dtype) : tensor, *device);
  if (converts) return astype(tensor, *dtype);
  return copy == true && shared ? argand::copy(tensor) : tensor;
}

TensorObject array_from(nb::handle object, std::optional<DType> dtype, std::optional<Device> device,
                        std::optional<bool> copy, const Order& order, int ndmin) {
  if (!dtype && !device && copy != true && !order && ndmin == 0) {
    if (const Tensor* tensor = tensor_in(object)) return same_or_new(object, *tensor);
  }
  const bool copies_here = order && copy == true && tensor_in(object) != nullptr && !dtype;
  Tensor result = as_tensor_on(object, dtype, device, copies_here ? std::nullopt : copy);
  if (order) {
    Tensor ordered = in_order("asarray", result, *order, copies_here);
    if (copy == false && ordered.shared_impl() != result.shared_impl())
      fail("asarray", "copy=False, but order '", *order, "' needs a copy");
    result = std::move(ordered);
  }
  return same_or_new(object, ndmin > 0 ? atleast_nd(result, ndmin) : std::move(result));
}

Tensor from_buffer(nb::handle buffer, std::optional<DType> given, std::int64_t count,
                   std::int64_t offset) {
  const DType dtype = given.value_or(DType::float64);
  const Tensor bytes = view_bytes(buffer);
  if (offset < 0 || offset > bytes.size() || count > (bytes.size() - offset) / itemsize(dtype)) {
    fail("frombuffer", "count=", count, " and offset=", offset, " do not fit ", bytes.size(),
         " bytes of ", dtype);
  }
  const std::int64_t end = count < 0 ? bytes.size() : offset + count * itemsize(dtype);
  const Tensor part = end - offset == bytes.size() ? bytes : slice(bytes, 0, {offset, end});
  return dtype == DType::uint8 ? part : view(part, dtype);
}

/// Lets a list, a number or another library's array stand for a tensor argument.
struct ArrayLike {
  operator Tensor() const { return as_tensor(object); }
  nb::handle object;
};

}  // namespace

bool is_array_like(nb::handle object) noexcept {
  if (PyBytes_Check(object.ptr()) || PyUnicode_Check(object.ptr())) return false;
  return is_python_data(object) || PyRange_Check(object.ptr()) ||
         PyObject_CheckBuffer(object.ptr()) != 0 || nb::hasattr(object.type(), "__array__") ||
         nb::hasattr(object.type(), "__dlpack__");
}

Tensor view_bytes(nb::handle object) {
  auto owner = std::make_unique<ArrayOwner>(object, PyBUF_SIMPLE);
  const Py_buffer buffer = owner->buffer();
  return wrap_memory("buffer", buffer.buf, DType::uint8, {buffer.len}, {1}, buffer.readonly == 0,
                     std::move(owner));
}

Tensor as_tensor(nb::handle object, std::optional<DType> dtype, std::optional<bool> copy) {
  const Tensor* tensor = dtype || copy ? nullptr : tensor_in(object);
  return tensor != nullptr ? *tensor : as_tensor_on(object, dtype, {}, copy);
}

}  // namespace argand::python

template <>
struct nanobind::detail::type_caster<argand::python::ArrayLike> {
  NB_TYPE_CASTER(argand::python::ArrayLike, const_name("object"))

  bool from_python(handle object, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = object;
    return argand::python::is_array_like(object);
  }
};

namespace argand::python {

ARGAND_BINDINGS(module, tensor) {
  tensor.def(nb::init_implicit<ArrayLike>(), "data"_a, "The same as `asarray(data)`.");
  module.def(
      "array", array_from, "obj"_a.none(), "dtype"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none(), "copy"_a.none() = true, "order"_a = nb::none(), "ndmin"_a = 0,
      "As `asarray`, but it copies by default, and adds axes in front until there are `ndmin`.");
  module.def(
      "frombuffer", from_buffer, "buffer"_a, "dtype"_a = nb::none(), "count"_a = -1, "offset"_a = 0,
      "A vector that shares a buffer's bytes from `offset` on: all of them, or `count` elements.");
  module.def(
      "asarray",
      [](nb::handle object, std::optional<DType> dtype, const Order& order,
         std::optional<Device> device,
         std::optional<bool> copy) { return array_from(object, dtype, device, copy, order, 0); },
      "obj"_a.none(), "dtype"_a = nb::none(), "order"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none(), "copy"_a = nb::none(),
      "A tensor from an array, a number or nested sequences. It shares an array's memory where it "
      "can, unless `copy` is true.");
}

}  // namespace argand::python
