#include "io/encode.hpp"

#include <algorithm>

#include "argand/cast.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "io/json.hpp"
#include "io/pieces.hpp"
#include "io/safetensors.hpp"

namespace argand::io {
namespace {

constexpr std::int64_t batch_bytes = 512 << 10;

class MemorySink final : public Sink {
 public:
  explicit MemorySink(std::byte* data) : data_(data) {}

  void write(std::int64_t offset, std::span<const std::byte> bytes) override {
    parallel_for(std::ssize(bytes), batch_bytes, [&](std::int64_t begin, std::int64_t end) {
      std::copy(bytes.begin() + begin, bytes.begin() + end, data_ + offset + begin);
    });
  }

 private:
  std::byte* data_;
};

/// From the file's slowest axis to its fastest.
Dims in_file_order(Dims dims, const StoredTensor& tensor) {
  if (tensor.column_major) std::reverse(dims.begin(), dims.end());
  return dims;
}

View in_file_order(View view, const StoredTensor& tensor) {
  view.shape = in_file_order(view.shape, tensor);
  view.strides = in_file_order(view.strides, tensor);
  return view;
}

/// Row-major, in host memory, and ready to read.
Tensor dense_copy(std::string_view subject, const View& view, DType dtype) {
  Tensor dense = allocate_tensor(subject, view.shape, dtype);
  assign(dense, to_device(make_tensor(view), Device::cpu));
  engine::read(dense);
  return dense;
}

}  // namespace

void Encoder::add_file(Sink& sink, FileLayout layout) {
  put(sink, 0, std::as_bytes(std::span(layout.header)));
  for (StoredTensor& tensor : layout.tensors) {
    Slot& slot = slots_.emplace_back(Slot{std::move(tensor), &sink});
    if (!by_name_.emplace(slot.tensor.name, &slot).second) {
      fail(subject_, "two tensors are named ", cited(slot.tensor.name));
    }
  }
}

void Encoder::append(std::string_view name, const Tensor& piece) { append(find(name), piece); }

void Encoder::place(std::string_view name, const Dims& corner, const Tensor& box) {
  Slot& slot = find(name);
  const StoredTensor& tensor = slot.tensor;
  const Tensor dense = dense_copy(subject_, in_file_order(engine::read(box), tensor), tensor.dtype);
  const Shape& extent = dense.shape();
  const Dims first = in_file_order(corner, tensor);
  const Strides strides = contiguous_strides(in_file_order(tensor.shape, tensor));
  const std::int64_t row_bytes = extent.back() * itemsize(tensor.dtype);
  for (std::int64_t row = 0; row < dense.size() / extent.back(); ++row) {
    std::int64_t position = first.back();
    for (std::int64_t axis = extent.size() - 2, rest = row; axis >= 0; rest /= extent[axis--]) {
      position += (first[axis] + rest % extent[axis]) * strides[axis];
    }
    put(*slot.sink, tensor.offset + position * itemsize(tensor.dtype),
        std::span(view_of(dense).data() + row * row_bytes, row_bytes));
  }
  slot.elements += dense.size();
}

void Encoder::append_all(const TensorMap& tensors) {
  for (Slot& slot : slots_) append(slot, tensors.at(slot.tensor.name));
}

void Encoder::finish() {
  require_intact();
  for (const Slot& slot : slots_) {
    if (slot.elements != slot.tensor.shape.product()) {
      fail(subject_, "tensor ", cited(slot.tensor.name), " is incomplete: ", slot.elements,
           " of its ", slot.tensor.shape.product(), " values were written");
    }
  }
  flush();
}

Encoder::Slot& Encoder::find(std::string_view name) const {
  const auto entry = by_name_.find(name);
  if (entry == by_name_.end()) fail(subject_, "no tensor named ", cited(name), " was declared");
  return *entry->second;
}

void Encoder::require_intact() const {
  if (is_broken_) fail(subject_, "an earlier write failed, so this save cannot go on");
}

void Encoder::append(Slot& slot, const Tensor& piece) {
  require_intact();
  check_fit(slot, piece);
  const View view = in_file_order(engine::read(piece), slot.tensor);
  is_broken_ = true;
  if (piece.size() > 0) append_view(slot, view);
  is_broken_ = false;
}

void Encoder::check_fit(const Slot& slot, const Tensor& piece) const {
  const StoredTensor& tensor = slot.tensor;
  if (piece.dtype() != tensor.dtype &&
      !(tensor.dtype == DType::complex64 && fits_complex64(piece.dtype()))) {
    fail<TypeError>(subject_, "tensor ", cited(tensor.name), " is ", tensor.dtype,
                    ", but a piece of it is ", piece.dtype());
  }
  const Shape whole = in_file_order(tensor.shape, tensor);
  const Shape part = in_file_order(piece.shape(), tensor);
  const Shape block(part.begin() + std::min(part.size(), 1), part.end());
  if (part.size() > whole.size() ||
      !std::equal(block.begin(), block.end(), whole.end() - block.size()) ||
      slot.elements % std::max<std::int64_t>(block.product(), 1) != 0 ||
      piece.size() > whole.product() - slot.elements) {
    fail(subject_, "a piece of shape ", piece.shape(), " does not fit tensor ", cited(tensor.name),
         " of shape ", tensor.shape, " after its first ", slot.elements, " values");
  }
}

void Encoder::append_view(Slot& slot, const View& view) {
  const DType dtype = slot.tensor.dtype;
  const bool is_dense = view.dtype == dtype && view.device() == Device::cpu &&
                        is_contiguous(view.shape, view.strides);
  const std::int64_t bytes = view.shape.product() * itemsize(dtype);
  if (is_dense && (!is_packed(dtype) || bytes <= max_piece_bytes)) {
    append_dense(slot, view);
  } else if (bytes <= max_piece_bytes) {
    append_dense(slot, view_of(dense_copy(subject_, view, dtype)));
  } else {
    int axis = 0;
    while (view.shape[axis] == 1) ++axis;
    const std::int64_t length = view.shape[axis];
    const std::int64_t step = std::max<std::int64_t>(max_piece_bytes / (bytes / length), 1);
    for (std::int64_t start = 0; start < length; start += step) {
      append_view(slot, narrow(view, axis, start, std::min(step, length - start)));
    }
  }
}

void Encoder::append_dense(Slot& slot, const View& view) {
  const DType dtype = view.dtype;
  const std::span<const std::byte> values(view.data(), nbytes(view));
  std::vector<std::byte>& codes = slot.leftover;
  const std::int64_t offset =
      slot.tensor.offset + file_bytes(dtype, slot.elements - std::ssize(codes));
  if (is_packed(dtype)) {
    codes.insert(codes.end(), values.begin(), values.end());
    const std::int64_t count = std::ssize(codes) / packing_group(dtype) * packing_group(dtype);
    const Buffer packed(file_bytes(dtype, count));
    pack_bits(codes.data(), packed.data(), count, info(dtype).bits);
    put(*slot.sink, offset, std::span(packed.data(), file_bytes(dtype, count)));
    codes = std::vector(codes.begin() + count, codes.end());
  } else {
    put(*slot.sink, offset, values);
  }
  slot.elements += view.shape.product();
}

void Encoder::put(Sink& sink, std::int64_t offset, std::span<const std::byte> bytes) {
  if (&sink != batch_sink_ || offset != batch_offset_ + std::ssize(batch_) ||
      std::ssize(batch_) + std::ssize(bytes) > batch_bytes) {
    flush();
    batch_sink_ = &sink;
    batch_offset_ = offset;
  }
  if (std::ssize(bytes) > batch_bytes / 2) {
    sink.write(offset, bytes);
  } else {
    batch_.insert(batch_.end(), bytes.begin(), bytes.end());
  }
}

void Encoder::flush() {
  if (!batch_.empty()) batch_sink_->write(batch_offset_, batch_);
  batch_.clear();
}

std::vector<TensorInfo> describe(const TensorMap& tensors) {
  std::vector<TensorInfo> descriptions;
  descriptions.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    descriptions.push_back({name, tensor.dtype(), tensor.shape()});
  }
  return descriptions;
}

void encode_bytes(const TensorMap& tensors, const std::optional<Metadata>& metadata,
                  FunctionRef<std::byte*(std::int64_t)> allocate) {
  const std::string subject = "save_bytes";
  FileLayout layout = plan_safetensors(subject, describe(tensors), metadata);
  MemorySink sink(allocate(layout.size()));
  Encoder encoder(subject);
  encoder.add_file(sink, std::move(layout));
  encoder.append_all(tensors);
  encoder.finish();
}

}  // namespace argand::io
