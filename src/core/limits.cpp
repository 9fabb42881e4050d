#include "core/limits.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "core/fail.hpp"
#include "core/layout.hpp"

namespace argand {
namespace {

constexpr std::string_view cgroup_root = "/sys/fs/cgroup";

/// The process's cgroup (version 2) and its ancestors, any of which may set a limit.
std::vector<std::string> cgroup_folders() {
  std::vector<std::string> folders{std::string(cgroup_root)};
  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string path = line.substr(3); !path.empty(); path.erase(path.rfind('/'))) {
      folders.push_back(text_of(cgroup_root, path));
    }
  }
  return folders;
}

/// The number at `position` in a file, or 0 if the file is missing or says "max".
std::int64_t read_number(const std::string& path, int position = 0) {
  std::ifstream file(path);
  std::int64_t value = 0;
  for (int i = 0; i <= position; ++i) file >> value;
  return file ? value : 0;
}

}  // namespace

int available_cores() {
  std::int64_t cores = std::thread::hardware_concurrency();
#ifdef __linux__
  if (cpu_set_t mask; sched_getaffinity(0, sizeof mask, &mask) == 0) cores = CPU_COUNT(&mask);
#endif
  const auto limit = [&](std::int64_t quota, std::int64_t period) {
    if (quota > 0 && period > 0) cores = std::min(cores, ceil_div(quota, period));
  };
  for (const std::string& folder : cgroup_folders()) {
    limit(read_number(folder + "/cpu.max"), read_number(folder + "/cpu.max", 1));
  }
  limit(read_number(text_of(cgroup_root, "/cpu/cpu.cfs_quota_us")),
        read_number(text_of(cgroup_root, "/cpu/cpu.cfs_period_us")));
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

std::int64_t available_memory() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto limit = [&](std::int64_t most) {
    if (most > 0) bytes = std::min(bytes, most);
  };
  for (const std::string& folder : cgroup_folders()) limit(read_number(folder + "/memory.max"));
  limit(read_number(text_of(cgroup_root, "/memory/memory.limit_in_bytes")));
  return bytes;
}

}  // namespace argand
