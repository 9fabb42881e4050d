#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/stored.hpp"

namespace argand::io {

inline constexpr std::int64_t max_header_bytes = 100'000'000;
inline constexpr std::string_view metadata_key = "__metadata__";

/// The metadata key that names the complex tensors stored as pairs of reals. See docs/files.md.
inline constexpr std::string_view complex_key = "argand.complex";
inline constexpr std::int64_t complex_version = 1;

constexpr bool is_stored_as_pairs(DType dtype) { return info(dtype).safetensors_name.empty(); }

struct SafetensorsHeader {
  std::vector<StoredTensor> tensors;
  Metadata metadata;
};

/// The header as it is written, with each tensor checked against its own offsets alone.
SafetensorsHeader parse_safetensors_json(const Source& source, std::string_view json,
                                         std::int64_t data_start);

/// The header checked as a whole, with its tensors by offset and complex ones restored.
SafetensorsHeader read_safetensors_header(const Source& source);
Contents open_safetensors(std::unique_ptr<Source> source);

/// The layout that the official writer would choose.
FileLayout plan_safetensors(std::string_view subject, std::span<const TensorInfo> tensors,
                            const std::optional<Metadata>& metadata);

/// `file_bytes` for a shape not yet checked. Throws if packed values do not fill whole bytes.
std::int64_t checked_file_bytes(std::string_view subject, const TensorInfo& tensor);

}  // namespace argand::io
