#pragma once

// What it takes to share the GPU's memory with a library that has streams of its own.

namespace argand::cuda {

/// The number that other libraries know our GPU by.
int gpu_ordinal();

/// Makes another library's stream wait for the work queued so far.
void order_before(void* other_stream);

/// For the end of a loan, after which the lender may reuse the memory at once. They wait for our
/// stream and for every stream. If the GPU has failed, it is the next call that says so.
void finish_own_work() noexcept;
void finish_all_work() noexcept;

}  // namespace argand::cuda
