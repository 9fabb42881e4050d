#include "cuda/families/fft_plans.hpp"

#include <algorithm>
#include <list>
#include <vector>

#include "cuda/driver.hpp"
#include "cuda/families/libraries.hpp"
#include "cuda/memory.hpp"

namespace argand::cuda {
namespace {

/// A plan holds only its tables: the work area comes from the allocator, for each call.
constexpr std::size_t most_fft_plans = 64;

struct FftPlan {
  FftBatch batch;
  int handle = 0;
  std::size_t work_bytes = 0;
};

FftPlan make_fft_plan(const Cufft& cufft, const FftBatch& batch) {
  std::vector<long long> lengths(batch.lengths.begin(), batch.lengths.end());
  // With no embedding, cuFFT takes the batch as the slowest axis and ignores the strides.
  long long* const embedding = batch.interleaved ? lengths.data() : nullptr;
  const long long stride = batch.interleaved ? batch.count : 1;
  FftPlan plan{batch};
  cufft.cufftCreate(&plan.handle);
  try {
    cufft.cufftSetAutoAllocation(plan.handle, 0);
    cufft.cufftXtMakePlanMany(plan.handle, batch.lengths.size(), lengths.data(), embedding, stride,
                              1, data_type(batch.from), embedding, stride, 1, data_type(batch.to),
                              batch.count, &plan.work_bytes, data_type(complex_type(batch.to)));
    cufft.cufftSetStream(plan.handle, stream());
  } catch (...) {
    std::ignore = cufft.cufftDestroy.status_of(plan.handle);
    throw;
  }
  return plan;
}

const FftPlan& find_fft_plan(const Cufft& cufft, const FftBatch& batch) {
  // The most recently used is first.
  static auto& plans = *new std::list<FftPlan>;
  const auto found = std::ranges::find(plans, batch, &FftPlan::batch);
  if (found != plans.end()) {
    plans.splice(plans.begin(), plans, found);
    return plans.front();
  }
  if (plans.size() == most_fft_plans) {
    // Queued work may still be using it.
    wait_for_stream();
    const int oldest = plans.back().handle;
    plans.pop_back();
    cufft.cufftDestroy(oldest);
  }
  return plans.emplace_front(make_fft_plan(cufft, batch));
}

}  // namespace

void run_fft(const FftBatch& batch, void* from, void* to, bool inverse) {
  const LibraryLock lock;
  const auto& cufft = library<Cufft>(lock);
  const FftPlan& plan = find_fft_plan(cufft, batch);
  const Buffer work = scratch(std::max<std::int64_t>(plan.work_bytes, 1));
  cufft.cufftSetWorkArea(plan.handle, work.data());
  cufft.cufftXtExec(plan.handle, from, to,
                    inverse ? constants::fft_inverse : constants::fft_forward);
}

}  // namespace argand::cuda
