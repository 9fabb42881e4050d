#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "io/file_set.hpp"

// safetensors split into shards, in the layout of Hugging Face's libraries.

namespace argand::io {

inline constexpr std::string_view index_suffix = ".index.json";

Contents open_shards(const std::filesystem::path& index);

/// Fills shards with the tensors in the order given.
SavePlan plan_shards(const std::filesystem::path& index, std::span<const TensorInfo> tensors,
                     const SaveOptions& options);

/// The index of `files`, which lie beside it.
Head plan_index(const std::filesystem::path& index, const std::vector<PlannedFile>& files);

}  // namespace argand::io
