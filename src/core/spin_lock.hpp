#pragma once

#include <atomic>

namespace argand {

/// A one-byte lock for guarding a pointer or two. Run no op and free no tensor while holding it.
class SpinLock {
 public:
  void lock() {
    while (held_.test_and_set(std::memory_order_acquire)) yield();
  }
  void unlock() { held_.clear(std::memory_order_release); }

 private:
  static void yield();

  std::atomic_flag held_;
};

}  // namespace argand
