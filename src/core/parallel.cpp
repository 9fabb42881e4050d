#include "core/parallel.hpp"

#include <pthread.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "argand/runtime.hpp"
#include "core/fail.hpp"
#include "core/host_lock.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "core/limits.hpp"
#include "core/thread_policy.hpp"

namespace argand {
namespace {

constexpr int max_threads = 1024;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// The core that this thread is on, or -1 if the system does not say.
int current_core() {
#ifdef __linux__
  return sched_getcpu();
#else
  return -1;
#endif
}

/// Waits for `word` to change. It spins first, because the next op usually follows sooner than a
/// sleeping thread could wake. It yields only if the thread that it waits for may need this core:
/// another process would keep the core for milliseconds.
void await_change(const std::atomic<std::uint32_t>& word, std::uint32_t old, bool shares_core) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  do {
    for (int i = 0; i < 128; ++i) {
      if (word.load(std::memory_order_acquire) != old) return;
      relax();
    }
    if (shares_core) std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  word.wait(old);
}

/// The pieces of one thread's share that nobody has taken. It takes them from the front, and others
/// from the back, so that the same data comes to the same cache from one op to the next.
class alignas(64) Share {
 public:
  struct alignas(4) Pieces {
    bool empty() const { return front == back; }

    std::int16_t front;
    std::int16_t back;
  };

  void reset(int pieces) {
    left_.store({0, static_cast<std::int16_t>(pieces)}, std::memory_order_relaxed);
  }
  Pieces left() const { return left_.load(std::memory_order_relaxed); }

  /// A third of what is left for the owner, and one piece for anyone else.
  Pieces take(bool as_owner) {
    for (Pieces all = left(); !all.empty();) {
      const auto cut = static_cast<std::int16_t>(
          as_owner ? all.front + (all.back - all.front + 2) / 3 : all.back - 1);
      const Pieces front{all.front, cut};
      const Pieces back{cut, all.back};
      if (left_.compare_exchange_weak(all, as_owner ? back : front)) return as_owner ? front : back;
    }
    return {};
  }

  /// Gives an owner that is at work time to finish. Pulling its data to another core's cache, and
  /// back for the next op, would take longer.
  void await_owner() const {
    if (left().front == 0 || left().empty()) return;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(8);
    while (!left().empty() && std::chrono::steady_clock::now() < deadline) relax();
  }

 private:
  std::atomic<Pieces> left_;
};

/// Each thread does its own share, and then helps with the others. Nobody waits for a worker that
/// has not turned up.
class Pool {
 public:
  /// Returns false, having done nothing, if the pool is busy or this thread's team cannot help.
  bool try_run(std::int64_t count, int threads, int pieces, RangeFunction body) {
    if (busy_.load(std::memory_order_relaxed) || busy_.exchange(true, std::memory_order_acquire))
      return false;
    for (int i = 0; i < threads; ++i) shares_[i].reset(pieces);
    job_.emplace(Job{body, count, threads, pieces, current_core(),
                     std::max(workers_ + 1, threads) > cores_});
    bool ran = true;
    if (const Team team = thread_policy().team) {
      ran = team(threads, [this](int index) { work(index); });
    } else {
      run_on_workers(threads);
    }
    const std::exception_ptr error = std::exchange(error_, nullptr);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return ran;
  }

 private:
  struct Job {
    /// The first item of a share's piece.
    std::int64_t start(int share, int piece) const {
      const std::int64_t all = std::int64_t{threads} * pieces;
      const std::int64_t before = std::int64_t{share} * pieces + piece;
      return count / all * before + count % all * before / all;
    }

    RangeFunction body;
    std::int64_t count;
    int threads;
    int pieces;  ///< Of each share.
    int callers_core;
    bool lacks_cores;  ///< Whether the pool has more threads than there are cores.
  };
  static constexpr std::uint32_t open = 1U << 31U;

  void run_on_workers(int threads) {
    start_workers(threads - 1);
    crowded_.store(false, std::memory_order_relaxed);
    attendance_.store(open, std::memory_order_release);
    ++job_number_;
    job_number_.notify_all();

    work(0);
    for (auto present = attendance_ -= open; present != 0; present = attendance_) {
      await_change(attendance_, present, crowded_.load(std::memory_order_relaxed));
    }
  }

