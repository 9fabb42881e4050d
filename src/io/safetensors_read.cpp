#include <algorithm>
#include <cstring>
#include <map>

#include "core/layout.hpp"
#include "io/diagnose.hpp"
#include "io/json.hpp"
#include "io/safetensors.hpp"

namespace argand::io {
namespace {

using Kind = JsonValue::Kind;

constexpr std::int64_t length_bytes = sizeof(std::uint64_t);

std::int64_t read_header_length(const Source& source) {
  const std::string start = source.text(0, length_bytes + 1);
  std::uint64_t length = 0;
  std::memcpy(&length, start.data(), std::min(start.size(), sizeof length));
  const bool opens_json = start.find_first_of("{ \t\r\n", length_bytes) != std::string::npos;
  if (!opens_json || length > max_header_bytes) {
    fail_if_mistaken(source, "a safetensors file");
    require_size(source, length_bytes + 2, "even a header with no tensors");
    if (!opens_json) fail(source.name(), "it is not a safetensors file: it has no JSON header");
    fail(source.name(), "it is damaged or not a safetensors file: its header would take ", length,
         " bytes, more than the limit of ", max_header_bytes);
  }
  require_size(source, length_bytes + static_cast<std::int64_t>(length), "its header alone");
  return static_cast<std::int64_t>(length);
}

/// Sorts the tensors by offset, and checks that they cover the data exactly.
void check_coverage(const Source& source, std::vector<StoredTensor>& tensors, std::int64_t start) {
  const auto is_before = [](const StoredTensor& a, const StoredTensor& b) {
    return a.offset != b.offset ? a.offset < b.offset : a.bytes() < b.bytes();
  };
  if (!std::ranges::is_sorted(tensors, is_before)) std::ranges::sort(tensors, is_before);
  std::int64_t end = start;
  for (const StoredTensor& tensor : tensors) {
    if (tensor.offset != end) {
      fail(source.name(), "it is damaged: tensor ", cited(tensor.name),
           tensor.offset < end ? " overlaps another" : " follows a gap", ", starting at offset ",
           tensor.offset - start, " and not ", end - start);
    }
    end += tensor.bytes();
  }
  require_size(source, end, "its header says that it");
  if (source.size() > end) {
    fail(source.name(), "it is damaged: it has ", source.size(), " bytes, but its tensors end at ",
         end, ", which leaves trailing bytes");
  }
}

/// The dtype names under `complex_key`, by tensor.
Metadata parse_complex_names(const std::string& subject, std::string_view json) {
  Metadata names;
  std::int64_t version = 0;
  bool in_tensors = false;
  walk_json(subject, json, [&](const JsonValue& value) {
    if (value.depth == 1) in_tensors = value.key == "tensors" && value.kind == Kind::object;
    if (value.depth == 1 && value.key == "version") version = value.size;
    if (value.depth == 2 && in_tensors) names.emplace(value.key, value.text);
  });
  if (version != complex_version) {
    fail(subject, "it is of version ", version, ", but this Argand reads version ",
         complex_version);
  }
  return names;
}

/// Turns pairs of reals back into the complex tensors that the metadata names.
void restore_complex(const Source& source, SafetensorsHeader& header) {
  const auto entry = header.metadata.extract(std::string(complex_key));
  if (entry.empty()) return;
  const std::string subject = text_of(source.name(), ": metadata ", complex_key);
  const Metadata names = parse_complex_names(subject, entry.mapped());
  for (StoredTensor& tensor : header.tensors) {
    const auto named = names.find(tensor.name);
    if (named == names.end()) continue;
    const std::optional<DType> dtype = dtype_from_name(named->second);
    if (!dtype || !is_complex(*dtype) || real_type(*dtype) != tensor.dtype ||
        tensor.shape.empty() || tensor.shape.back() != 2) {
      fail(subject, "it calls tensor ", cited(tensor.name), " ", cited(named->second),
           ", but the tensor is ", tensor.dtype, " of shape ", tensor.shape);
    }
    tensor.dtype = *dtype;
    tensor.shape.pop_back();
  }
}

}  // namespace

std::int64_t checked_file_bytes(std::string_view subject, const TensorInfo& tensor) {
  const std::int64_t count =
      checked_nbytes(subject, tensor.shape, tensor.dtype) / itemsize(tensor.dtype);
  if (is_packed(tensor.dtype) && count % packing_group(tensor.dtype) != 0) {
    fail(subject, "tensor ", cited(tensor.name), " has ", count, " values of ", tensor.dtype,
         ", which do not fill whole bytes; safetensors needs a multiple of ",
         packing_group(tensor.dtype));
  }
  return file_bytes(tensor.dtype, count);
}

SafetensorsHeader read_safetensors_header(const Source& source) {
  const std::int64_t length = read_header_length(source);
  SafetensorsHeader header =
      parse_safetensors_json(source, source.text(length_bytes, length), length_bytes + length);
  check_coverage(source, header.tensors, length_bytes + length);
  restore_complex(source, header);
  return header;
}

Contents open_safetensors(std::unique_ptr<Source> source) {
  SafetensorsHeader header = read_safetensors_header(*source);
  return {std::move(source), std::move(header.tensors), std::move(header.metadata)};
}

}  // namespace argand::io
