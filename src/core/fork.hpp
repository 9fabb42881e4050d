#pragma once

#include <cstdint>

namespace argand {

/// The locks that `fork` waits for, in the order in which it takes them. A thread that holds one
/// may take only later ones.
enum class ForkLock : std::uint8_t { queues, blas, fft_plans, allocator };

struct ForkHandlers {
  void (*lock)();
  void (*unlock)();
  void (*unlock_in_child)();
};

/// Keeps a child from inheriting `lock` held by a thread that it does not have. The locks are taken
/// before any library that is already loaded prepares for the fork. `handlers` must never die.
void hold_across_fork(ForkLock lock, const ForkHandlers& handlers);

}  // namespace argand
