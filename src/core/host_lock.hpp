#pragma once

namespace argand {

/// How to let go of an embedding interpreter's global lock. `release` returns null if this thread
/// does not hold it, and otherwise a token for `reacquire`.
struct HostLock {
  void* (*release)() = nullptr;
  void (*reacquire)(void* token) = nullptr;
};

inline HostLock host_lock;

/// Lets the interpreter's other threads run during long work or a wait.
class WithoutHostLock {
 public:
  WithoutHostLock() : token_(host_lock.release != nullptr ? host_lock.release() : nullptr) {}
  WithoutHostLock(const WithoutHostLock&) = delete;
  WithoutHostLock& operator=(const WithoutHostLock&) = delete;
  // Python ends a daemon thread at exit by unwinding its stack from here.
  ~WithoutHostLock() noexcept(false) {
    if (token_ != nullptr) host_lock.reacquire(token_);
  }

 private:
  void* token_;
};

}  // namespace argand
