#include "cuda/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/fail.hpp"

namespace argand::cuda {
namespace {

std::string digest(std::string_view text) {
  return std::to_string(std::hash<std::string_view>{}(text));
}

/// Empty if there is nowhere to keep a cache.
std::string cache_folder() {
  if (const char* chosen = std::getenv("ARGAND_CACHE_DIR")) return chosen;
  const char* shared = std::getenv("XDG_CACHE_HOME");
  if (shared != nullptr && shared[0] == '/') return text_of(shared, "/argand");
  const char* home = std::getenv("HOME");
  return home != nullptr ? text_of(home, "/.cache/argand") : "";
}

std::string path_in(const std::string& folder, std::string_view key) {
  return text_of(folder, '/', digest(key), ".kernel");
}

/// The key guards against another entry of the same name, and the digest against damage.
std::string entry_for(std::string_view key, std::string_view value) {
  return text_of(key, '\0', digest(value), '\0', value);
}

}  // namespace

std::optional<std::string> read_cached(std::string_view key) {
  const std::string folder = cache_folder();
  if (folder.empty()) return std::nullopt;
  std::ostringstream content;
  content << std::ifstream(path_in(folder, key), std::ios::binary).rdbuf();
  const std::string_view entry = content.view();
  const std::size_t end_of_digest = entry.find('\0', key.size() + 1);
  if (end_of_digest == std::string_view::npos) return std::nullopt;
  const std::string_view value = entry.substr(end_of_digest + 1);
  if (entry != entry_for(key, value)) return std::nullopt;
  return std::string(value);
}

void write_cached(std::string_view key, std::string_view value) {
  const std::string folder = cache_folder();
  if (folder.empty()) return;
  std::error_code ignored;
  if (std::filesystem::create_directories(folder, ignored)) chmod(folder.c_str(), S_IRWXU);
  const std::string path = path_in(folder, key);
  std::string temporary = path + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  if (file < 0) return;
  const std::string entry = entry_for(key, value);
  const bool is_whole = ::write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) != 0 || !is_whole || std::rename(temporary.c_str(), path.c_str()) != 0)
    unlink(temporary.c_str());
}

}  // namespace argand::cuda
