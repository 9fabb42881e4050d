#include "core/interrupt.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace argand {
namespace {

using Clock = std::chrono::steady_clock;

/// Work that ends sooner is left to finish, since stopping a fused queue loses its results.
constexpr std::chrono::milliseconds interrupt_grace(500);
/// How long a slice should take, and how often the host is asked.
constexpr std::chrono::milliseconds interrupt_period(50);

struct InterruptState {
  Interruptible* open_scope() const { return shields == 0 ? scope : nullptr; }

  Interruptible* scope = nullptr;
  int shields = 0;
};
thread_local InterruptState interrupt_state;

/// Puts this thread in the scope of the one that it works for.
class Guest {
 public:
  explicit Guest(Interruptible* scope) : own_(std::exchange(interrupt_state.scope, scope)) {}
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;
  ~Guest() { interrupt_state.scope = own_; }

 private:
  Interruptible* own_;
};

}  // namespace

bool (*take_interrupt_request)() = nullptr;

void Interruptible::begin() {
  if (take_interrupt_request == nullptr || interrupt_state.scope != nullptr) return;
  is_outermost_ = true;
  owner_ = &interrupt_state;
  next_look_ = Clock::now() + interrupt_grace;
  interrupt_state.scope = this;
}

void Interruptible::end() { interrupt_state.scope = nullptr; }

void Interruptible::check() {
  if (owner_ == &interrupt_state && Clock::now() > next_look_) {
    if (take_interrupt_request()) stopped_ = true;
    next_look_ = Clock::now() + interrupt_period;
  }
  if (stopped_) throw Interrupted();
}

void check_interrupt() {
  if (Interruptible* scope = interrupt_state.open_scope()) scope->check();
}

Uninterruptible::Uninterruptible(bool applies) : applies_(applies) {
  if (applies_) ++interrupt_state.shields;
}

Uninterruptible::~Uninterruptible() {
  if (applies_) --interrupt_state.shields;
}

Slices::Slices(RangeFunction body, std::int64_t grain)
    : body_(body), grain_(grain), scope_(interrupt_state.open_scope()) {}

void Slices::operator()(std::int64_t begin, std::int64_t end) const {
  // Each slice's time sizes the next, within a bound, since later items may cost more.
  constexpr double most_grains = 1 << 14;
  const Guest guest(scope_);
  for (std::int64_t size = grain_; begin < end;) {
    scope_->check();
    if (end - begin < 2 * size) return body_(begin, end);
    const Clock::time_point start = Clock::now();
    body_(begin, begin + size);
    begin += size;
    const double growth = 1.0 * interrupt_period / (Clock::now() - start);
    size = std::llround(std::clamp(growth * size, 1.0 * grain_, most_grains * grain_));
  }
}

void interruptible_for(std::int64_t count, double grain, RangeFunction body) {
  constexpr double work_per_grain = 1024;
  const Interruptible scope(work_per_grain * count / grain);
  parallel_for(count, static_cast<std::int64_t>(std::ceil(grain)), body);
}

}  // namespace argand
