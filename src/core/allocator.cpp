#include "core/allocator.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>

#include "argand/backend.hpp"
#include "argand/runtime.hpp"
#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/fork.hpp"
#include "core/layout.hpp"
#include "core/limits.hpp"

namespace argand {
namespace {

/// `malloc` serves smaller blocks well. Larger ones it hands back to the system, and fresh pages
/// cost more than most ops.
constexpr std::int64_t smallest_cached = 64 << 10;
constexpr std::int64_t page = 4 << 10;
constexpr std::int64_t huge_page = 2 << 20;

/// A sanitizer sees a stray access only if each block is its own, and of the exact size.
#ifdef __SANITIZE_ADDRESS__
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

bool is_from_malloc(std::int64_t capacity) { return is_sanitized || capacity < smallest_cached; }

struct MemoryUse {
  std::atomic<std::int64_t> now{0};
  std::atomic<std::int64_t> peak{0};
};

std::array<MemoryUse, max_devices> memory_use;

MemoryUse& use_of(Device device) { return memory_use[static_cast<int>(device)]; }

/// Sizes go up in steps of at most 1/16, so that nearly equal requests share blocks.
std::int64_t size_class(std::int64_t bytes) {
  const auto step =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)) / 16);
  return round_up(bytes, step);
}

std::byte* map_pages(std::int64_t bytes) {
  const std::int64_t slack = bytes >= huge_page ? huge_page : 0;
  void* mapped =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  auto* start = static_cast<std::byte*>(mapped);
  if (slack == 0) return start;
  const auto lead = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(start) % huge_page);
  if (lead > 0) munmap(start, lead);
  munmap(start + lead + bytes, slack - lead);
  return start + lead;
}

/// Asks for huge pages over the part of a fresh block that its first user will touch.
void prefer_huge_pages([[maybe_unused]] std::byte* block, [[maybe_unused]] std::int64_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= huge_page) madvise(block, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

/// Freed blocks. The newest of a size is reused first, being likeliest to be in the CPU's cache,
/// and the oldest of all is dropped first.
class BlockCache {
 public:
  static BlockCache& instance() {
    // Never destroyed: static tensors may outlive it.
    static auto* const cache = new BlockCache;
    return *cache;
  }

  std::byte* take(std::int64_t bytes) {
    const std::lock_guard lock(mutex_);
    auto entry = by_size_.upper_bound(bytes);
    if (entry == by_size_.begin() || (--entry)->first != bytes) return nullptr;
    return remove(entry);
  }

  void put(std::byte* block, std::int64_t bytes) noexcept {
    const std::lock_guard lock(mutex_);
    if (bytes > limit_) {
      munmap(block, bytes);
      return;
    }
    by_size_.emplace(bytes, by_age_.insert(by_age_.end(), {block, bytes}));
    cached_ += bytes;
    shrink_to(limit_);
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    shrink_to(0);
  }

  void set_limit(std::int64_t bytes) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
    shrink_to(bytes);
  }

  std::int64_t cached() {
    const std::lock_guard lock(mutex_);
    return cached_;
  }

 private:
  struct Block {
    std::byte* start;
    std::int64_t bytes;
  };
  using SizeIndex = std::multimap<std::int64_t, std::list<Block>::iterator>;

  BlockCache() {
    constexpr auto unlock = [] { instance().mutex_.unlock(); };
    static const ForkHandlers handlers{[] { instance().mutex_.lock(); }, unlock, unlock};
    hold_across_fork(ForkLock::allocator, handlers);
  }

  std::byte* remove(SizeIndex::iterator entry) {
    const Block block = *entry->second;
    by_age_.erase(entry->second);
    by_size_.erase(entry);
    cached_ -= block.bytes;
    return block.start;
  }

  void shrink_to(std::int64_t bytes) {
    while (cached_ > bytes) {
      const std::int64_t oldest_size = by_age_.front().bytes;
      munmap(remove(by_size_.lower_bound(oldest_size)), oldest_size);
    }
  }

  std::mutex mutex_;
  std::list<Block> by_age_;
  SizeIndex by_size_;
  std::int64_t cached_ = 0;
  std::int64_t limit_ = std::min(available_memory() / 8, std::int64_t{2} << 30);
};

std::byte* acquire_pages(std::int64_t capacity, std::int64_t used) {
  if (std::byte* block = BlockCache::instance().take(capacity)) return block;
  std::byte* block = map_pages(capacity);
  if (block == nullptr) {
    BlockCache::instance().clear();
    block = map_pages(capacity);
  }
  if (block != nullptr) prefer_huge_pages(block, used);
  return block;
}

/// Where in its first page a block's data starts. Operands that all began on a page boundary would
/// compete for the same cache sets.
std::int64_t page_offset(const std::byte* block) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(block) / page * golden_ratio;
  return static_cast<std::int64_t>(hash >> 58U) * Buffer::alignment;
}

}  // namespace

inline void Buffer::take_host_memory(std::int64_t bytes) {
  if (is_sanitized) {
    capacity_ = std::max<std::int64_t>(bytes, 1);
    void* block = nullptr;
    if (posix_memalign(&block, alignment, capacity_) == 0) block_ = static_cast<std::byte*>(block);
  } else if (bytes + alignment < smallest_cached) {
    capacity_ = bytes + alignment;
    block_ = static_cast<std::byte*>(std::malloc(capacity_));
  } else {
    capacity_ = size_class(bytes + page);
    block_ = acquire_pages(capacity_, bytes + page);
  }
  if (block_ == nullptr) fail<MemoryError>("allocate", "the system refused ", bytes, " bytes");
  data_ = block_ +
          (is_from_malloc(capacity_)
               ? static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(block_) % alignment)
               : page_offset(block_));
}

Buffer::Buffer(std::int64_t bytes, Device device) : device_(device) {
  if (device == Device::cpu) [[likely]] {
    take_host_memory(bytes);
  } else {
    capacity_ = std::max<std::int64_t>(bytes, 1);
    block_ = data_ = backend_of(device).allocate(capacity_);
  }
  MemoryUse& use = use_of(device);
  const std::int64_t in_use = use.now.fetch_add(capacity_, std::memory_order_relaxed) + capacity_;
  std::int64_t peak = use.peak.load(std::memory_order_relaxed);
  while (in_use > peak && !use.peak.compare_exchange_weak(peak, in_use)) {
  }
}

void Buffer::release() noexcept {
  use_of(device_).now.fetch_sub(capacity_, std::memory_order_relaxed);
  if (device_ != Device::cpu) [[unlikely]] {
    find_backend(device_)->release(block_, capacity_);
  } else if (is_from_malloc(capacity_)) {
    std::free(block_);
  } else {
    BlockCache::instance().put(block_, capacity_);
  }
}

MemoryStats memory_stats(Device device) {
  const std::int64_t cached =
      device == Device::cpu ? BlockCache::instance().cached() : backend_of(device).cached_bytes();
  return {use_of(device).now, use_of(device).peak, cached};
}

void reset_peak_memory() {
  for (MemoryUse& use : memory_use) use.peak = use.now.load();
}

void empty_cache() {
  BlockCache::instance().clear();
  for (int i = 0; i < max_devices; ++i) {
    if (const Backend* backend = find_backend(static_cast<Device>(i))) backend->empty_cache();
  }
}

void set_cache_limit(std::int64_t bytes) {
  if (bytes < 0) fail("set_cache_limit", "the limit must not be negative, but is ", bytes);
  BlockCache::instance().set_limit(bytes);
}

}  // namespace argand
