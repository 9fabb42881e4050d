#include "io/format.hpp"

#include <algorithm>

#include "io/cfl.hpp"
#include "io/npy.hpp"
#include "io/safetensors.hpp"
#include "io/shards.hpp"

namespace argand::io {

namespace fs = std::filesystem;

bool has_suffix(const fs::path& path, std::string_view suffix) {
  const std::string_view text = path.native();
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return text.size() >= suffix.size() &&
         std::ranges::equal(text.substr(text.size() - suffix.size()), suffix, {}, lower);
}

bool is_present(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

Format format_of(const fs::path& path) {
  if (has_suffix(path, safetensors_suffix)) return Format::safetensors;
  if (has_suffix(path, ".json")) return Format::shards;
  if (has_suffix(path, ".npy")) return Format::npy;
  if (has_suffix(path, ".cfl") || has_suffix(path, ".hdr")) return Format::cfl;
  return Format::unknown;
}

fs::path locate(fs::path path) {
  std::error_code error;
  const bool is_folder = fs::is_directory(path, error);
  const fs::path file = is_folder ? path / "model.safetensors" : path;
  const std::string_view implied = format_of(file) == Format::safetensors ? index_suffix : ".hdr";
  for (const std::string_view suffix : {std::string_view(), implied}) {
    if (fs::path candidate = text_of(file.native(), suffix); is_present(candidate))
      return candidate;
  }
  return path;
}

Contents open_contents(const fs::path& path) {
  const fs::path file = locate(path);
  switch (format_of(file)) {
    case Format::shards:
      return open_shards(file);
    case Format::npy:
      return open_npy(FileSource::open(file));
    case Format::cfl:
      return open_cfl(file);
    default:
      return open_safetensors(FileSource::open(file));
  }
}

SavePlan plan_save(const fs::path& path, std::span<const TensorInfo> tensors,
                   const SaveOptions& options) {
  const std::string& subject = path.native();
  const Format format = format_of(path);
  if (format == Format::unknown || (format == Format::shards && !has_suffix(path, index_suffix))) {
    fail(subject, "its extension is none of .safetensors, .safetensors.index.json, .npy and .cfl, ",
         "or in Python .npz, .h5 and .mat");
  }
  if (tensors.size() > max_tensor_count) {
    fail(subject, tensors.size(), " tensors are more than the limit of ", max_tensor_count);
  }
  if (format == Format::shards) return plan_shards(path, tensors, options);
  if (format == Format::safetensors) {
    if (!options.max_shard_size) {
      return {{{path, plan_safetensors(subject, tensors, options.metadata)}}};
    }
    SavePlan plan = plan_shards(text_of(subject, index_suffix), tensors, options);
    plan.replaced = fs::absolute(path);
    return plan;
  }
  if (tensors.size() != 1) fail(subject, "its format holds one tensor, not ", tensors.size());
  if (options.max_shard_size || (options.metadata && !options.metadata->empty())) {
    fail(subject, "its format has no metadata and no shards; save as .safetensors");
  }
  if (format == Format::cfl) return plan_cfl(path, tensors.front());
  return {{{path, plan_npy(subject, tensors.front())}}};
}

}  // namespace argand::io
