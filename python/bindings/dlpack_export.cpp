#include <nanobind/stl/pair.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "argand/cast.hpp"
#include "core/bit_packing.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "cuda/sharing.hpp"
#include "dlpack.hpp"
#include "engine/access.hpp"
#include "engine/queue.hpp"
#include "exchange.hpp"

namespace argand::python {
namespace {

using Pair = std::pair<int, int>;
constexpr std::string_view export_op = "__dlpack__";

/// What a capsule is to show: memory, and how to read it.
struct Offer {
  Tensor memory;
  Shape shape;
  Strides strides;
  std::uint16_t lanes = 1;
  /// Whether the consumer may use it on a stream that is not ours.
  bool leaves_stream = false;
};

Pair device_of(const Tensor& x) {
  if (x.device() == Device::cpu) return {dlpack::cpu, 0};
  if (x.device() == Device::cuda) return {dlpack::cuda, cuda::gpu_ordinal()};
  dlpack::refuse(export_op, "DLPack has no code for device \"", name(x.device()), '"');
}

Offer as_it_is(const Tensor& x) { return {x, x.shape(), x.strides()}; }

/// PyTorch knows F4 only as pairs along the last axis.
Offer packed(const Tensor& x, bool in_pairs) {
  if (x.device() != Device::cpu) {
    dlpack::refuse(export_op, "this consumer needs ", x.dtype(),
                   " packed, which is done only on the CPU; use to_device first");
  }
  const int bits = info(x.dtype()).bits;
  const Tensor codes = ascontiguousarray(x);
  const Tensor bytes = allocate_tensor(export_op, {packed_bytes(x.size(), bits)}, DType::uint8);
  pack_bits(engine::read(codes).data(), view_of(bytes).data(), x.size(), bits);
  Shape shape = x.shape();
  const std::uint16_t lanes =
      in_pairs && bits == 4 && x.ndim() > 0 && shape.back() % 2 == 0 ? 2 : 1;
  if (lanes == 2) shape.back() /= 2;
  return {bytes, shape, contiguous_strides(shape), lanes};
}

template <class Managed>
nb::object make_capsule(const Offer& offer, DType dtype, std::uint64_t flags) {
  struct Context {
    explicit Context(const Offer& offer)
        : exported(offer.memory, offer.shape, offer.strides), leaves_stream(offer.leaves_stream) {}
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context() {
      if (leaves_stream && nb::is_alive()) cuda::finish_all_work();
    }

    Export exported;
    bool leaves_stream;
    Managed managed{};
  };
  auto context = std::make_unique<Context>(offer);
  Managed& managed = context->managed;
  const auto [device_type, device_number] = device_of(offer.memory);
  managed.tensor = {.data = view_of(offer.memory).address(),
                    .device = {device_type, device_number},
                    .ndim = offer.shape.size(),
                    .dtype = {static_cast<std::uint8_t>(info(dtype).dlpack_code),
                              static_cast<std::uint8_t>(info(dtype).bits), offer.lanes},
                    .shape = context->exported.shape.data(),
                    .strides = context->exported.strides.data()};
  managed.context = context.get();
  managed.deleter = [](Managed* self) { delete static_cast<Context*>(self->context); };
  if constexpr (std::is_same_v<Managed, dlpack::Versioned>) {
    managed.major = nb::dlpack::major_version;
    managed.minor = nb::dlpack::minor_version;
    managed.flags = flags;
  }

  PyObject* capsule = PyCapsule_New(&managed, Managed::name, [](PyObject* self) {
    // A consumer renames the capsule, and then calls the deleter itself.
    if (PyCapsule_IsValid(self, Managed::name) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::name));
    unused->deleter(unused);
  });
  if (capsule == nullptr) nb::raise_python_error();
  static_cast<void>(context.release());
  return nb::steal(capsule);
}

bool has_negative_stride(const Tensor& x) {
  return std::ranges::any_of(x.strides(), [](std::int64_t stride) { return stride < 0; });
}

void check_stream(Device device, std::optional<std::int64_t> stream) {
  if (!stream || stream == dlpack::no_ordering) return;
  if (device == Device::cpu)
    dlpack::refuse(export_op, "a CPU tensor takes no stream, but got ", *stream);
  if (*stream < dlpack::legacy_stream)
    dlpack::refuse(export_op, *stream, " is not a CUDA stream; the default one is 1");
}

nb::object to_capsule(const Tensor& tensor, std::optional<std::int64_t> stream,
                      std::optional<Pair> max_version, std::optional<Pair> device,
                      std::optional<bool> copy) {
  const bool moves = device == Pair(dlpack::cpu, 0) && tensor.device() != Device::cpu;
  if (device && !moves && device != device_of(tensor)) {
    dlpack::refuse(export_op, "a tensor on \"", name(tensor.device()),
                   "\" cannot be exported to device type ", device->first, ", number ",
                   device->second);
  }
  if (moves && copy == false) dlpack::refuse(export_op, "copy=False, but it is not on the CPU");
  const Tensor x = moves ? to_device(tensor.detach(), Device::cpu) : tensor.detach();
  check_stream(x.device(), stream);
  const Pair version = max_version.value_or(Pair(0, 0));
  const bool is_versioned = version.first >= 1;
  const bool is_sub_byte = info(x.dtype()).bits < 8;
  const bool packs = is_sub_byte && version < Pair(1, 1);
  const bool hides_read_only = !is_versioned && !x.is_writable();
  if (copy == false && (packs || hides_read_only)) {
    dlpack::refuse(export_op, "copy=False, but this version of DLPack cannot show ",
                   packs ? "values padded to a byte" : "that memory is read-only");
  }
  // PyTorch aborts the process on a negative stride, so only copy=False hands one over.
  const bool copies = moves || copy.value_or(packs || hides_read_only || has_negative_stride(x));

  Offer offer = packs ? packed(x, is_versioned) : as_it_is(copies && !moves ? argand::copy(x) : x);
  offer.leaves_stream = x.device() == Device::cuda && stream && stream != dlpack::legacy_stream;
  if (offer.leaves_stream && stream != dlpack::no_ordering) {
    // Work that waits in a `Fuse` scope must reach our stream first.
    engine::settle(*view_of(offer.memory).storage, true);
    cuda::order_before(reinterpret_cast<void*>(*stream));
  }
  if (!is_versioned) return make_capsule<dlpack::Legacy>(offer, x.dtype(), 0);
  // Writes to a copy that nobody asked for would be lost.
  const bool is_writable = copies ? moves || copy.has_value() : x.is_writable();
  const std::uint64_t flags = (is_writable ? 0 : dlpack::read_only) |
                              (copies ? dlpack::copied : 0) |
                              (is_sub_byte && !packs ? dlpack::padded : 0);
  return make_capsule<dlpack::Versioned>(offer, x.dtype(), flags);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__dlpack__", to_capsule, nb::kw_only(), "stream"_a = nb::none(),
             "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  tensor.def("__dlpack_device__", device_of);
}

}  // namespace argand::python
