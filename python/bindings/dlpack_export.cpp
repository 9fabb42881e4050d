#include <nanobind/stl/pair.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "argand/cast.hpp"
#include "core/bit_packing.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "dlpack.hpp"
#include "engine/access.hpp"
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
};

Offer as_it_is(const Tensor& x) { return {x, x.shape(), x.strides()}; }

/// PyTorch knows F4 only as pairs along the last axis.
Offer packed(const Tensor& x, bool in_pairs) {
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
    explicit Context(const Offer& offer) : exported(offer.memory, offer.shape, offer.strides) {}
    Export exported;
    Managed managed{};
  };
  auto context = std::make_unique<Context>(offer);
  Managed& managed = context->managed;
  managed.tensor = {.data = view_of(offer.memory).data(),
                    .device = {dlpack::cpu, 0},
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

nb::object to_capsule(const Tensor& tensor, std::optional<std::int64_t> stream,
                      std::optional<Pair> max_version, std::optional<Pair> device,
                      std::optional<bool> copy) {
  if (stream && stream != -1)
    dlpack::refuse(export_op, "a CPU tensor takes no stream, but got ", *stream);
  if (device && device != Pair(dlpack::cpu, 0)) {
    dlpack::refuse(export_op, "a CPU tensor cannot be exported to device type ", device->first);
  }
  const Tensor x = tensor.detach();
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
  const bool copies = copy.value_or(packs || hides_read_only || has_negative_stride(x));

  const Offer offer = packs ? packed(x, is_versioned) : as_it_is(copies ? argand::copy(x) : x);
  if (!is_versioned) return make_capsule<dlpack::Legacy>(offer, x.dtype(), 0);
  // Writes to a copy that nobody asked for would be lost.
  const bool is_writable = copies ? copy.has_value() : x.is_writable();
  const std::uint64_t flags = (is_writable ? 0 : dlpack::read_only) |
                              (copies ? dlpack::copied : 0) |
                              (is_sub_byte && !packs ? dlpack::padded : 0);
  return make_capsule<dlpack::Versioned>(offer, x.dtype(), flags);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  tensor.def("__dlpack__", to_capsule, nb::kw_only(), "stream"_a = nb::none(),
             "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  tensor.def("__dlpack_device__", [](const Tensor& /*x*/) { return Pair(dlpack::cpu, 0); });
}

}  // namespace argand::python
