#include <algorithm>
#include <memory>

#include "argand/cast.hpp"
#include "argand/views.hpp"
#include "core/bit_packing.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "cuda/sharing.hpp"
#include "dlpack.hpp"
#include "engine/access.hpp"
#include "exchange.hpp"

namespace argand::python {
namespace {

using dlpack::dltensor;
constexpr std::string_view op = "from_dlpack";

bool is_on_gpu(int device_type) {
  return device_type == dlpack::cuda || device_type == nb::device::cuda_managed::value;
}

template <class Managed>
class CapsuleOwner final : public MemoryOwner {
 public:
  CapsuleOwner(Managed* managed, bool is_shared) : managed_(managed), is_shared_(is_shared) {}
  CapsuleOwner(const CapsuleOwner&) = delete;
  CapsuleOwner& operator=(const CapsuleOwner&) = delete;
  ~CapsuleOwner() override {
    if (managed_->deleter == nullptr || !nb::is_alive()) return;
    // Its owner may reuse the memory at once, on any stream.
    if (is_on_gpu(managed_->tensor.device.device_type)) cuda::finish_own_work();
    const nb::gil_scoped_acquire gil;
    managed_->deleter(managed_);
  }

  bool is_shared() const override { return is_shared_; }

 private:
  Managed* managed_;
  bool is_shared_;
};

DType dtype_named_by(nb::dlpack::dtype type) {
  const auto* row = std::ranges::find_if(dtype_table, [&](const DTypeInfo& candidate) {
    return candidate.dlpack_code == type.code && candidate.bits == type.bits;
  });
  if (row == dtype_table.end() || (type.lanes != 1 && (type.lanes != 2 || type.bits != 4))) {
    dlpack::refuse(op, "no tensor can hold type code ", type.code, " with ", type.bits,
                   " bits and ", type.lanes, " lanes");
  }
  return row->dtype;
}

Tensor unpack(const std::byte* packed, const Shape& shape, DType dtype) {
  Tensor result = allocate_tensor(op, shape, dtype);
  unpack_bits(packed, view_of(result).data(), result.size(), info(dtype).bits);
  return result;
}

Device device_named_by(nb::dlpack::device place) {
  const int type = place.device_type;
  if (type == dlpack::cpu || type == nb::device::cuda_host::value ||
      type == nb::device::rocm_host::value) {
    return Device::cpu;
  }
  constexpr std::string_view advice = "; from_dlpack(x, device='cpu') copies it here";
  if (!is_on_gpu(type)) dlpack::refuse(op, "the array is on device type ", type, advice);
  try {
    if (place.device_id == cuda::gpu_ordinal()) return Device::cuda;
  } catch (const DeviceError& error) {
    dlpack::refuse(op, "the array is on device type ", type, ", but ", error.what(), advice);
  }
  dlpack::refuse(op, "the array is on GPU ", place.device_id, ", and this process uses GPU ",
                 cuda::gpu_ordinal(), advice);
}

Imported read_tensor(const dltensor& source, std::uint64_t flags,
                     std::unique_ptr<MemoryOwner> owner) {
  const Device device = device_named_by(source.device);
  if (source.ndim < 0 || source.ndim > max_rank)
    dlpack::refuse(op, "the array has ", source.ndim, " axes");
  const DType dtype = dtype_named_by(source.dtype);
  Shape shape(source.shape, source.shape + source.ndim);
  checked_nbytes(op, shape, dtype);
  Strides strides = source.strides != nullptr
                        ? Strides(source.strides, source.strides + source.ndim)
                        : contiguous_strides(shape);
  std::byte* const first = static_cast<std::byte*>(source.data) + source.byte_offset;

  const bool is_packed = source.dtype.bits < 8 && (flags & dlpack::padded) == 0;
  if ((is_packed || source.dtype.lanes == 2) && device != Device::cpu)
    dlpack::refuse(op, "packed ", dtype, " values are read only on the CPU; pass device='cpu'");
  if (source.dtype.lanes == 2) {
    const Tensor pairs = ascontiguousarray(
        wrap_memory(op, first, DType::uint8, shape, strides, false, std::move(owner)));
    if (shape.empty()) shape.push_back(1);
    shape.back() *= 2;
    return {unpack(engine::read(pairs).data(), shape, dtype), false};
  }
  if (is_packed) {
    if (!is_contiguous(shape, strides))
      dlpack::refuse(op, "packed ", dtype, " values must be row-major");
    return {unpack(first, shape, dtype), false};
  }
  if (reinterpret_cast<std::intptr_t>(first) % itemsize(real_type(dtype)) != 0) {
    const Tensor result = allocate_tensor(op, shape, dtype, device);
    for (std::int64_t& stride : strides) stride *= itemsize(dtype);
    shape.push_back(itemsize(dtype));
    strides.push_back(1);
    assign(view(expand_dims(result, {-1}), DType::uint8),
           wrap_memory(op, first, DType::uint8, shape, strides, false, std::move(owner), device));
    return {result, false};
  }
  return {wrap_memory(op, first, dtype, shape, strides, (flags & dlpack::read_only) == 0,
                      std::move(owner), device),
          (flags & dlpack::copied) == 0};
}

template <class Managed>
Managed* peek(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::name) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::name));
}

