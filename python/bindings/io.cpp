#include "argand/io.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <utility>

#include "bindings.hpp"
#include "io/decode.hpp"
#include "io/diagnose.hpp"
#include "io/encode.hpp"
#include "io/format.hpp"
#include "io/npy.hpp"
#include "io/safetensors.hpp"

// What python/argand/io is built on. None of it is public.

namespace argand::python {
namespace {

namespace fs = std::filesystem;
using MaybeDType = std::optional<DType>;
using MaybeDevice = std::optional<Device>;
using MaybeMetadata = std::optional<Metadata>;
using MaybeSize = std::optional<std::int64_t>;
using NamedTensors = nb::typed<nb::dict, std::string, Tensor>;

/// Bytes that the Python function `read(offset, count)` supplies.
class CallbackSource final : public io::Source {
 public:
  CallbackSource(std::string name, std::int64_t size, nb::callable read)
      : Source(std::move(name), size), read_(std::move(read)) {}

  void read(std::int64_t offset, std::byte* out, std::int64_t bytes) const override {
    const nb::bytes data(read_(offset, bytes));
    if (std::cmp_not_equal(data.size(), bytes))
      fail(name(), "it is truncated: its data ends early");
    std::copy_n(static_cast<const std::byte*>(data.data()), bytes, out);
  }
  bool is_stream() const override { return true; }

 private:
  nb::callable read_;
};

/// A staged file whose descriptor Python can close at a time of its choosing.
struct Staging {
  explicit Staging(const fs::path& path) : file(std::in_place, path) {}
  std::optional<io::StagedFile> file;
};

NamedTensors read_all(const io::Contents& contents, MaybeDType dtype, MaybeDevice device,
                      bool mmap) {
  std::vector<Tensor> tensors =
      io::read_tensors(contents.tensors(), {dtype, device.value_or(Device::cpu), mmap});
  nb::dict named;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    named[nb::cast(contents.tensors()[i].name)] = std::move(tensors[i]);
  }
  return named;
}

Tensor read(const io::Contents& contents, std::string_view name, const nb::tuple& slices,
            MaybeDType dtype, MaybeDevice device, bool mmap) {
  std::vector<Index> indices;
  for (const nb::handle slice : slices) {
    const auto part = [&](const char* which) { return nb::cast<std::int64_t>(slice.attr(which)); };
    indices.emplace_back(Slice{part("start"), part("stop"), part("step")});
  }
  return io::read_slice(contents.find(name), indices, {dtype, device.value_or(Device::cpu), mmap});
}

nb::typed<nb::dict, std::string, nb::typed<nb::tuple, DType, Shape, bool>> entries(
    const io::Contents& contents) {
  nb::dict named;
  for (const io::StoredTensor& tensor : contents.tensors()) {
    named[nb::cast(tensor.name)] = nb::make_tuple(tensor.dtype, tensor.shape, tensor.column_major);
  }
  return named;
}

NamedTensors load_buffer(nb::handle data, MaybeDType dtype, MaybeDevice device) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(data.ptr(), &buffer, PyBUF_SIMPLE) != 0) nb::raise_python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&buffer, PyBuffer_Release);
  const std::span bytes(static_cast<const std::byte*>(buffer.buf), buffer.len);
  return read_all(io::open_safetensors(std::make_unique<io::MemorySource>(bytes)), dtype, device,
                  false);
}

nb::bytes save_to_bytes(const TensorMap& tensors, const MaybeMetadata& metadata) {
  nb::bytes bytes;
  io::encode_bytes(tensors, metadata, [&](std::int64_t size) {
    bytes = nb::bytes(static_cast<const void*>(nullptr), size);
    return static_cast<std::byte*>(const_cast<void*>(bytes.data()));
  });
  return bytes;
}

/// `layout` holds a name, a shape and a dtype for each tensor.
void make_writer(Writer* self, const fs::path& path, const nb::list& layout,
                 const MaybeMetadata& metadata, MaybeSize max_shard_size) {
  std::vector<TensorInfo> tensors;
  for (const nb::handle row : layout) {
    TensorInfo& tensor = tensors.emplace_back();
    if (nb::len(row) != 3 || !nb::try_cast(row[0], tensor.name) ||
        !load(row[1], true, tensor.shape) || !load(row[2], true, tensor.dtype)) {
      fail<TypeError>("Writer", nb::repr(row).c_str(), " is not a name, a shape and a dtype");
    }
  }
  new (self) Writer(path, tensors, {metadata, max_shard_size});
}

/// The subject holds a path, which need not be UTF-8.
nb::bytes npy_header(const fs::path& subject, DType dtype, const Shape& shape) {
  const std::string header = io::plan_npy(subject.native(), {{}, dtype, shape}).header;
  return nb::bytes(header.data(), header.size());
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ files = submodule(module, "_io");
  const auto dtype = "dtype"_a.none();
  const auto device = "device"_a.none();
  const auto metadata = "metadata"_a.none();
  const auto max_shard_size = "max_shard_size"_a.none();

  files.attr("default_tensor_name") = default_tensor_name;

  const nb::exception<io::NotATensor> not_a_tensor(files, "NotATensor", PyExc_ValueError);
  const nb::exception<io::Pickled> pickled(files, "Pickled", not_a_tensor);

  nb::class_<io::Contents>(files, "Contents")
      .def("entries", entries)
      .def("metadata", &io::Contents::metadata)
      .def("read", read, "name"_a, "slices"_a, dtype, device, "mmap"_a)
      .def("read_all", read_all, dtype, device, "mmap"_a);
  nb::class_<Writer>(files, "Writer")
      .def("__init__", make_writer, "path"_a, "layout"_a, metadata, max_shard_size)
      .def("write", &Writer::write)
      .def("place", [](Writer& self, std::string_view name, const Dims& corner,
                       const Tensor& box) { self.encoder().place(name, corner, box); })
      .def("commit", &Writer::commit);
  nb::class_<Staging>(files, "StagedFile")
      .def(nb::init<const fs::path&>())
      .def("fileno", [](Staging& self) { return self.file.value().descriptor(); })
      .def("commit", [](Staging& self) { self.file.value().commit(); })
      .def("close", [](Staging& self) { self.file.reset(); });

  files.def("open", io::open_contents)
      .def("open_npy",
           [](const fs::path& name, std::int64_t size, nb::callable read) {
             return io::open_npy(std::make_unique<CallbackSource>(name, size, std::move(read)));
           })
      .def("locate", io::locate)
      .def("format_of",
           [](const fs::path& path) {
             constexpr std::array names{"safetensors", "shards", "npy", "cfl", "unknown"};
             return names[static_cast<std::size_t>(io::format_of(path))];
           })
      .def("fail_if_mistaken",
           [](const fs::path& path, std::string_view expected) {
             io::fail_if_mistaken(*io::FileSource::open(path), expected);
           })
      .def("load_bytes", load_buffer, "data"_a, dtype, device)
      .def("save_bytes", save_to_bytes, "tensors"_a, metadata)
      .def(
          "save",
          [](const fs::path& path, const TensorMap& tensors, const MaybeMetadata& strings,
             MaybeSize size) { save(path, tensors, {strings, size}); },
          "path"_a, "tensors"_a, metadata, max_shard_size)
      .def("set_metadata", set_metadata)
      .def("npy_header", npy_header);
}

}  // namespace argand::python
