#include <array>
#include <exception>
#include <memory>
#include <utility>

#include "autograd/graph.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
#include "engine/queue.hpp"
#include "exchange.hpp"

namespace argand::python {
namespace {

/// The `struct` module's code for a dtype, or null if it has none.
const char* buffer_format(DType dtype) {
  constexpr std::array<std::pair<DType, const char*>, 14> formats{{
      {DType::bool_, "?"},
      {DType::int8, "b"},
      {DType::int16, "h"},
      {DType::int32, "i"},
      {DType::int64, "l"},
      {DType::uint8, "B"},
      {DType::uint16, "H"},
      {DType::uint32, "I"},
      {DType::uint64, "L"},
      {DType::float16, "e"},
      {DType::float32, "f"},
      {DType::float64, "d"},
      {DType::complex64, "Zf"},
      {DType::complex128, "Zd"},
  }};
  for (const auto& [candidate, format] : formats) {
    if (candidate == dtype) return format;
  }
  return nullptr;
}

/// The graph would not see a write, and would go on differentiating the values that were replaced.
bool may_be_written_outside(const Tensor& tensor) {
  return tensor.is_writable() && !autograd::is_computed(tensor);
}

void require_on_host(std::string_view op, const Tensor& tensor) {
  if (tensor.device() == Device::cpu) return;
  fail<TypeError>(op, "the tensor is on \"", name(tensor.device()),
                  "\"; copy it to the host with x.to_device(\"cpu\") first");
}

void fill_buffer(const Tensor& tensor, Py_buffer& buffer, int flags) {
  require_on_host("buffer", tensor);
  const auto wants = [flags](int flag) { return (flags & flag) == flag; };
  const char* format = buffer_format(tensor.dtype());
  if (format == nullptr) fail("buffer", "the buffer protocol cannot name ", tensor.dtype());
  if (wants(PyBUF_WRITABLE) && !may_be_written_outside(tensor)) {
    require_writable("buffer", tensor);
    fail("buffer", "a computed tensor that requires a gradient is read-only to other libraries");
  }
  const bool wants_contiguous =
      !wants(PyBUF_STRIDES) || wants(PyBUF_C_CONTIGUOUS) || wants(PyBUF_ANY_CONTIGUOUS);
  if ((wants_contiguous && !tensor.is_contiguous()) ||
      (wants(PyBUF_F_CONTIGUOUS) && (tensor.ndim() > 1 || !tensor.is_contiguous()))) {
    fail("buffer", "a tensor with strides ", tensor.strides(), " is not contiguous");
  }
  auto exported = std::make_unique<Export>(tensor, tensor.shape(), tensor.strides());
  for (std::int64_t& stride : exported->strides) stride *= itemsize(tensor.dtype());
  buffer.buf = view_of(tensor).data();
  buffer.len = tensor.nbytes();
  buffer.itemsize = itemsize(tensor.dtype());
  buffer.readonly = may_be_written_outside(tensor) ? 0 : 1;
  buffer.ndim = wants(PyBUF_ND) ? tensor.ndim() : 1;
  buffer.format = wants(PyBUF_FORMAT) ? const_cast<char*>(format) : nullptr;
  buffer.shape = wants(PyBUF_ND) ? reinterpret_cast<Py_ssize_t*>(exported->shape.data()) : nullptr;
  buffer.strides =
      wants(PyBUF_STRIDES) ? reinterpret_cast<Py_ssize_t*>(exported->strides.data()) : nullptr;
  buffer.suboffsets = nullptr;
  buffer.internal = exported.release();
}

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  try {
    fill_buffer(nb::cast<const Tensor&>(nb::handle(self)), *buffer, flags);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
    return -1;
  }
  buffer->obj = Py_NewRef(self);
  return 0;
}

void release_buffer(PyObject* /*self*/, Py_buffer* buffer) {
  delete static_cast<Export*>(buffer->internal);
}

nb::object share_buffer(nb::handle tensor) {
  const nb::object buffer = nb::steal(PyMemoryView_FromObject(tensor.ptr()));
  if (!buffer) nb::raise_python_error();
  return nb::module_::import_("numpy").attr("asarray")(buffer);
}

nb::object ml_dtype(DType dtype) {
  try {
    return nb::module_::import_("ml_dtypes").attr(nb::str(to_python(dtype)));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError) && !error.matches(PyExc_AttributeError)) throw;
  }
  fail<TypeError>("numpy", "NumPy has no ", dtype,
                  "; install a recent ml_dtypes, or convert with astype(x, ", compute_type(dtype),
                  ")");
}

/// The buffer protocol cannot name these dtypes, so their bits cross as unsigned integers.
nb::object share_bits(const Tensor& tensor) {
  View bits = view_of(tensor);
  const std::int64_t size = itemsize(bits.dtype);
  bits.dtype = size == 4 ? DType::uint32 : (size == 2 ? DType::uint16 : DType::uint8);
  const nb::object array =
      share_buffer(nb::cast(make_tensor(std::move(bits), may_be_written_outside(tensor))));
  return array.attr("view")(ml_dtype(tensor.dtype()));
}

nb::object to_numpy(nb::pointer_and_handle<Tensor> self, nb::handle dtype, nb::handle copy) {
  require_on_host("numpy", *self.p);
  const nb::object array =
      buffer_format(self.p->dtype()) != nullptr ? share_buffer(self.h) : share_bits(*self.p);
  return nb::module_::import_("numpy").attr("asarray")(array, dtype, "copy"_a = copy);
}

}  // namespace

Export::Export(const Tensor& memory, Shape lengths, Strides steps)
    : storage(view_of(memory).storage), shape(std::move(lengths)), strides(std::move(steps)) {
  engine::settle(*storage, true);
  storage->begin_export();
}

PyType_Slot* buffer_slots() {
  static std::array slots{PyType_Slot{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                          PyType_Slot{Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
                          PyType_Slot{0, nullptr}};
  return slots.data();
}

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none());
}

}  // namespace argand::python
