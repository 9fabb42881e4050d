#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "argand/io.hpp"
#include "core/bit_packing.hpp"
#include "io/source.hpp"

// Every format comes down to this: a header that says where dense tensors lie in some bytes.

namespace argand::io {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::size_t max_tensor_count = 1'000'000;

constexpr bool is_packed(DType dtype) { return info(dtype).bits < 8; }

/// The fewest elements that fill whole bytes in a file.
constexpr std::int64_t packing_group(DType dtype) { return 8 / std::gcd(info(dtype).bits, 8); }

/// The bytes that `count` elements take in a file.
constexpr std::int64_t file_bytes(DType dtype, std::int64_t count) {
  return is_packed(dtype) ? packed_bytes(count, info(dtype).bits) : count * itemsize(dtype);
}

/// Whether complex64 holds every value of `dtype` exactly.
constexpr bool fits_complex64(DType dtype) {
  return itemsize(dtype) <= 2 || real_type(compute_type(dtype)) == DType::float32;
}

struct StoredTensor : TensorInfo {
  std::int64_t offset = 0;
  bool column_major = false;
  bool big_endian = false;
  const Source* source = nullptr;  ///< Null while it is yet to be written.

  std::int64_t bytes() const { return file_bytes(dtype, shape.product()); }
};

/// One file: its bytes before the data, and its tensors by offset.
struct FileLayout {
  std::string header;
  std::vector<StoredTensor> tensors;

  std::int64_t size() const {
    return tensors.empty() ? std::ssize(header) : tensors.back().offset + tensors.back().bytes();
  }
};

/// The checked header of a file, or of the several files that make one.
class Contents {
 public:
  using Sources = std::vector<std::unique_ptr<Source>>;

  /// Throws if a name is repeated.
  Contents(std::string name, Sources sources, std::vector<StoredTensor> tensors,
           Metadata metadata = {});
  Contents(std::unique_ptr<Source> source, std::vector<StoredTensor> tensors,
           Metadata metadata = {});
  Contents(Contents&&) = default;
  Contents& operator=(Contents&&) = default;
  ~Contents() = default;

  const std::string& name() const { return name_; }
  const Sources& sources() const { return sources_; }
  /// By source, and then by offset.
  const std::vector<StoredTensor>& tensors() const { return tensors_; }
  const Metadata& metadata() const { return metadata_; }

  /// The named tensor, or else the only one.
  const StoredTensor& find(std::optional<std::string_view> name) const;

 private:
  /// Where in `by_name_` the tensor is, or would go.
  std::size_t slot_of(std::string_view name) const;

  std::string name_;
  Sources sources_;
  std::vector<StoredTensor> tensors_;
  Metadata metadata_;
  /// An open-addressed table: a node for each name would cost a tenth of loading small tensors.
  std::vector<const StoredTensor*> by_name_;
};

}  // namespace argand::io
