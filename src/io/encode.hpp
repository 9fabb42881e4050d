#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/function_ref.hpp"
#include "core/view.hpp"
#include "io/staged_file.hpp"
#include "io/stored.hpp"

namespace argand::io {

/// From tensors, whole or in pieces, to the bytes of planned files, in bounded memory.
class Encoder {
 public:
  explicit Encoder(std::string subject) : subject_(std::move(subject)) {}

  /// Writes the header and awaits the tensors.
  void add_file(Sink& sink, FileLayout layout);

  /// See `Writer::write`. After a failure to write, nothing more can be appended or finished.
  void append(std::string_view name, const Tensor& piece);
  /// Writes the box whose first element is at `corner`. The caller must cover the tensor exactly
  /// once with boxes, and not append to it. Not for packed dtypes.
  void place(std::string_view name, const Dims& corner, const Tensor& box);
  /// Appends every tensor, whole, in the files' order.
  void append_all(const TensorMap& tensors);

  /// Throws if a tensor is incomplete.
  void finish();

 private:
  struct Slot {
    StoredTensor tensor;
    Sink* sink;
    std::int64_t elements = 0;
    /// 4- or 6-bit values that do not yet fill whole bytes.
    std::vector<std::byte> leftover = {};
  };

  Slot& find(std::string_view name) const;
  void require_intact() const;
  void append(Slot& slot, const Tensor& piece);
  void check_fit(const Slot& slot, const Tensor& piece) const;
  void append_view(Slot& slot, const View& view);
  void append_dense(Slot& slot, const View& view);
  void put(Sink& sink, std::int64_t offset, std::span<const std::byte> bytes);
  void flush();

  std::string subject_;
  std::deque<Slot> slots_;
  std::unordered_map<std::string_view, Slot*> by_name_;
  bool is_broken_ = false;

  /// Small neighbouring writes, gathered into one.
  std::vector<std::byte> batch_;
  Sink* batch_sink_ = nullptr;
  std::int64_t batch_offset_ = 0;
};

std::vector<TensorInfo> describe(const TensorMap& tensors);

/// Writes safetensors into memory that `allocate` gives for the size.
void encode_bytes(const TensorMap& tensors, const std::optional<Metadata>& metadata,
                  FunctionRef<std::byte*(std::int64_t)> allocate);

}  // namespace argand::io
