#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <map>

namespace mock {

/// The device's memory. Each allocation has pages of its own, which fault unless they are open, and
/// ends just before a page that always does.
class Memory {
 public:
  static constexpr std::size_t capacity = std::size_t{24} << 30;

  std::size_t in_use() const { return in_use_; }

  /// Null if there is not enough.
  char* allocate(std::size_t bytes) {
    if (bytes > capacity - in_use_) return nullptr;
    const std::size_t padded = (bytes + alignment - 1) / alignment * alignment;
    const std::size_t length = (padded + page - 1) / page * page;
    void* mapped =
        mmap(nullptr, length + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    const Allocation allocation{static_cast<char*>(mapped), length, bytes};
    char* const first = allocation.pages + length - padded;
    protect(allocation, true);
    // Huge allocations are left untouched, so that they take no real memory.
    const std::size_t filled = std::min(length, std::size_t{16} << 20);
    std::memset(allocation.pages + length - filled, poison, filled);
    protect(allocation, is_open_);
    allocations_[first] = allocation;
    in_use_ += bytes;
    return first;
  }

  /// False if it is no allocation, or if something wrote just past its end.
  bool release(char* first) {
    const auto found = allocations_.find(first);
    if (found == allocations_.end()) return false;
    const Allocation allocation = found->second;
    protect(allocation, true);
    const bool is_intact =
        std::all_of(first + allocation.bytes, allocation.pages + allocation.length,
                    [](char byte) { return byte == poison; });
    munmap(allocation.pages, allocation.length + page);
    allocations_.erase(found);
    in_use_ -= allocation.bytes;
    return is_intact;
  }

  bool holds(const void* first, std::size_t bytes) const {
    const auto* start = static_cast<const char*>(first);
    auto found = allocations_.upper_bound(start);
    if (found == allocations_.begin()) return false;
    --found;
    return start + bytes <= found->first + found->second.bytes;
  }

  void set_open(bool is_open) {
    is_open_ = is_open;
    for (const auto& [first, allocation] : allocations_) protect(allocation, is_open);
  }

 private:
  static constexpr std::size_t page = 4096;
  static constexpr std::size_t alignment = 256;
  static constexpr char poison = 0x7b;

  struct Allocation {
    char* pages;
    std::size_t length;
    std::size_t bytes;
  };

  static void protect(const Allocation& allocation, bool is_open) {
    mprotect(allocation.pages, allocation.length, is_open ? PROT_READ | PROT_WRITE : PROT_NONE);
  }

  std::map<const char*, Allocation> allocations_;
  std::size_t in_use_ = 0;
  bool is_open_ = false;
};

}  // namespace mock
