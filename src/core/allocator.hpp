#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "argand/device.hpp"

namespace argand {

/// Uninitialised memory from a device's caching allocator. The CPU's is aligned to a cache line.
class Buffer {
 public:
  static constexpr std::int64_t alignment = 64;

  Buffer() = default;
  /// Throws `MemoryError`.
  explicit Buffer(std::int64_t bytes, Device device = Device::cpu);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    std::swap(device_, other.device_);
    return *this;
  }
  ~Buffer() {
    if (block_ != nullptr) release();
  }

  std::byte* data() const { return data_; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

 private:
  void take_host_memory(std::int64_t bytes);
  void release() noexcept;

  std::byte* block_ = nullptr;
  std::byte* data_ = nullptr;
  std::int64_t capacity_ = 0;
  Device device_ = Device::cpu;
};

}  // namespace argand
