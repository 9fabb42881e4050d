#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "argand/device.hpp"
#include "argand/program.hpp"

namespace argand {

/// What a device must do to hold tensors and to run every elementwise op, cast and reduction, with
/// their gradients. Any thread may call it. Work may finish after its call returns, but must take
/// effect in the order of the calls.
///
/// Argand does arithmetic on the device's addresses, and never reads or writes through them.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Throws `DeviceError`, saying what is missing, if the device cannot be used here.
  virtual void require_available() const {}

  /// At least one byte, aligned to at least 16. Throws `MemoryError`.
  virtual std::byte* allocate(std::int64_t bytes) const = 0;
  /// Work that uses the memory may still be under way.
  virtual void release(std::byte* memory, std::int64_t bytes) const noexcept = 0;

  /// Copies from the host. `from` may change as soon as it returns.
  virtual void upload(std::byte* to, const std::byte* from, std::int64_t bytes) const = 0;
  /// Copies to the host, and waits for the values.
  virtual void download(std::byte* to, const std::byte* from, std::int64_t bytes) const = 0;

  /// All the program's ports are on this device.
  virtual void run(const engine::Program& program) const = 0;

  /// Waits for all the work so far.
  virtual void synchronize() const {}

  /// Memory that was released and is kept for reuse.
  virtual std::int64_t cached_bytes() const { return 0; }
  /// Gives that memory back.
  virtual void empty_cache() const {}
};

/// Makes `backend`, which must outlive its tensors, a device. Throws `ValueError` if the name is
/// taken or there is no room for another.
Device register_device(std::string_view name, const Backend& backend);

}  // namespace argand
