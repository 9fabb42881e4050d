#include "core/interrupt.hpp"

#include <algorithm>
#include <cmath>

#include "argand/runtime.hpp"
#include "core/layout.hpp"

namespace argand {
namespace {

thread_local int uninterruptible_scopes = 0;

}  // namespace

bool (*take_interrupt_request)() = nullptr;

void InterruptWatch::check() const {
  constexpr std::chrono::milliseconds grace(500);
  if (take_interrupt_request == nullptr || uninterruptible_scopes > 0) return;
  if (std::chrono::steady_clock::now() - start_ > grace && take_interrupt_request()) {
    throw Interrupted();
  }
}

Uninterruptible::Uninterruptible(bool applies) : applies_(applies) {
  if (applies_) ++uninterruptible_scopes;
}

Uninterruptible::~Uninterruptible() {
  if (applies_) --uninterruptible_scopes;
}

void interruptible_for(std::int64_t count, double grain, RangeFunction body) {
  constexpr double grains_per_round = 20'000;
  const auto whole_grain = static_cast<std::int64_t>(std::ceil(grain));
  const auto share = std::max<std::int64_t>(static_cast<std::int64_t>(grain * grains_per_round), 1);
  if (count <= share || count <= share * num_threads()) {
    return parallel_for(count, whole_grain, body);
  }
  const InterruptWatch watch;
  const std::int64_t rounds = ceil_div(count, share * num_threads());
  const std::int64_t size = round_up(ceil_div(count, rounds), num_threads());
  for (std::int64_t first = 0; first < count; first += size) {
    watch.check();
    parallel_for(std::min(size, count - first), whole_grain,
                 [&](std::int64_t begin, std::int64_t end) { body(first + begin, first + end); });
  }
}

}  // namespace argand
