#include "cuda/memory.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "core/fail.hpp"
#include "core/host_lock.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cuda/driver.hpp"

namespace argand::cuda {
namespace {

void* pool(const Driver& cu) {
  static void* const handle = [&] {
    const PoolProperties properties{
        constants::pinned_allocation, 0, constants::located_on_device, cu.ordinal, {}};
    void* created = nullptr;
    cu.cuMemPoolCreate(&created, &properties);
    std::uint64_t keep_all = UINT64_MAX;
    cu.cuMemPoolSetAttribute(created, constants::pool_release_threshold, &keep_all);
    return created;
  }();
  return handle;
}

/// A ring of pinned buffers: one is filled while the GPU reads the others.
class Staging {
 public:
  explicit Staging(const Driver& cu) {
    void* memory = nullptr;
    cu.cuMemHostAlloc(&memory, slots * slot_bytes, 0);
    memory_ = static_cast<std::byte*>(memory);
    for (void*& event : read_) cu.cuEventCreate(&event, constants::event_without_timing);
  }

  void upload(const Driver& cu, std::byte* to, const std::byte* from, std::int64_t bytes) {
    const WithoutHostLock unlocked;
    const std::lock_guard lock(mutex_);
    for (std::int64_t done = 0; done < bytes;) {
      if (used_ == slot_bytes) advance(cu);
      const std::int64_t count = std::min(bytes - done, slot_bytes - used_);
      std::byte* const pinned = memory_ + slot_ * slot_bytes + used_;
      parallel_for(count, 512 << 10, [&](std::int64_t begin, std::int64_t end) {
        std::memcpy(pinned + begin, from + done + begin, end - begin);
      });
      cu.cuMemcpyHtoDAsync_v2(to + done, pinned, count, stream());
      used_ += round_up(count, 256);
      done += count;
    }
  }

 private:
  static constexpr int slots = 4;
  static constexpr std::int64_t slot_bytes = 4 << 20;

  void advance(const Driver& cu) {
    const int next = (slot_ + 1) % slots;
    cu.cuEventRecord(read_[slot_], stream());
    cu.cuEventSynchronize(read_[next]);
    slot_ = next;
    used_ = 0;
  }

  std::mutex mutex_;
  std::byte* memory_;
  /// Each happens when the GPU has read all of its slot.
  std::array<void*, slots> read_{};
  int slot_ = 0;
  std::int64_t used_ = 0;
};

}  // namespace

void upload(void* to, const void* from, std::int64_t bytes) {
  const Driver& cu = driver();
  static auto* const staging = new Staging(cu);
  staging->upload(cu, static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
}

void download(void* to, const void* from, std::int64_t bytes) {
  const Driver& cu = driver();
  const WithoutHostLock unlocked;
  if (bytes > 0) cu.cuMemcpyDtoHAsync_v2(to, from, bytes, stream());
  cu.cuStreamSynchronize(stream());
}

void fill_bytes(void* to, std::uint8_t value, std::int64_t bytes) {
  if (bytes > 0) driver().cuMemsetD8Async(to, value, bytes, stream());
}

std::byte* pool_allocate(std::int64_t bytes) {
  const Driver& cu = driver();
  void* memory = nullptr;
  const auto attempt = [&] {
    return cu.cuMemAllocFromPoolAsync.status_of(&memory, bytes, pool(cu), stream());
  };
  int status = attempt();
  if (status == constants::out_of_memory) {
    pool_trim();
    status = attempt();
  }
  if (status == constants::out_of_memory) {
    std::size_t free = 0;
    std::size_t total = 0;
    cu.cuMemGetInfo_v2(&free, &total);
    fail<MemoryError>("allocate", "the GPU is out of memory: ", bytes,
                      " bytes were asked for, and ", free, " of ", total, " are free");
  }
  cu.cuMemAllocFromPoolAsync.check(status);
  return static_cast<std::byte*>(memory);
}

void pool_release(std::byte* memory) noexcept {
  clean_up([&](const Driver& cu) { cu.cuMemFreeAsync(memory, stream()); });
}

std::int64_t pool_cached_bytes() {
  if (!is_started()) return 0;
  const Driver& cu = driver();
  std::int64_t reserved = 0;
  std::int64_t used = 0;
  cu.cuMemPoolGetAttribute(pool(cu), constants::pool_reserved_bytes, &reserved);
  cu.cuMemPoolGetAttribute(pool(cu), constants::pool_used_bytes, &used);
  return reserved - used;
}

void pool_trim() {
  if (!is_started()) return;
  const Driver& cu = driver();
  wait_for_stream();
  cu.cuMemPoolTrimTo(pool(cu), 0);
}

}  // namespace argand::cuda
