#include "core/fork.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstddef>

namespace argand {
namespace {

constexpr std::size_t fork_lock_count = static_cast<std::size_t>(ForkLock::allocator) + 1;

std::array<std::atomic<const ForkHandlers*>, fork_lock_count> fork_handlers;

/// What the forking thread holds. More handlers may be registered while it waits.
thread_local std::array<const ForkHandlers*, fork_lock_count> held_for_fork;
/// The system calls these functions once for each registration, and only the outermost acts.
thread_local int fork_depth = 0;

void lock_for_fork() {
  if (fork_depth++ > 0) return;
  for (std::size_t i = 0; i < fork_lock_count; ++i) {
    held_for_fork[i] = fork_handlers[i];
    if (held_for_fork[i] != nullptr) held_for_fork[i]->lock();
  }
}

template <auto Unlock>
void unlock_after_fork() {
  if (--fork_depth > 0) return;
  for (const ForkHandlers* handlers : held_for_fork) {
    if (handlers != nullptr) (handlers->*Unlock)();
  }
}

}  // namespace

void hold_across_fork(ForkLock lock, const ForkHandlers& handlers) {
  fork_handlers[static_cast<std::size_t>(lock)] = &handlers;
  // Again each time, since the latest registration prepares first.
  pthread_atfork(lock_for_fork, unlock_after_fork<&ForkHandlers::unlock>,
                 unlock_after_fork<&ForkHandlers::unlock_in_child>);
}

}  // namespace argand
