#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "io/file_set.hpp"

// From a path to its format.

namespace argand::io {

inline constexpr std::string_view safetensors_suffix = ".safetensors";

enum class Format : std::uint8_t { safetensors, shards, npy, cfl, unknown };

/// Whether `path` ends in `suffix`, which is lower-case, in any case.
bool has_suffix(const std::filesystem::path& path, std::string_view suffix);

/// False, with `errno` set, if there is no such file.
bool is_present(const std::filesystem::path& path);

Format format_of(const std::filesystem::path& path);

/// The file that a user means by `path`. A folder stands for its model.safetensors, a missing
/// safetensors file for its shard index, and BART's base name for its .hdr.
std::filesystem::path locate(std::filesystem::path path);

/// A file of unknown format is read as safetensors.
Contents open_contents(const std::filesystem::path& path);

SavePlan plan_save(const std::filesystem::path& path, std::span<const TensorInfo> tensors,
                   const SaveOptions& options);

}  // namespace argand::io
