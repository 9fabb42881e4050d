#pragma once

#include <cstdint>

#include "core/function_ref.hpp"

namespace argand {

using RangeFunction = FunctionRef<void(std::int64_t begin, std::int64_t end)>;

/// Calls `body` on ranges that together cover [0, count), on the pool's threads and this one, and
/// rethrows the first exception. `grain` is the least work worth a thread: about 5 microseconds.
/// The ranges depend on the thread count, so results must not. While the pool is busy, as in a
/// nested call, this thread does all the work. The host lock is released unless the work is small.
void parallel_for(std::int64_t count, std::int64_t grain, RangeFunction body);

/// How many of `count` large items can go whole to the threads, the same number to each. All of the
/// threads should share each of the rest.
std::int64_t evenly_shared(std::int64_t count);

}  // namespace argand
