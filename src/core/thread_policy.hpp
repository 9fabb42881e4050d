#pragma once

#include <climits>

#include "core/function_ref.hpp"

namespace argand {

/// Another library's threads. Calls `work(i)` for each i below `count`, each on a thread of its own
/// and 0 on this one, and waits for all. Returns false, having done nothing, if it cannot.
using Team = bool (*)(int count, FunctionRef<void(int)> work);

/// How the kernels that one thread calls run, while it works for another library.
struct ThreadPolicy {
  /// Bounds `num_threads()`.
  int limit = INT_MAX;
  /// Does `parallel_for`'s work in place of the pool's workers.
  Team team = nullptr;
};

/// The calling thread's.
ThreadPolicy& thread_policy();

}  // namespace argand
