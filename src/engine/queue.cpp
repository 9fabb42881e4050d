#include "engine/queue.hpp"

#include <algorithm>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "argand/fuse.hpp"
#include "core/fail.hpp"
#include "core/fork.hpp"
#include "core/host_lock.hpp"
#include "core/interrupt.hpp"
#include "engine/backend.hpp"
#include "engine/fft.hpp"
#include "engine/observer.hpp"
#include "engine/program_builder.hpp"
#include "engine/schedule.hpp"

namespace argand {
namespace engine {
namespace {

/// Bounds the scheduler's time and the memory that a queue keeps alive.
constexpr std::size_t max_queued_steps = 128;
/// A step of so few values is quicker to run than to schedule.
constexpr std::int64_t tiny_step = 256;
/// So is one of so few bytes, if the back end has a short cut for it.
constexpr std::int64_t small_step_bytes = 4 << 10;

using Storages = std::vector<std::shared_ptr<Storage>>;

template <class Function>
void for_each_input(const Step& step, Function function) {
  for (int i = 0; i < step.arity; ++i) {
    if (step.inputs[i].storage != nullptr) function(*step.inputs[i].storage);
  }
}

void report_accesses(const Step& step) {
  for_each_input(step, [](Storage& input) { AccessObserver::report(input, false); });
  AccessObserver::report(*step.output.storage, true);
}

void require_values(const Storage& storage) {
  if (storage.lost)
    fail("fuse",
         "this tensor has no values, because the fused work for it failed or was interrupted");
}

/// Its owner adds to it, and any thread that needs one of its results may run it.
class Queue {
 public:
  /// Returns false, having done nothing, if another thread's queue must run first.
  bool try_push(const Step& step) {
    const auto lock = acquire();
    bool clear = !step.overwrites() || holds_all_uses(*step.output.storage);
    for_each_input(step,
                   [&](Storage& input) { clear &= input.queued_writes == 0 || writes(input); });
    if (!clear) return false;
    steps_.push_back(step);
    Holds& holds = holds_.emplace_back();
    for (int i = 0; i < step.arity; ++i) {
      if (step.inputs[i].storage != nullptr) holds[i] = step.inputs[i].storage->shared_from_this();
    }
    holds.back() = step.output.storage->shared_from_this();
    for_each_input(step, [](Storage& input) { ++input.queued_reads; });
    ++step.output.storage->queued_writes;
    full_ = steps_.size() >= max_queued_steps;
    return true;
  }

  bool full() const { return full_; }

  void inspect(FunctionRef<void(std::span<const Step>)> function) {
    const auto lock = acquire();
    function(steps_);
  }

  void run() {
    // Dropping foreign memory can run its owner's code, which must not find the queue locked.
    Storages foreign;
    const auto lock = acquire();
    // Only a forked child can find it running, by a thread that was left behind.
    if (running_) abandon(foreign);
    if (steps_.empty()) return;
    running_ = true;
    try {
      const Uninterruptible scope(std::ranges::any_of(steps_, &Step::overwrites));
      run_fused(steps_, [&](int step) { release(step, foreign); });
    } catch (...) {
      abandon(foreign);
      throw;
    }
    clear();
  }

  void unlock_in_child() { std::construct_at(&mutex_); }

 private:
  /// A step's input storages, then its output's.
  using Holds = std::array<std::shared_ptr<Storage>, max_arity + 1>;

  std::unique_lock<std::mutex> acquire() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      // The thread that runs the queue may be waiting for the host lock.
      const WithoutHostLock unlocked;
      lock.lock();
    }
    return lock;
  }

  bool writes(const Storage& storage) const {
    return std::any_of(steps_.rbegin(), steps_.rend(),
                       [&](const Step& step) { return step.output.storage == &storage; });
  }

  bool holds_all_uses(const Storage& storage) const {
    int others = storage.queued_reads + storage.queued_writes;
    for (auto step = steps_.rbegin(); others > 0 && step != steps_.rend(); ++step) {
      for_each_input(*step, [&](Storage& input) { others -= &input == &storage ? 1 : 0; });
      others -= step->output.storage == &storage ? 1 : 0;
    }
    return others == 0;
  }

  void release(int step, Storages& foreign) {
    for_each_input(steps_[step], [](Storage& input) { --input.queued_reads; });
    --steps_[step].output.storage->queued_writes;
    for (std::shared_ptr<Storage>& storage : holds_[step]) {
      if (storage != nullptr && storage->is_foreign()) foreign.push_back(storage);
      storage.reset();
    }
  }

  void abandon(Storages& foreign) {
    for (int step = 0; step < std::ssize(steps_); ++step) {
      if (holds_[step].back() == nullptr) continue;
      if (steps_[step].output_is_new) steps_[step].output.storage->lost = true;
      release(step, foreign);
    }
    clear();
  }

  void clear() {
    running_ = false;
    steps_.clear();
    holds_.clear();
  }

  std::mutex mutex_;
  std::vector<Step> steps_;
  std::vector<Holds> holds_;
  bool running_ = false;
  bool full_ = false;  ///< As of the owner's last push.
};

/// Every thread's queue.
class Queues {
 public:
  static Queues& instance() {
    // Never destroyed: threads may outlive it.
    static auto* const queues = new Queues;
    return *queues;
  }

