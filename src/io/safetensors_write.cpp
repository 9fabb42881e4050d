#include <algorithm>
#include <array>

#include "core/layout.hpp"
#include "io/json.hpp"
#include "io/safetensors.hpp"

namespace argand::io {
namespace {

/// The official writer puts later dtypes first, which keeps every tensor aligned.
constexpr auto official_ranking = std::to_array<std::string_view>(
    {"BOOL",    "F4",          "F6_E2M3",     "F6_E3M2", "U8",  "I8",  "F8_E5M2", "F8_E4M3",
     "F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ", "I16",     "U16", "F16", "BF16",    "I32",
     "U32",     "F32",         "C64",         "F64",     "I64", "U64"});

std::string_view stored_name(DType dtype) {
  return info(is_stored_as_pairs(dtype) ? real_type(dtype) : dtype).safetensors_name;
}

std::vector<StoredTensor> in_official_order(std::span<const TensorInfo> tensors) {
  std::vector<std::pair<std::ptrdiff_t, const TensorInfo*>> ranked;
  for (const TensorInfo& tensor : tensors) {
    const auto* rank = std::ranges::find(official_ranking, stored_name(tensor.dtype));
    ranked.emplace_back(rank - official_ranking.begin(), &tensor);
  }
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first > b.first : a.second->name < b.second->name;
  });
  std::vector<StoredTensor> ordered;
  ordered.reserve(ranked.size());
  for (const auto& [rank, tensor] : ranked) ordered.push_back({*tensor});
  return ordered;
}

void add_member(std::string& object, std::string_view subject, std::string_view key,
                std::string_view value) {
  object += text_of(object == "{" ? "" : ",", json_string(subject, key), ":", value);
}

std::string json_object(std::string_view subject, const Metadata& strings) {
  std::string object = "{";
  for (const auto& [key, value] : strings) {
    add_member(object, subject, key, json_string(subject, value));
  }
  return object + "}";
}

std::optional<Metadata> with_complex_names(std::string_view subject,
                                           std::span<const TensorInfo> tensors,
                                           std::optional<Metadata> metadata) {
  const std::string key(complex_key);
  if (metadata && metadata->contains(key)) {
    fail(subject, "the metadata key ", key, " is reserved for Argand's complex dtypes");
  }
  Metadata names;
  for (const TensorInfo& tensor : tensors) {
    if (is_stored_as_pairs(tensor.dtype)) names.emplace(tensor.name, name(tensor.dtype));
  }
  if (names.empty()) return metadata;
  if (!metadata) metadata.emplace();
  metadata->emplace(key, text_of(R"({"version":)", complex_version, R"(,"tensors":)",
                                 json_object(subject, names), "}"));
  return metadata;
}

std::string describe(std::string_view subject, const StoredTensor& tensor) {
  Shape shape = tensor.shape;
  if (is_stored_as_pairs(tensor.dtype)) shape.push_back(2);
  checked_nbytes(subject, shape, real_type(tensor.dtype));
  std::string lengths;
  for (const std::int64_t length : shape) lengths += text_of(lengths.empty() ? "" : ",", length);
  return text_of(R"({"dtype":")", stored_name(tensor.dtype), R"(","shape":[)", lengths,
                 R"(],"data_offsets":[)", tensor.offset, ",", tensor.offset + tensor.bytes(), "]}");
}

}  // namespace

FileLayout plan_safetensors(std::string_view subject, std::span<const TensorInfo> tensors,
                            const std::optional<Metadata>& metadata) {
  if (tensors.size() > max_tensor_count) {
    fail(subject, tensors.size(), " tensors are more than the limit of ", max_tensor_count);
  }
  FileLayout layout{{}, in_official_order(tensors)};
  std::string json = "{";
  if (const auto complete = with_complex_names(subject, tensors, metadata)) {
    add_member(json, subject, metadata_key, json_object(subject, *complete));
  }
  std::int64_t end = 0;
  for (StoredTensor& tensor : layout.tensors) {
    if (tensor.name == metadata_key) fail(subject, "a tensor may not be named ", metadata_key);
    const std::int64_t bytes = checked_file_bytes(subject, tensor);
    if (bytes > (std::int64_t{1} << 62) - end) fail(subject, "it would exceed 2^62 bytes");
    tensor.offset = std::exchange(end, end + bytes);
    add_member(json, subject, tensor.name, describe(subject, tensor));
  }
  json += '}';
  const std::int64_t length = round_up(std::ssize(json), 8);
  if (length > max_header_bytes) {
    fail(subject, "its header would take ", length, " bytes, more than the limit of ",
         max_header_bytes);
  }
  json.resize(length, ' ');
  layout.header.assign(reinterpret_cast<const char*>(&length), sizeof length).append(json);
  for (StoredTensor& tensor : layout.tensors) tensor.offset += std::ssize(layout.header);
  return layout;
}

}  // namespace argand::io
