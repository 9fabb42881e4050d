#pragma once

#include <cstddef>
#include <cstdint>

#include "core/allocator.hpp"
#include "core/view.hpp"

// The GPU's memory. Everything here takes effect in the order of the stream.

namespace argand::cuda {

/// The first element of a view. Throws if it is not on the GPU.
template <class T = std::byte>
T* address(const View& view) {
  return view.as<T>(Device::cuda);
}

/// Uninitialised memory, aligned to 256 bytes. It may be dropped once its work has been queued.
inline Buffer scratch(std::int64_t bytes) { return Buffer(bytes, Device::cuda); }

/// Through pinned buffers. It does not wait for the GPU, and `from` may change once it returns.
void upload(void* to, const void* from, std::int64_t bytes);
/// Waits for the values.
void download(void* to, const void* from, std::int64_t bytes);
void fill_bytes(void* to, std::uint8_t value, std::int64_t bytes);

// What is behind a `Buffer` on the GPU: a pool of the driver's, which keeps what is released.
std::byte* pool_allocate(std::int64_t bytes);
void pool_release(std::byte* memory) noexcept;
std::int64_t pool_cached_bytes();
void pool_trim();

}  // namespace argand::cuda
