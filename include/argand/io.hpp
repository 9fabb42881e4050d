#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "argand/tensor.hpp"
#include "argand/views.hpp"

// A path's extension gives its format: .safetensors, .safetensors.index.json (shards), .npy, or
// BART's .cfl and .hdr. Bad content throws `ValueError`, and the system's refusal `FileError`.

namespace argand {

namespace io {
class Contents;
class Encoder;
class PendingSave;
}  // namespace io

using TensorMap = std::map<std::string, Tensor>;
using Metadata = std::map<std::string, std::string>;

/// The name of the tensor in a format that has no names, and of a tensor saved without one.
inline constexpr std::string_view default_tensor_name = "data";

struct TensorInfo {
  std::string name;
  DType dtype = DType::float32;
  Shape shape;
};

struct LoadOptions {
  /// Converts values as they are read.
  std::optional<DType> dtype = {};
  Device device = Device::cpu;
  /// Gives read-only views of the mapped file wherever its bytes can be used as they are.
  bool mmap = false;
};

struct SaveOptions {
  /// For safetensors only.
  std::optional<Metadata> metadata = {};
  /// Splits safetensors into shards of at most this many bytes of data, and writes their index. A
  /// larger tensor gets a shard to itself.
  std::optional<std::int64_t> max_shard_size = {};
};

/// The tensor of a file that holds exactly one.
Tensor load(const std::filesystem::path& path, const LoadOptions& options = {});
/// Every tensor, by name.
TensorMap load_all(const std::filesystem::path& path, const LoadOptions& options = {});

/// Writes a file. Whatever interrupts it, `path` loads as wholly old or wholly new.
void save(const std::filesystem::path& path, const Tensor& tensor, const SaveOptions& options = {});
void save(const std::filesystem::path& path, const TensorMap& tensors,
          const SaveOptions& options = {});

/// safetensors in memory. The tensors never refer to `bytes`.
TensorMap load_bytes(std::span<const std::byte> bytes, const LoadOptions& options = {});
/// The bytes that `save` would write to a .safetensors file.
std::vector<std::byte> save_bytes(const TensorMap& tensors,
                                  const std::optional<Metadata>& metadata = {});

/// Replaces the metadata of a safetensors file, or of every shard, as safely as `save`.
void set_metadata(const std::filesystem::path& path, const Metadata& metadata);

/// An open file of which only the header has been read. A later save to its path does not affect
/// it. Threads may share it.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);

  /// In the file's order.
  std::vector<TensorInfo> tensors() const;
  const Metadata& metadata() const;
  /// Without a name, the file must hold exactly one tensor.
  const TensorInfo& info(std::optional<std::string_view> name = {}) const;

  /// A whole tensor.
  Tensor read(std::string_view name, const LoadOptions& options = {}) const;
  /// Reads only what `index(tensor, indices)` would select.
  Tensor read_slice(std::string_view name, const std::vector<Index>& indices,
                    const LoadOptions& options = {}) const;

  /// For Argand's own layers.
  const io::Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const io::Contents> contents_;
};

/// Saves data too large for memory, piece by piece. Nothing changes at `path` until `commit`.
class Writer {
 public:
  Writer(const std::filesystem::path& path, const std::vector<TensorInfo>& tensors,
         const SaveOptions& options = {});
  Writer(Writer&& other) noexcept;
  Writer& operator=(Writer&& other) noexcept;
  ~Writer();

  /// Appends to a tensor along its first axis, or in a .cfl its last. A piece may lack leading axes
  /// (in a .cfl, trailing ones). Tensors may come in any order.
  void write(std::string_view name, const Tensor& piece);

  /// Throws if a tensor is incomplete.
  void commit();

  /// For Argand's own layers.
  io::Encoder& encoder() const;

 private:
  std::unique_ptr<io::PendingSave> pending_;
};

}  // namespace argand