template <class Managed>
Imported consume(nb::handle capsule, Managed* managed, std::uint64_t flags) {
  auto owner = std::make_unique<CapsuleOwner<Managed>>(managed, (flags & dlpack::copied) == 0);
  PyCapsule_SetName(capsule.ptr(), Managed::used_name);
  return read_tensor(managed->tensor, flags, std::move(owner));
}

Imported import_capsule(nb::handle capsule) {
  if (auto* managed = peek<dlpack::Versioned>(capsule)) {
    if (managed->major != nb::dlpack::major_version)
      dlpack::refuse(op, "DLPack ", managed->major, " is too new");
    return consume(capsule, managed, managed->flags);
  }
  // The old form cannot say that memory is writable, and JAX's is not.
  if (auto* managed = peek<dlpack::Legacy>(capsule))
    return consume(capsule, managed, dlpack::read_only);
  fail<TypeError>(op, "it takes an array with __dlpack__ or an unused DLPack capsule, not this ",
                  nb::type_name(capsule.type()).c_str());
}

nb::object request_capsule(nb::handle array, bool to_cpu, std::optional<bool> copy) {
  nb::dict options;
  options["max_version"] = nb::make_tuple(nb::dlpack::major_version, nb::dlpack::minor_version);
  if (to_cpu) options["dl_device"] = nb::make_tuple(dlpack::cpu, 0);
  if (copy == false) options["copy"] = false;
  // The producer makes our stream wait for its own work.
  nb::dict ordering;
  if (!to_cpu && nb::hasattr(array, "__dlpack_device__") &&
      is_on_gpu(nb::cast<int>(nb::int_(array.attr("__dlpack_device__")()[0])))) {
    ordering["stream"] = dlpack::legacy_stream;
    options.update(ordering);
  }
  try {
    return array.attr("__dlpack__")(**options);
  } catch (const nb::python_error& error) {
    // The protocol's way to meet a producer from before these options.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return array.attr("__dlpack__")(**ordering);
}

Tensor from_dlpack(nb::handle object, std::optional<Device> device, std::optional<bool> copy) {
  const Tensor* own = tensor_in(object);
  const auto [tensor, is_shared] = own != nullptr
                                       ? Imported{own->detach(), true}
                                       : import_dlpack(object, device == Device::cpu, copy);
  if (device && device != tensor.device()) {
    if (copy == false) dlpack::refuse(op, "copy=False, but the array is on another device");
    return to_device(tensor, *device);
  }
  if (copy == false && !is_shared) {
    dlpack::refuse(
        op, "copy=False, but packed, unaligned or lazily conjugated or negated values need a copy");
  }
  return copy == true && (is_shared || !tensor.is_writable()) ? argand::copy(tensor) : tensor;
}

}  // namespace

Imported import_dlpack(nb::handle object, bool to_cpu, std::optional<bool> copy) {
  if (!nb::hasattr(object, "__dlpack__")) return import_capsule(object);
  // PyTorch keeps signs in flags that DLPack does not carry.
  const bool has_lazy_signs = nb::hasattr(object, "resolve_conj");
  const nb::object array =
      has_lazy_signs ? object.attr("resolve_conj")().attr("resolve_neg")() : nb::borrow(object);
  Imported result = import_capsule(request_capsule(array, to_cpu, copy));
  result.is_shared = result.is_shared && array.is(object);
  return result;
}

ARGAND_BINDINGS(module, tensor) {
  module.def("from_dlpack", from_dlpack, "x"_a, nb::kw_only(), "device"_a = nb::none(),
             "copy"_a = nb::none(),
             "A tensor from another library's array. It shares the memory where it can, unless "
             "`copy` is true.");
}

}  // namespace argand::python
