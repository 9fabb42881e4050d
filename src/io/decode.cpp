#include "io/decode.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "argand/backend.hpp"
#include "argand/cast.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "io/json.hpp"
#include "io/pieces.hpp"
#include "io/shared_owner.hpp"

namespace argand::io {
namespace {

constexpr std::int64_t huge_page = 2 << 20;
/// The most that one small tensor keeps alive.
constexpr std::int64_t max_slab_bytes = 8 << 20;
/// Reading this much that is not wanted costs about as much as another call.
constexpr std::int64_t skippable_bytes = 16 << 10;

using Jobs = std::vector<std::function<void()>>;

void run(const Jobs& jobs, const Source& source) {
  constexpr double jobs_per_grain = 1.0 / 400;  // Each reads up to a huge page.
  interruptible_for(std::ssize(jobs), source.is_stream() ? std::ssize(jobs) : jobs_per_grain,
                    [&](std::int64_t begin, std::int64_t end) {
                      for (std::int64_t i = begin; i < end; ++i) jobs[i]();
                    });
}

Strides dense_strides(const Shape& shape, bool column_major) {
  if (!column_major) return contiguous_strides(shape);
  Axes last_to_first;
  for (int axis = shape.size() - 1; axis >= 0; --axis) last_to_first.push_back(axis);
  return argand::dense_strides(shape, last_to_first);
}

/// The whole tensor in `storage`, laid out as in its file.
View file_view(const StoredTensor& tensor, std::shared_ptr<Storage> storage) {
  return {std::move(storage), 0, tensor.dtype, tensor.shape,
          dense_strides(tensor.shape, tensor.column_major)};
}

/// A view with no memory, for working out where elements lie.
View outline(const StoredTensor& tensor) {
  const std::int64_t bytes = tensor.shape.product() * itemsize(tensor.dtype);
  return file_view(tensor, std::make_shared<Storage>(bytes, Device::cpu));
}

Tensor borrow(const StoredTensor& tensor, std::byte* data, std::shared_ptr<void> memory,
              bool is_mapped) {
  auto owner = std::make_unique<SharedOwner>(std::move(memory), is_mapped);
  auto storage = std::make_shared<Storage>(data, tensor.bytes(), Device::cpu, std::move(owner));
  return make_tensor(file_view(tensor, std::move(storage)), !is_mapped);
}

template <class Word>
void swap_bytes(std::byte* data, std::int64_t bytes, Word (*swap)(Word)) {
  auto* words = reinterpret_cast<Word*>(data);
  std::transform(words, reinterpret_cast<Word*>(data + bytes), words, swap);
}

/// Puts values into this machine's byte order, and makes booleans 0 or 1.
void normalize(const StoredTensor& tensor, std::byte* data, std::int64_t bytes) {
  if (tensor.dtype == DType::bool_) {
    std::transform(data, data + bytes, data, [](std::byte b) { return std::min(b, std::byte{1}); });
  }
  if (!tensor.big_endian) return;
  const std::int64_t width = itemsize(real_type(tensor.dtype));
  if (width == 2) swap_bytes(data, bytes, +[](std::uint16_t w) { return __builtin_bswap16(w); });
  if (width == 4) swap_bytes(data, bytes, +[](std::uint32_t w) { return __builtin_bswap32(w); });
  if (width == 8) swap_bytes(data, bytes, +[](std::uint64_t w) { return __builtin_bswap64(w); });
}

/// Adds jobs that read part of a tensor's bytes. Each fills its own huge page, which is still in
/// the cache from being zeroed.
void add_reads(Jobs& jobs, const StoredTensor& tensor, std::int64_t start, std::byte* out,
               std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes;) {
    const auto used = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(out) % huge_page);
    const std::int64_t length = std::min(bytes - done, huge_page - used);
    jobs.emplace_back([&tensor, offset = tensor.offset + start + done, out, length] {
      tensor.source->read(offset, out, length);
      normalize(tensor, out, length);
    });
    out += length;
    done += length;
  }
}

void read_bytes(const StoredTensor& tensor, std::int64_t start, std::byte* out,
                std::int64_t bytes) {
  Jobs jobs;
  add_reads(jobs, tensor, start, out, bytes);
  run(jobs, *tensor.source);
}

