#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/function_ref.hpp"
#include "io/staged_file.hpp"
#include "io/stored.hpp"

// Shards and BART pairs are data files reached through a small head: the index or the .hdr. A save
// changes the head before it touches any data file, which is what keeps old and new from mixing.

namespace argand::io {

struct Head {
  std::filesystem::path path;
  std::string text;
  /// The same head, but finding its data files under other names.
  std::function<std::string(const std::vector<std::string>& names)> redirect;
  /// Whether a file beside the head is left over from an earlier save.
  std::function<bool(const std::string& name)> is_stale = [](const auto&) { return false; };
};

struct PlannedFile {
  std::filesystem::path path;
  FileLayout layout;
};

struct SavePlan {
  std::vector<PlannedFile> files;
  std::optional<Head> head = {};
  /// A single file that gives way to the new shards, and would hide them if it stayed.
  std::optional<std::filesystem::path> replaced = {};
};

/// Puts complete data files and their head in place. At every moment the head leads to wholly old
/// or wholly new data; without hard links, there is a moment at which it leads nowhere.
void commit_file_set(std::deque<StagedFile>& files, const Head& head,
                     const std::filesystem::path& predecessor);

/// Calls `open_files` with the head, and again if a save replaced the head meanwhile.
Contents open_file_set(const std::filesystem::path& head,
                       FunctionRef<Contents(const Source& head)> open_files);

/// A head may not give such a name, since errors print it.
bool has_controls(std::string_view name);

/// Opens a data file that `head` names, which must lie within the head's folder.
std::unique_ptr<Source> open_member(const Source& head, std::string_view name);

}  // namespace argand::io