  void start_workers(int wanted) {
    if (workers_ >= wanted) return;
    // Workers inherit this mask, which leaves signals to the program's own threads.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    try {
      for (; workers_ < wanted; ++workers_) {
        std::thread(&Pool::serve, this, workers_ + 1, job_number_.load()).detach();
      }
    } catch (const std::system_error&) {
      // The threads that exist take over the missing ones' shares.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  [[noreturn]] void serve(int index, std::uint32_t seen) {
    bool shares_core = index >= cores_;
    while (true) {
      await_change(job_number_, seen, shares_core);
      __builtin_prefetch(&shares_[index], 1);
      seen = job_number_;
      std::uint32_t present = attendance_;
      while (present >= open && !attendance_.compare_exchange_weak(present, present + 1)) {
      }
      if (present < open) continue;
      shares_core = job_->lacks_cores || job_->callers_core == current_core();
      if (shares_core) crowded_.store(true, std::memory_order_relaxed);
      if (index < job_->threads) work(index);
      if (--attendance_ == 0) attendance_.notify_one();
    }
  }

  void work(int index) {
    const Job job = *job_;
    try {
      for (int i = 0; i < job.threads; ++i) {
        const int share = (index + i) % job.threads;
        if (i == 1) shares_[share].await_owner();
        for (Share::Pieces taken; !(taken = shares_[share].take(i == 0)).empty();) {
          job.body(job.start(share, taken.front), job.start(share, taken.back));
        }
      }
    } catch (...) {
      const std::lock_guard lock(error_mutex_);
      if (!error_) error_ = std::current_exception();
    }
  }

  std::atomic<bool> busy_{false};
  int workers_ = 0;
  const int cores_ = available_cores();

  std::mutex error_mutex_;
  std::exception_ptr error_;
  alignas(64) std::atomic<std::uint32_t> job_number_{0};
  /// The number of workers inside the job, plus `open` while more may join.
  std::atomic<std::uint32_t> attendance_{0};
  /// Whether a worker in the job may be on the same core as another thread.
  std::atomic<bool> crowded_{false};
  std::optional<Job> job_;
  std::array<Share, max_threads> shares_;
};

/// Never destroyed, since its workers never stop. A forked child has none and starts afresh.
Pool& pool() {
  static Pool* current = [] {
    pthread_atfork(nullptr, nullptr, [] { current = new Pool; });
    return new Pool;
  }();
  return *current;
}

int checked_thread_count(std::string_view source, long count, std::string_view text) {
  if (count < 1 || count > max_threads) {
    fail(source, "the thread count must be from 1 to ", max_threads, ", but is ", text);
  }
  return static_cast<int>(count);
}

std::atomic<int>& thread_count() {
  static std::atomic<int> count = [] {
    const char* text = std::getenv("ARGAND_NUM_THREADS");
    if (text == nullptr || *text == '\0') return std::min(available_cores(), max_threads);
    char* end = nullptr;
    const long number = std::strtol(text, &end, 10);
    return checked_thread_count("ARGAND_NUM_THREADS", *end == '\0' ? number : 0, text);
  }();
  return count;
}

}  // namespace

int num_threads() {
  return std::min(thread_count().load(std::memory_order_relaxed), thread_policy().limit);
}

void set_num_threads(int count) {
  thread_count() = checked_thread_count("set_num_threads", count, text_of(count));
}

std::int64_t evenly_shared(std::int64_t count) { return count - count % num_threads(); }

void parallel_for(std::int64_t count, std::int64_t grain, RangeFunction body) {
  constexpr std::int64_t most_pieces = 16;
  grain = std::max<std::int64_t>(grain, 1);
  if (count < 2 * grain) {
    if (count > 0) body(0, count);
    return;
  }
  const WithoutHostLock unlocked;
  const Slices slices(body, grain);
  if (slices.may_stop()) body = slices;
  const auto threads = static_cast<int>(std::min<std::int64_t>(num_threads(), count / grain));
  const auto pieces = static_cast<int>(std::min(count / grain / threads, most_pieces));
  if (threads == 1 || !pool().try_run(count, threads, pieces, body)) {
    body(0, count);
  }
}

}  // namespace argand