/// Reads everything from the first element of `selection` to its last, and gives it that memory.
View read_span(const StoredTensor& tensor, View selection, ByteRange range) {
  const std::int64_t group = packing_group(tensor.dtype);
  const std::int64_t begin = (selection.offset + range.begin) / group * group;
  const std::int64_t bytes = round_up(selection.offset + range.end, group) - begin;
  selection.storage = std::make_shared<Storage>(bytes, Device::cpu);
  selection.storage->allocate();
  selection.offset -= begin;
  if (is_packed(tensor.dtype)) {
    const std::int64_t packed_size = file_bytes(tensor.dtype, bytes);
    const Buffer packed(packed_size);
    read_bytes(tensor, file_bytes(tensor.dtype, begin), packed.data(), packed_size);
    unpack_bits(packed.data(), selection.storage->data(), bytes, info(tensor.dtype).bits);
  } else {
    read_bytes(tensor, begin, selection.storage->data(), bytes);
  }
  return selection;
}

bool have_same_layout(const View& a, const View& b) {
  return a.dtype == b.dtype && broadcast_strides(a.shape, a.strides, a.shape) ==
                                   broadcast_strides(b.shape, b.strides, b.shape);
}

int slowest_axis(const View& view) {
  const auto step = [&](int axis) {
    return view.shape[axis] > 1 ? std::abs(view.strides[axis]) : 0;
  };
  int slowest = 0;
  for (int axis = 1; axis < view.shape.size(); ++axis) {
    if (step(axis) > step(slowest)) slowest = axis;
  }
  return slowest;
}

/// Halves a selection of the tensor's outline until each part is small and dense enough to read.
void read_selection(const StoredTensor& tensor, const View& selection, const View& destination) {
  const std::int64_t wanted = nbytes(selection);
  if (wanted == 0) return;
  const ByteRange range = byte_range(selection.shape, selection.strides, selection.dtype);
  const std::int64_t span = range.end - range.begin;
  const Device device = destination.device();
  const bool is_direct =
      span == wanted && !is_packed(tensor.dtype) && have_same_layout(selection, destination);
  if (is_direct && device == Device::cpu) {
    read_bytes(tensor, selection.offset + range.begin, destination.data() + range.begin, span);
  } else if (is_direct && span <= max_piece_bytes) {
    // The device takes this piece while the next is read.
    const Buffer piece(span);
    read_bytes(tensor, selection.offset + range.begin, piece.data(), span);
    backend_of(device).upload(destination.address() + range.begin, piece.data(), span);
  } else if (span <= max_piece_bytes && span <= 2 * wanted + skippable_bytes) {
    const Tensor target = make_tensor(destination);
    assign(target, to_device(make_tensor(read_span(tensor, selection, range)), device));
    engine::read(target);  // A `Fuse` scope would otherwise hold every piece until its end.
  } else {
    const int axis = slowest_axis(selection);
    const std::int64_t length = selection.shape[axis];
    std::array halves{std::pair{std::int64_t{0}, length / 2},
                      std::pair{length / 2, length - length / 2}};
    if (selection.strides[axis] < 0) std::swap(halves[0], halves[1]);
    for (const auto& [start, count] : halves) {
      read_selection(tensor, narrow(selection, axis, start, count),
                     narrow(destination, axis, start, count));
    }
  }
}

bool is_verbatim(const StoredTensor& tensor, const LoadOptions& options) {
  return options.dtype.value_or(tensor.dtype) == tensor.dtype && options.device == Device::cpu &&
         !is_packed(tensor.dtype) && tensor.bytes() > 0;
}

/// Undefined if the tensor is not to be mapped, or its bytes cannot be used where they lie.
Tensor try_map(const StoredTensor& tensor, const LoadOptions& options) {
  if (!options.mmap || !is_verbatim(tensor, options) || tensor.big_endian ||
      tensor.dtype == DType::bool_ ||
      tensor.offset % std::min<std::int64_t>(itemsize(tensor.dtype), 8) != 0) {
    return {};
  }
  const std::shared_ptr<std::byte> mapping = tensor.source->map();
  return mapping ? borrow(tensor, mapping.get() + tensor.offset, mapping, true) : Tensor();
}

Tensor allocate_result(const StoredTensor& tensor, const Shape& shape, const LoadOptions& options) {
  const DType dtype = options.dtype.value_or(tensor.dtype);
  if (is_complex(tensor.dtype) && !is_complex(dtype)) {
    fail<TypeError>(tensor.source->name(), "reading ", tensor.dtype, " tensor ", cited(tensor.name),
                    " as ", dtype, " would lose its imaginary part; take its real or abs");
  }
  View view = new_view(tensor.source->name(), shape, dtype, options.device);
  view.strides = dense_strides(shape, tensor.column_major);
  view.storage->allocate();
  return make_tensor(std::move(view));
}

