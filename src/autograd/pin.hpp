#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "core/spin_lock.hpp"
#include "core/storage.hpp"

namespace argand::autograd {

/// Holds on to a storage's present values. If another library is about to see them, and so could
/// write without our knowing, the pin moves to a copy.
class Pin final : public StorageWatcher {
 public:
  /// The pin that everything saved from `storage`, which is not exposed, shares.
  static std::shared_ptr<Pin> of(const std::shared_ptr<Storage>& storage);

  /// A pin on a copy of `storage`, which is exposed. While its bytes stay the same, one copy
  /// serves, so that a solver that reads a NumPy array in every iteration does not copy it in each.
  static std::shared_ptr<Pin> on_copy_of(const std::shared_ptr<Storage>& storage);

  explicit Pin(std::shared_ptr<Storage> storage);
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin() override;

  /// Move to a copy before our own writes too. Recomputation asks for this: it relies on values
  /// that the user has no reason to think are needed.
  void survive_writes() { survives_writes_ = true; }

  /// Whether the storage that was pinned has been written since.
  bool overwritten() const { return overwritten_; }

  /// Where the values are, or null if they are gone.
  std::shared_ptr<Storage> storage();

  void before(Change change) override;

 private:
  SpinLock lock_;
  std::shared_ptr<Storage> storage_;
  std::uint64_t version_;
  std::atomic<bool> survives_writes_ = false;
  std::atomic<bool> overwritten_ = false;
};

}  // namespace argand::autograd
