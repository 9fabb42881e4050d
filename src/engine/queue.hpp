#pragma once

#include <span>

#include "core/function_ref.hpp"
#include "core/storage.hpp"
#include "engine/step.hpp"

// Each thread has a queue of steps. `submit`, in step.hpp, fills it.

namespace argand::engine {

/// The two ends of a `Fuse` scope, for callers whose scopes are not C++ blocks.
void begin_fusing();
void end_fusing();

/// Queues a complex FFT into the new, unallocated `output`, so that it can reuse a temporary's
/// memory and share the cache with its neighbours. Returns false, having done nothing, outside a
/// scope or if a transformed axis has length 1.
bool queue_transform(const FftProblem& problem, const View& input, const View& output);

/// Runs this thread's queue.
void run_queue();

/// Shows `function` this thread's queued steps.
void inspect_queue(FunctionRef<void(std::span<const Step>)> function);

/// Runs the queue, of any thread, that is to write `storage`, and with `reads_too` those that are
/// to read it. Throws if its values were lost to an earlier failure.
void settle(Storage& storage, bool reads_too);

}  // namespace argand::engine
