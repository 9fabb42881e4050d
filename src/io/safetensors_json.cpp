#include <algorithm>

#include "core/parallel.hpp"
#include "io/json.hpp"
#include "io/safetensors.hpp"

namespace argand::io {
namespace {

using Kind = JsonValue::Kind;

/// Turns the values of a header into tensors, each checked against its own offsets.
class HeaderParser {
 public:
  HeaderParser(const Source& source, std::int64_t data_start)
      : source_(source), data_start_(data_start) {}

  SafetensorsHeader parse(std::string_view json) && {
    constexpr std::size_t typical_entry_bytes = 80;
    header_.tensors.reserve(std::min<std::size_t>(json.size() / typical_entry_bytes, 1 << 16));
    walk_json(source_.name(), json, [this](const JsonValue& value) {
      if (value.depth == 0 && value.kind != Kind::object) refuse("the header is not an object");
      if (value.depth == 1) begin_entry(value);
      if (value.depth == 2) in_tensor_ ? add_field(value) : add_metadata(value);
      if (value.depth == 3 && field_ != unknown) add_size(value);
    });
    end_entry();
    return std::move(header_);
  }

 private:
  enum Field : std::uint8_t { unknown = 0, dtype = 1, shape = 2, offsets = 4 };

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(source_.name(), "it is damaged: ", parts...);
  }

  [[noreturn]] void refuse_tensor(std::string_view problem) const {
    refuse("tensor ", cited(header_.tensors.back().name), " ", problem);
  }

  void begin_entry(const JsonValue& value) {
    end_entry();
    in_tensor_ = value.key != metadata_key;
    if (!in_tensor_) {
      if (std::exchange(has_metadata_, true)) refuse("it has duplicate metadata");
      if (value.kind != Kind::object && value.kind != Kind::null) {
        refuse("its metadata is not an object");
      }
      return;
    }
    if (header_.tensors.size() == max_tensor_count) {
      fail(source_.name(), "it has more than the limit of ", max_tensor_count, " tensors");
    }
    header_.tensors.emplace_back().name = value.key;
    if (value.kind != Kind::object) refuse_tensor("is not described by an object");
    seen_ = 0;
    range_ = {};
  }

  void add_metadata(const JsonValue& value) {
    if (value.kind != Kind::string) refuse("metadata ", cited(value.key), " is not a string");
    if (!header_.metadata.emplace(value.key, value.text).second) {
      refuse("it has duplicate metadata named ", cited(value.key));
    }
  }

  void add_field(const JsonValue& value) {
    field_ = value.key == "dtype"          ? dtype
             : value.key == "shape"        ? shape
             : value.key == "data_offsets" ? offsets
                                           : unknown;
    if (field_ == unknown) return;
    if ((seen_ & field_) != 0) refuse_tensor(text_of("has a duplicate ", value.key));
    seen_ |= field_;
    if (value.kind != (field_ == dtype ? Kind::string : Kind::array)) {
      refuse_tensor(text_of("has the wrong kind of value for its ", value.key));
    }
    if (field_ != dtype) return;
    const auto* row = std::ranges::find(dtype_table, value.text, &DTypeInfo::safetensors_name);
    if (row == dtype_table.end() || value.text.empty()) {
      fail(source_.name(), "tensor ", cited(header_.tensors.back().name), " has the unknown dtype ",
           cited(value.text));
    }
    header_.tensors.back().dtype = row->dtype;
  }

  void add_size(const JsonValue& value) {
    if (value.kind != Kind::size) {
      refuse_tensor("has a length or offset that is negative, fractional or too large");
    }
    if (field_ == offsets) {
      if (range_.size() == 2) refuse_tensor("has more than two data_offsets");
      range_.push_back(value.size);
      return;
    }
    Shape& lengths = header_.tensors.back().shape;
    if (lengths.size() == max_rank) {
      fail(source_.name(), "tensor ", cited(header_.tensors.back().name),
           " has more than the limit of ", max_rank, " axes");
    }
    lengths.push_back(value.size);
  }

  void end_entry() {
    if (!in_tensor_) return;
    if (seen_ != (dtype | shape | offsets) || range_.size() != 2) {
      refuse_tensor("lacks its dtype, its shape or its two data_offsets");
    }
    StoredTensor& tensor = header_.tensors.back();
    const std::int64_t bytes = checked_file_bytes(source_.name(), tensor);
    if (range_[1] - range_[0] != bytes || range_[1] > std::int64_t{1} << 62) {
      refuse_tensor(text_of("is ", tensor.dtype, " of shape ", tensor.shape, ", which takes ",
                            bytes, " bytes, but has the data_offsets ", range_));
    }
    tensor.offset = data_start_ + range_[0];
    tensor.source = &source_;
  }

  const Source& source_;
  std::int64_t data_start_;
  SafetensorsHeader header_;
  bool has_metadata_ = false;
  bool in_tensor_ = false;
  Field field_ = unknown;
  unsigned seen_ = 0;
  Dims range_;
};

/// Cuts an object where its members seem to end, and makes an object of each part. If every part is
/// then valid, the cuts did lie between members.
std::vector<std::string> split_object(std::string_view json) {
  constexpr std::size_t part_bytes = 64 << 10;
  std::vector<std::string> parts;
  for (std::size_t cut = 0; (cut = json.find(R"(]},")", part_bytes)) != std::string_view::npos;) {
    parts.push_back(text_of(parts.empty() ? "" : "{", json.substr(0, cut), "]}}"));
    json.remove_prefix(cut + 3);
  }
  if (!parts.empty()) parts.push_back(text_of("{", json));
  return parts;
}

/// Nothing if the header is short, or if a part is at fault and the whole must be judged.
std::optional<SafetensorsHeader> parse_in_parallel(const Source& source, std::string_view json,
                                                   std::int64_t data_start) {
  const std::vector<std::string> parts = split_object(json);
  if (parts.empty()) return {};
  std::vector<SafetensorsHeader> parsed(parts.size());
  try {
    parallel_for(std::ssize(parts), 1, [&](std::int64_t begin, std::int64_t end) {
      for (auto i = begin; i < end; ++i)
        parsed[i] = HeaderParser(source, data_start).parse(parts[i]);
    });
  } catch (const ValueError&) {
    return {};
  }
  std::size_t count = 0;
  for (const SafetensorsHeader& part : parsed) count += part.tensors.size();
  if (count > max_tensor_count) return {};
  SafetensorsHeader whole;
  whole.tensors.reserve(count);
  for (SafetensorsHeader& part : parsed) {
    if (!part.metadata.empty() && !whole.metadata.empty()) return {};
    whole.metadata.merge(part.metadata);
    std::ranges::move(part.tensors, std::back_inserter(whole.tensors));
  }
  return whole;
}

}  // namespace

SafetensorsHeader parse_safetensors_json(const Source& source, std::string_view json,
                                         std::int64_t data_start) {
  // With many small tensors, parsing takes longer than reading them.
  if (auto header = parse_in_parallel(source, json, data_start)) return std::move(*header);
  return HeaderParser(source, data_start).parse(json);
}

}  // namespace argand::io
