#pragma once

namespace argand {

/// How to let go of an embedding interpreter's global lock. `release` returns null if this thread
/// does not hold it, and otherwise a token for `reacquire`.
struct HostLock {
  void* (*release)() = nullptr;
  void (*reacquire)(void* token) = nullptr;
};

/// Not inline, or a module with hidden symbols would set a copy of its own.
extern HostLock host_lock;

/// Lets the interpreter's other threads run during long work or a wait.
class WithoutHostLock {
 public:
  WithoutHostLock() : token_(host_lock.release != nullptr ? host_lock.release() : nullptr) {}
  WithoutHostLock(const WithoutHostLock&) = delete;
  WithoutHostLock& operator=(const WithoutHostLock&) = delete;
  ~WithoutHostLock() {
    if (token_ != nullptr) host_lock.reacquire(token_);
  }

 private:
  void* token_;
};

}  // namespace argand
