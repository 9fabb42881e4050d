#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "argand/device.hpp"
#include "core/allocator.hpp"
#include "core/spin_lock.hpp"

namespace argand {

/// Keeps memory that Argand did not allocate alive.
class MemoryOwner {
 public:
  virtual ~MemoryOwner() = default;

  /// Whether anything but the storage can still reach the memory.
  virtual bool is_shared() const = 0;
};

/// Something that relies on a storage's present values.
class StorageWatcher {
 public:
  enum class Change : std::uint8_t { write, exposure };

  virtual ~StorageWatcher() = default;

  /// Called once, while the values are still there. The watch then ends.
  virtual void before(Change change) = 0;
};

/// The bytes behind one or more tensors.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  /// Memory of our own. None is taken until `allocate`, so a fused temporary never needs any.
  Storage(std::int64_t bytes, Device device) : bytes_(bytes), device_(device) {}

  Storage(std::byte* data, std::int64_t bytes, Device device, std::unique_ptr<MemoryOwner> owner)
      : data_(data), bytes_(bytes), device_(device), owner_(std::move(owner)) {}

  /// In the device's memory. Null until `allocate`.
  std::byte* data() const { return data_; }
  std::int64_t bytes() const { return bytes_; }
  Device device() const { return device_; }
  bool is_foreign() const { return owner_ != nullptr; }
  bool owns_memory() const { return buffer_.data() != nullptr; }

  void allocate() {
    if (data_ != nullptr) return;
    buffer_ = Buffer(bytes_, device_);
    data_ = buffer_.data();
  }

  /// Allocates by taking over the memory of `donor`, which owns it and is of the same size. The
  /// donor's `data()` stays valid for as long as this storage lives.
  void allocate_from(Storage& donor) {
    buffer_ = std::move(donor.buffer_);
    data_ = donor.data_;
    ++donor.version;
  }

  /// Whether another library can read or write the memory without our knowing.
  bool is_exposed() const { return exports > 0 || (is_foreign() && owner_->is_shared()); }

  /// Call before each write over earlier values.
  void count_write() {
    if (watched_) notify(StorageWatcher::Change::write);
    ++version;
  }

  /// Call before handing the memory to another library, and `end_export` when it lets go.
  void begin_export() {
    if (watched_) notify(StorageWatcher::Change::exposure);
    ++exports;
    ++exposures;
  }
  void end_export() { --exports; }

  /// The watcher, which the storage does not keep alive. `candidate` becomes it if there is none.
  std::shared_ptr<StorageWatcher> watcher(const std::shared_ptr<StorageWatcher>& candidate = {});

  /// Tensors that view it. With none, only queued work can ever read it.
  std::atomic<int> tensors{0};
  /// Arrays of other libraries that view it.
  std::atomic<int> exports{0};
  /// The number of exports there have ever been.
  std::atomic<std::uint32_t> exposures{0};
  /// The number of writes since its first value.
  std::atomic<std::uint64_t> version{0};
  /// Queued ops that read it and that write it.
  std::atomic<int> queued_reads{0};
  std::atomic<int> queued_writes{0};
  /// Set if queued work that was to write it failed.
  std::atomic<bool> lost{false};

 private:
  void notify(StorageWatcher::Change change);

  std::atomic<bool> watched_{false};
  std::weak_ptr<StorageWatcher> watcher_;
  SpinLock watcher_lock_;
  std::byte* data_ = nullptr;
  std::int64_t bytes_;
  Device device_;
  Buffer buffer_;
  std::unique_ptr<MemoryOwner> owner_;
};

}  // namespace argand
