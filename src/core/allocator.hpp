#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace argand {

/// Uninitialised host memory from the caching allocator, aligned to a cache line.
class Buffer {
 public:
  static constexpr std::int64_t alignment = 64;

  Buffer() = default;
  /// Throws `MemoryError`.
  explicit Buffer(std::int64_t bytes);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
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
  void release() noexcept;

  std::byte* block_ = nullptr;
  std::byte* data_ = nullptr;
  std::int64_t capacity_ = 0;
};

}  // namespace argand
