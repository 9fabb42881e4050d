#include <array>
#include <exception>
#include <memory>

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

/// Marks a storage as visible to another library for as long as it lives.
struct Export {
  explicit Export(const View& view)
      : storage(view.storage), shape(view.shape), strides(view.strides) {
    engine::settle(*storage, true);
    for (std::int64_t& stride : strides) stride *= itemsize(view.dtype);
    ++storage->exports;
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export() { --storage->exports; }

  std::shared_ptr<Storage> storage;
  Shape shape;
  Strides strides;
};

void fill_buffer(const Tensor& tensor, Py_buffer& buffer, int flags) {
  const auto wants = [flags](int flag) { return (flags & flag) == flag; };
  const char* format = buffer_format(tensor.dtype());
  if (format == nullptr) fail("buffer", "the buffer protocol cannot name ", tensor.dtype());
  if (wants(PyBUF_WRITABLE)) require_writable("buffer", tensor);
  const bool wants_contiguous =
      !wants(PyBUF_STRIDES) || wants(PyBUF_C_CONTIGUOUS) || wants(PyBUF_ANY_CONTIGUOUS);
  if ((wants_contiguous && !tensor.is_contiguous()) ||
      (wants(PyBUF_F_CONTIGUOUS) && (tensor.ndim() > 1 || !tensor.is_contiguous()))) {
    fail("buffer", "a tensor with strides ", tensor.strides(), " is not contiguous");
  }
  auto exported = std::make_unique<Export>(view_of(tensor));
  buffer.buf = view_of(tensor).data();
  buffer.len = tensor.nbytes();
  buffer.itemsize = itemsize(tensor.dtype());
  buffer.readonly = tensor.is_writable() ? 0 : 1;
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

nb::object to_numpy(nb::handle self, nb::handle dtype, nb::handle copy) {
  const auto& tensor = nb::cast<const Tensor&>(self);
  if (buffer_format(tensor.dtype()) == nullptr) {
    fail<TypeError>("numpy", "NumPy has no ", tensor.dtype(), "; convert with astype(x, ",
                    compute_type(tensor.dtype()), ")");
  }
  const nb::object buffer = nb::steal(PyMemoryView_FromObject(self.ptr()));
  if (!buffer) nb::raise_python_error();
  return nb::module_::import_("numpy").attr("asarray")(buffer, dtype, "copy"_a = copy);
}

}  // namespace

PyType_Slot* buffer_slots() {
  static std::array slots{PyType_Slot{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                          PyType_Slot{Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
                          PyType_Slot{0, nullptr}};
  return slots.data();
}

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none());
  // So that `ndarray * tensor` is a tensor too.
  tensor.attr("__array_priority__") = 1000;
}

}  // namespace argand::python
