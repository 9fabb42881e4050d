#include "io/shards.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "io/diagnose.hpp"
#include "io/format.hpp"
#include "io/json.hpp"
#include "io/safetensors.hpp"

namespace argand::io {
namespace {

namespace fs = std::filesystem;
using Kind = JsonValue::Kind;

constexpr std::int64_t default_shard_size = 5'000'000'000;
constexpr std::size_t number_digits = 5;

/// The names of the tensors in each shard.
std::map<std::string, std::set<std::string>> parse_index(const Source& index) {
  if (index.size() > max_header_bytes) {
    fail(index.name(), "it is not a shard index: it exceeds ", max_header_bytes, " bytes");
  }
  const std::string json = index.text(0, index.size());
  if (const std::size_t first = json.find_first_not_of(" \t\r\n\xef\xbb\xbf");
      first == std::string::npos || json[first] != '{') {
    fail_if_mistaken(index, "a shard index");
  }
  std::map<std::string, std::set<std::string>> shards;
  std::size_t count = 0;
  bool has_map = false;
  bool in_map = false;
  walk_json(index.name(), json, [&](const JsonValue& value) {
    if (value.depth == 1) in_map = value.key == "weight_map" && value.kind == Kind::object;
    has_map |= in_map;
    if (value.depth != 2 || !in_map) return;
    if (value.kind != Kind::string) {
      fail(index.name(), "it is damaged: it gives no file name for tensor ", cited(value.key));
    }
    if (++count > max_tensor_count) {
      fail(index.name(), "it has more than the limit of ", max_tensor_count, " tensors");
    }
    shards[std::string(value.text)].emplace(value.key);
  });
  if (!has_map) fail(index.name(), "it is not a shard index: it has no weight_map");
  return shards;
}

std::string padded(std::size_t number) {
  const std::string digits = text_of(number);
  return std::string(number_digits - std::min(digits.size(), number_digits), '0') + digits;
}

std::string shard_name(std::string_view stem, std::size_t number, std::size_t count) {
  return text_of(stem, "-", padded(number), "-of-", padded(count), safetensors_suffix);
}

bool is_shard_name(std::string_view stem, std::string name) {
  if (!name.starts_with(stem)) return false;
  std::replace_if(
      name.begin() + std::ssize(stem), name.end(), [](char c) { return c >= '0' && c <= '9'; },
      '0');
  return name == shard_name(stem, 0, 0);
}

/// "model" for model.safetensors.index.json.
std::string shard_stem(fs::path index) {
  for (const std::string_view suffix :
       {std::string_view(".json"), {".index"}, safetensors_suffix}) {
    if (has_suffix(index, suffix)) index.replace_extension();
  }
  return index.filename();
}

}  // namespace

Contents open_shards(const fs::path& index) {
  return open_file_set(index, [](const Source& head) -> Contents {
    Contents::Sources sources;
    SafetensorsHeader all;
    for (auto& [file, names] : parse_index(head)) {
      const Source& shard = *sources.emplace_back(open_member(head, file));
      SafetensorsHeader header = read_safetensors_header(shard);
      std::set<std::string> missing = names;
      for (StoredTensor& tensor : header.tensors) {
        missing.erase(tensor.name);
        if (names.contains(tensor.name)) all.tensors.push_back(std::move(tensor));
      }
      if (!missing.empty()) {
        fail(shard.name(), "it lacks tensor ", cited(*missing.begin()), ", which ", head.name(),
             " says it holds");
      }
      all.metadata.merge(header.metadata);
    }
    return {head.name(), std::move(sources), std::move(all.tensors), std::move(all.metadata)};
  });
}

SavePlan plan_shards(const fs::path& index, std::span<const TensorInfo> tensors,
                     const SaveOptions& options) {
  const std::int64_t limit = options.max_shard_size.value_or(default_shard_size);
  if (limit < 1) fail(index.native(), "max_shard_size must be positive, but is ", limit);
  std::vector<std::span<const TensorInfo>> groups;
  std::int64_t room = 0;
  for (const TensorInfo& tensor : tensors) {
    const std::int64_t bytes = checked_file_bytes(index.native(), tensor);
    if (groups.empty() || bytes > room) {
      groups.emplace_back(&tensor, 0);
      room = limit;
    }
    groups.back() = {groups.back().data(), groups.back().size() + 1};
    room -= bytes;
  }

  SavePlan plan;
  const std::string stem = shard_stem(index);
  if (has_controls(stem))
    fail(index.native(), "an index cannot name files with control characters");
  std::set<std::string> names;
  for (const auto group : groups) {
    const fs::path path = index.parent_path() / shard_name(stem, names.size() + 1, groups.size());
    names.insert(path.filename());
    plan.files.push_back({path, plan_safetensors(path.native(), group, options.metadata)});
  }
  plan.head = plan_index(index, plan.files);
  plan.head->is_stale = [stem, names](const std::string& name) {
    return is_shard_name(stem, name) && !names.contains(name);
  };
  return plan;
}

Head plan_index(const fs::path& index, const std::vector<PlannedFile>& files) {
  std::map<std::string, std::size_t> shard_of;
  std::vector<std::string> file_names;
  std::int64_t total = 0;
  for (const PlannedFile& file : files) {
    for (const StoredTensor& tensor : file.layout.tensors) {
      shard_of.emplace(tensor.name, file_names.size());
      total += tensor.bytes();
    }
    file_names.push_back(file.path.filename());
  }
  const auto describe = [subject = index.native(), shard_of = std::move(shard_of),
                         total](const std::vector<std::string>& names) {
    std::string entries;
    for (const auto& [name, shard] : shard_of) {
      entries += text_of(entries.empty() ? "" : ",", "\n    ", json_string(subject, name), ": ",
                         json_string(subject, names[shard]));
    }
    return text_of("{\n  \"metadata\": {\n    \"total_size\": ", total,
                   "\n  },\n  \"weight_map\": {", entries, "\n  }\n}\n");
  };
  return {fs::absolute(index), describe(file_names), describe};
}

}  // namespace argand::io
