#include "cpu/fft/lane_plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "argand/runtime.hpp"
#include "cpu/fft/lane_program.hpp"

namespace argand::cpu::fft {
namespace {

/// Each thread keeps a work area of up to this size between calls.
constexpr std::int64_t largest_kept_area = 1 << 20;

void* kept_area(std::int64_t bytes) {
  thread_local Table<std::byte> area;
  if (std::ssize(area) < bytes) area = Table<std::byte>(bytes);
  return area.data();
}

}  // namespace

template <class T>
LanePlan<T>::LanePlan(const Transform& transform)
    : owned_(build_lane_program<T>(transform)),
      slot_bytes_(2 * std::int64_t{sizeof(T)} * kernels_.lanes),
      area_bytes_(owned_.program.slots * slot_bytes_) {}

template <class T>
std::int64_t LanePlan<T>::bytes() const {
  std::int64_t total = 0;
  for (const Table<Slot>& table : owned_.slot_tables) total += bytes_of(table);
  for (const Table<T>& table : owned_.factor_tables) total += bytes_of(table);
  return total;
}

/// Short lines run in numbers, to spread the cost of each step's call. Columns also take several
/// cache lines from each row that they visit, and the more the further away those are.
template <class T>
std::int64_t LanePlan<T>::block_groups(const LaneJob<T>& job) const {
  const std::int64_t in_first_level = std::max<std::int64_t>((16 << 10) / area_bytes_, 1);
  if (std::min(std::abs(job.source.pitch), job.target.pitch) > 2) return in_first_level;
  const std::int64_t reach = std::max(std::abs(job.source.step), job.target.step) *
                             std::int64_t{sizeof(T)} * (owned_.program.input.scalars / 2);
  if (reach <= 64 << 10) return in_first_level;
  const bool in_memory = reach >= 16 << 20;
  const std::int64_t width = in_memory ? 1024 : (reach > 4 << 20 ? 256 : 128);
  const std::int64_t room = in_memory ? 2200 << 10 : 600 << 10;
  return std::max(in_first_level, std::min(width / slot_bytes_, room / area_bytes_));
}

template <class T>
void LanePlan<T>::run(LaneJob<T> job, const Batch& batch, Threads threads) const {
  const std::int64_t groups = std::max<std::int64_t>(job.count / kernels_.lanes, 1);
  const std::int64_t shares = threads == Threads::all ? 4 * num_threads() : 1;
  const std::int64_t block =
      std::min({block_groups(job), groups, ceil_div(batch.size() * groups, shares)});
  job.block_groups = static_cast<int>(block);
  const std::int64_t blocks = ceil_div(groups, block);
  const std::int64_t bytes = (block + (job.count > kernels_.lanes ? 1 : 0)) * area_bytes_;
  const auto run_blocks = [&](std::int64_t begin, std::int64_t end) {
    const Buffer large_area = bytes > largest_kept_area ? Buffer(bytes) : Buffer();
    void* work = bytes > largest_kept_area ? large_area.data() : kept_area(bytes);
    for (std::int64_t index = begin / blocks; index * blocks < end; ++index) {
      kernels_.transform(owned_.program, batch.at(index, job),
                         std::max<std::int64_t>(begin - index * blocks, 0) * block,
                         std::min((end - index * blocks) * block, groups), work);
    }
  };
  for_ranges(threads, batch.size() * blocks, owned_.cycles * static_cast<double>(block),
             run_blocks);
}

template <class T>
void LanePlan<T>::run(const FoldJob<T>& job) const {
  kernels_.fold(owned_.program, job,
                kept_area(owned_.program.slots * fold_rows(kernels_.lanes) * 2 * sizeof(T)));
}

template class LanePlan<float>;
template class LanePlan<double>;

}  // namespace argand::cpu::fft
