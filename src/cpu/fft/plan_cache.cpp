#include "cpu/fft/plan_cache.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "core/fork.hpp"
#include "core/limits.hpp"

namespace argand::cpu::fft {
namespace {

class PlanCache {
 public:
  using Key = std::pair<std::uintptr_t, Transform>;

  static PlanCache& instance() {
    // Never destroyed: other threads may still be transforming as the process exits.
    static auto* const cache = new PlanCache;
    return *cache;
  }

  std::shared_ptr<const void> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++clock_;
    return found->second.value.plan;
  }

  /// The new plan stays even if it alone is over the limit, or a loop would build it every time.
  void insert(const Key& key, const CachedPlan& value) {
    const std::lock_guard lock(mutex_);
    if (entries_.emplace(key, Entry{value, ++clock_}).second) bytes_ += value.bytes;
    while (entries_.size() > most_plans || (bytes_ > most_bytes_ && entries_.size() > 1)) {
      const auto oldest = std::ranges::min_element(
          entries_, {}, [](const auto& entry) { return entry.second.last_use; });
      bytes_ -= oldest->second.value.bytes;
      entries_.erase(oldest);
    }
  }

 private:
  struct Entry {
    CachedPlan value;
    std::uint64_t last_use;
  };
  static constexpr std::size_t most_plans = 512;

  PlanCache() {
    constexpr auto unlock = [] { instance().mutex_.unlock(); };
    static const ForkHandlers handlers{[] { instance().mutex_.lock(); }, unlock, unlock};
    hold_across_fork(ForkLock::fft_plans, handlers);
  }

  const std::int64_t most_bytes_ = std::min(available_memory() / 32, std::int64_t{256} << 20);
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
  std::int64_t bytes_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace

std::shared_ptr<const void> find_or_build(PlanBuilder build, const Transform& transform) {
  const PlanCache::Key key(reinterpret_cast<std::uintptr_t>(build), transform);
  if (auto plan = PlanCache::instance().find(key)) return plan;
  // Outside the lock, since plans are built from other plans.
  const CachedPlan built = build(transform);
  PlanCache::instance().insert(key, built);
  return built.plan;
}

}  // namespace argand::cpu::fft