  /// A queue that no thread owns. One that a finished thread left is reused.
  std::shared_ptr<Queue> claim() {
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<Queue>& queue : queues_) {
      if (queue.use_count() == 1) return queue;
    }
    return queues_.emplace_back(std::make_shared<Queue>());
  }

  void run_all() {
    std::unique_lock lock(mutex_);
    const std::vector<std::shared_ptr<Queue>> queues = queues_;
    lock.unlock();
    for (const std::shared_ptr<Queue>& queue : queues) queue->run();
  }

 private:
  // A fork cannot wait for a queue, whose thread may in turn be waiting for the host lock.
  Queues() {
    static const ForkHandlers handlers{[] { instance().mutex_.lock(); },
                                       [] { instance().mutex_.unlock(); },
                                       [] {
                                         for (const auto& queue : instance().queues_)
                                           queue->unlock_in_child();
                                         instance().mutex_.unlock();
                                       }};
    hold_across_fork(ForkLock::queues, handlers);
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Queue>> queues_;
};

Queue& this_threads_queue() {
  thread_local const std::shared_ptr<Queue> queue = Queues::instance().claim();
  return *queue;
}

thread_local int fuse_depth = 0;
thread_local bool has_queued = false;

/// Runs the queued work that must come before the step.
void settle_operands(const Step& step) {
  for_each_input(step, [](Storage& input) { settle(input, false); });
  if (step.overwrites()) settle(*step.output.storage, true);
}

bool try_short_cut(const Step& step) {
  settle_operands(step);
  return backend<ProgramRunner>("elementwise op", step.output.storage->device()).try_run(step);
}

void run_now(const Step& step) {
  if (try_short_cut(step)) return;
  step.output.storage->allocate();
  const Uninterruptible scope(step.overwrites());
  ProgramBuilder builder(step);
  const Value value = builder.add(step);
  if (step.kind != StepKind::reduce) builder.store(step.output, value);
  builder.run();
}

bool follows_queued_work(const Step& step) {
  const Storage& output = *step.output.storage;
  bool follows = output.queued_reads > 0 || output.queued_writes > 0;
  for_each_input(step, [&](Storage& input) { follows |= input.queued_writes > 0; });
  return follows;
}

void enqueue(const Step& step) {
  // Memory that another library can write is never read late, nor written late where it can read.
  bool exposed = step.output.storage->is_exposed();
  require_values(*step.output.storage);
  for_each_input(step, [&](Storage& input) {
    require_values(input);
    exposed |= input.is_exposed();
  });
  has_queued = true;
  Queue& queue = this_threads_queue();
  while (!queue.try_push(step)) Queues::instance().run_all();
  if (exposed || queue.full()) queue.run();
}

}  // namespace

void submit(const Step& step) {
  report_accesses(step);
  if (step.overwrites()) step.output.storage->count_write();
  if (fuse_depth == 0 || refuses_nan(step.output.dtype) || refuses_nan(step.result)) {
    return run_now(step);
  }
  if (!follows_queued_work(step)) {
    const std::int64_t count = step.shape.product();
    if (count <= tiny_step) return run_now(step);
    if (count <= small_step_bytes / itemsize(step.compute) && try_short_cut(step)) return;
  }
  enqueue(step);
}

bool queue_transform(const FftProblem& problem, const View& input, const View& output) {
  if (fuse_depth == 0 || output.shape.contains(0)) return false;
  FftProblem squeezed = problem;
  for (std::int64_t& axis : squeezed.axes) {
    if (output.shape[axis] == 1) return false;
    axis -= std::count(output.shape.begin(), output.shape.begin() + axis, 1);
  }
  Step step(StepKind::transform, output.shape);
  step.fft = std::make_shared<FftProblem>(std::move(squeezed));
  step.add_input(input);
  step.set_output(output, true);
  report_accesses(step);
  enqueue(step);
  return true;
}

void begin_fusing() { ++fuse_depth; }

void end_fusing() {
  if (fuse_depth == 0) fail("fuse", "this thread is ending a scope that it did not begin");
  if (--fuse_depth == 0) run_queue();
}

void run_queue() {
  if (std::exchange(has_queued, false)) this_threads_queue().run();
}

void inspect_queue(FunctionRef<void(std::span<const Step>)> function) {
  this_threads_queue().inspect(function);
}

void settle(Storage& storage, bool reads_too) {
  AccessObserver::report(storage, false);
  const auto is_queued = [&] {
    return storage.queued_writes > 0 || (reads_too && storage.queued_reads > 0);
  };
  if (is_queued()) run_queue();
  if (is_queued()) Queues::instance().run_all();
  require_values(storage);
}

}  // namespace engine

Fuse::Fuse() : exceptions_at_start_(std::uncaught_exceptions()) { engine::begin_fusing(); }

Fuse::~Fuse() noexcept(false) {
  // The ops before an exception take effect, as they would have without fusion.
  try {
    engine::end_fusing();
  } catch (const std::exception&) {
    if (std::uncaught_exceptions() == exceptions_at_start_) throw;
  }
}

}  // namespace argand
