#include "cuda/kernel.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "core/fail.hpp"
#include "cuda/compiler.hpp"
#include "cuda/disk_cache.hpp"
#include "cuda/driver.hpp"

namespace argand::cuda {
namespace {

void* load_function(const Driver& cu, const KernelSource& written) {
  const std::string key = compilation_key(written.source, written.kernel, cu.architecture);
  // The kernel's symbol, a null character, and the code.
  std::optional<std::string> entry = read_cached(key);
  if (!entry) {
    const Binary binary = compile(written.source, {&written.kernel, 1}, cu.architecture);
    entry = text_of(binary.symbols[0], '\0', binary.cubin);
    write_cached(key, *entry);
  }
  // A copy, because the loader wants it aligned.
  const std::string cubin = entry->substr(entry->find('\0') + 1);
  void* module = nullptr;
  void* function = nullptr;
  cu.cuModuleLoadData(&module, cubin.data());
  cu.cuModuleGetFunction(&function, module, entry->c_str());
  return function;
}

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

}  // namespace

Kernel Kernel::generated(std::string_view key, FunctionRef<KernelSource()> write) {
  // First, since a forked child must not touch the lock.
  const Driver& cu = driver();
  static std::mutex mutex;
  static auto* const loaded = new std::unordered_map<std::string, void*, TextHash, std::equal_to<>>;
  {
    const std::lock_guard lock(mutex);
    if (const auto found = loaded->find(key); found != loaded->end()) return Kernel(found->second);
  }
  // Unlocked, so that one thread's compiling does not hold up another's launches.
  void* const function = load_function(cu, write());
  const std::lock_guard lock(mutex);
  return Kernel(loaded->emplace(key, function).first->second);
}

void Kernel::launch_packed(const Grid& grid, std::span<const std::byte> arguments) const {
  const auto [x, y, z] = grid.blocks;
  if (std::min({x, y, z}) == 0) return;
  if (x > INT32_MAX || std::max(y, z) > UINT16_MAX)
    fail("cuda", "a grid of ", Dims{x, y, z}, " blocks is more than a GPU can run");
  std::size_t size = arguments.size();
  std::array<void*, 5> extra{
      reinterpret_cast<void*>(constants::launch_buffer), const_cast<std::byte*>(arguments.data()),
      reinterpret_cast<void*>(constants::launch_buffer_size), &size, nullptr};
  driver().cuLaunchKernel(function_, x, y, z, grid.threads, 1, 1, 0, stream(), nullptr,
                          extra.data());
}

}  // namespace argand::cuda
