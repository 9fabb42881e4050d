#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>

#include "core/parallel.hpp"

// Lets the user stop long work. Only work that makes new tensors may stop, so none is left half
// written. Nothing here costs short work more than a comparison.

namespace argand {

/// Not an `Error`, so that nothing which recovers from one swallows it.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// Set by an embedding interpreter. It takes the user's request to stop, if there is one for this
/// thread. It may wait for the host lock, and runs none of the user's code.
extern bool (*take_interrupt_request)();

/// A scope in which every `parallel_for` and `check_interrupt` may throw `Interrupted`.
class Interruptible {
 public:
  /// `work` is a rough count of elements or multiply-adds.
  explicit Interruptible(double work) {
    if (work > 1 << 22) begin();
  }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible() {
    if (is_outermost_) end();
  }

 private:
  friend class Slices;
  friend void check_interrupt();

  void begin();
  static void end();
  void check();

  bool is_outermost_ = false;
  std::atomic<bool> stopped_ = false;
  /// Identifies the only thread that asks the host.
  const void* owner_ = nullptr;
  std::chrono::steady_clock::time_point next_look_;
};

/// For a task that is long in itself. Does nothing outside an `Interruptible` scope.
void check_interrupt();

/// A scope in which this thread's work does not stop, because it writes over earlier values or
/// holds a lock that the host may be waiting for.
class Uninterruptible {
 public:
  explicit Uninterruptible(bool applies = true);
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();

 private:
  bool applies_;
};

/// A loop's body, which any thread runs in slices short enough to stop between.
class Slices {
 public:
  Slices(RangeFunction body, std::int64_t grain);

  /// Whether it was made in an `Interruptible` scope, without which it must not be called.
  bool may_stop() const { return scope_ != nullptr; }
  void operator()(std::int64_t begin, std::int64_t end) const;

 private:
  RangeFunction body_;
  std::int64_t grain_;
  Interruptible* scope_;
};

/// `parallel_for` in a scope of its own. `grain` is again the items in 5 microseconds, and a
/// fraction if one takes longer.
void interruptible_for(std::int64_t count, double grain, RangeFunction body);

}  // namespace argand
