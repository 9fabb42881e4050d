#pragma once

#include <utility>

#include "core/storage.hpp"

namespace argand::engine {

/// While one lives, it is told of each storage that this thread's ops read or write, before they
/// do. Observers nest, and all of them are told.
class AccessObserver {
 public:
  AccessObserver(const AccessObserver&) = delete;
  AccessObserver& operator=(const AccessObserver&) = delete;

  static void report(Storage& storage, bool is_write) {
    for (AccessObserver* observer = innermost_; observer != nullptr; observer = observer->outer_)
      observer->observe(storage, is_write);
  }

 protected:
  AccessObserver() : outer_(std::exchange(innermost_, this)) {}
  ~AccessObserver() { innermost_ = outer_; }

 private:
  virtual void observe(Storage& storage, bool is_write) = 0;

  static inline thread_local AccessObserver* innermost_ = nullptr;
  AccessObserver* outer_;
};

}  // namespace argand::engine