/// A tensor's room in a slab. Padding means moving all that follows, so only a tensor of many
/// whole cache lines starts on one.
std::int64_t slab_place(std::int64_t used, const StoredTensor& tensor) {
  const bool fills_lines = tensor.bytes() >= 2048 && tensor.bytes() % Buffer::alignment == 0;
  return round_up(used, fills_lines ? Buffer::alignment : itemsize(tensor.dtype));
}

/// A slab is best ended just past a huge page, since its tail takes small and slow ones.
bool is_good_slab(std::int64_t used) { return used >= huge_page && used % huge_page <= used / 16; }

/// Reads small neighbours with one call into one block, which huge pages can back.
void read_slab(std::span<const StoredTensor> tensors, Tensor* results) {
  std::vector<std::int64_t> places;
  std::int64_t used = 0;
  for (const StoredTensor& tensor : tensors) {
    used = places.emplace_back(slab_place(used, tensor)) + tensor.bytes();
  }
  const auto slab = std::make_shared<Buffer>(used);
  const std::int64_t start = tensors.front().offset;
  tensors.front().source->read(start, slab->data(),
                               tensors.back().offset + tensors.back().bytes() - start);
  for (std::int64_t i = std::ssize(tensors) - 1; i >= 0; --i) {
    const StoredTensor& tensor = tensors[i];
    std::byte* data = slab->data() + places[i];
    if (places[i] != tensor.offset - start) {
      std::memmove(data, slab->data() + (tensor.offset - start), tensor.bytes());
    }
    normalize(tensor, data, tensor.bytes());
    results[i] = borrow(tensor, data, slab, false);
  }
}

/// How many of the first tensors make a slab.
std::size_t slab_count(std::span<const StoredTensor> tensors, const LoadOptions& options) {
  std::size_t count = 0;
  std::int64_t used = 0;
  std::int64_t next_offset = tensors.front().offset;
  for (const StoredTensor& tensor : tensors) {
    const std::int64_t end = slab_place(used, tensor) + tensor.bytes();
    if (is_good_slab(used) || end > max_slab_bytes || tensor.bytes() >= huge_page ||
        !is_verbatim(tensor, options) || tensor.source != tensors.front().source ||
        tensor.offset != next_offset) {
      break;
    }
    used = end;
    next_offset += tensor.bytes();
    ++count;
  }
  return count;
}

}  // namespace

std::vector<Tensor> read_tensors(std::span<const StoredTensor> tensors,
                                 const LoadOptions& options) {
  std::vector<Tensor> results(tensors.size());
  Jobs jobs;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const StoredTensor& tensor = tensors[i];
    if (options.mmap || !is_verbatim(tensor, options)) {
      results[i] = try_map(tensor, options);
      if (!results[i].defined()) results[i] = read_slice(tensor, {}, options);
    } else if (const std::size_t count = slab_count(tensors.subspan(i), options); count > 1) {
      jobs.emplace_back(
          [slab = tensors.subspan(i, count), out = &results[i]] { read_slab(slab, out); });
      i += count - 1;
    } else {
      results[i] = allocate_result(tensor, tensor.shape, options);
      add_reads(jobs, tensor, 0, view_of(results[i]).data(), tensor.bytes());
    }
  }
  if (!jobs.empty()) run(jobs, *tensors.front().source);
  return results;
}

Tensor read_slice(const StoredTensor& tensor, const std::vector<Index>& indices,
                  const LoadOptions& options) {
  if (const Tensor mapped = try_map(tensor, options); mapped.defined()) {
    return index(mapped, indices);
  }
  const Tensor selection = index(make_tensor(outline(tensor)), indices);
  Tensor result = allocate_result(tensor, selection.shape(), options);
  read_selection(tensor, view_of(selection), view_of(result));
  return result;
}

void read_into(const StoredTensor& tensor, std::byte* first, bool column_major) {
  const View whole = outline(tensor);
  View destination = whole;
  destination.storage = std::make_shared<Storage>(first, nbytes(whole), Device::cpu,
                                                  std::make_unique<SharedOwner>(nullptr, true));
  destination.strides = dense_strides(tensor.shape, column_major);
  read_selection(tensor, whole, destination);
}

}  // namespace argand::io
