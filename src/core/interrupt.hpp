#pragma once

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

/// Set by an embedding interpreter. It takes the user's request to stop, if there is one and this
/// thread holds the host lock. It runs none of the user's code.
extern bool (*take_interrupt_request)();

/// Marks the start of work that may stop.
class InterruptWatch {
 public:
  /// Throws `Interrupted` if the user has asked. Work that ends soon is left to finish, since
  /// stopping a fused queue loses its results.
  void check() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A scope in which this thread's work does not stop, because it writes over earlier values.
class Uninterruptible {
 public:
  explicit Uninterruptible(bool applies);
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
  ~Uninterruptible();

 private:
  bool applies_;
};

/// `parallel_for` in rounds of about a tenth of a second, between which it may throw `Interrupted`.
/// `grain` is again the items in 5 microseconds, and a fraction if one takes longer.
void interruptible_for(std::int64_t count, double grain, RangeFunction body);

}  // namespace argand
