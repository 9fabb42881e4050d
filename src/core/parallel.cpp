#include "core/parallel.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "argand/runtime.hpp"
#include "core/fail.hpp"
#include "core/host_lock.hpp"
#include "core/layout.hpp"
#include "core/limits.hpp"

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

/// Waits for `word` to change. It spins first, because the next op usually follows sooner than a
/// sleeping thread could wake, and yields as it spins, in case another thread needs the core.
void await_change(const std::atomic<std::uint32_t>& word, std::uint32_t old) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  do {
    for (int i = 0; i < 256; ++i) {
      if (word.load(std::memory_order_acquire) != old) return;
      relax();
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  word.wait(old);
}

/// Each thread starts on its own share of the chunks, which keeps its data in its cache from one op
/// to the next, and then helps with the others. Nobody waits for a worker that has not turned up.
class Pool {
 public:
  /// Returns false, having done nothing, if the pool is busy.
  bool try_run(std::int64_t count, std::int64_t chunk, int threads, RangeFunction body) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    start_workers(threads - 1);
    job_ = {&body, count, chunk, threads};
    const std::int64_t chunks = ceil_div(count, chunk);
    for (int i = 0; i < threads; ++i) {
      shares_[i].next.store(chunks * i / threads, std::memory_order_relaxed);
      shares_[i].end = chunks * (i + 1) / threads;
    }
    attendance_.store(open, std::memory_order_release);
    ++job_number_;
    job_number_.notify_all();

    work(0);
    for (auto present = attendance_ -= open; present != 0; present = attendance_) {
      await_change(attendance_, present);
    }
    const std::exception_ptr error = std::exchange(error_, nullptr);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  struct Job {
    const RangeFunction* body;
    std::int64_t count;
    std::int64_t chunk;
    int threads;
  };
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };
  static constexpr std::uint32_t open = 1U << 31U;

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
    while (true) {
      await_change(job_number_, seen);
      seen = job_number_;
      std::uint32_t present = attendance_;
      while (present >= open && !attendance_.compare_exchange_weak(present, present + 1)) {
      }
      if (present < open) continue;
      if (index < job_.threads) work(index);
      if (--attendance_ == 0) attendance_.notify_one();
    }
  }

  void work(int index) {
    try {
      for (int i = 0; i < job_.threads; ++i) {
        Share& share = shares_[(index + i) % job_.threads];
        for (std::int64_t chunk = share.next++; chunk < share.end; chunk = share.next++) {
          (*job_.body)(chunk* job_.chunk, std::min((chunk + 1) * job_.chunk, job_.count));
        }
      }
    } catch (...) {
      const std::lock_guard lock(error_mutex_);
      if (!error_) error_ = std::current_exception();
    }
  }

  std::atomic<bool> busy_{false};
  int workers_ = 0;
  std::vector<Share> shares_{max_threads};
  std::mutex error_mutex_;
  std::exception_ptr error_;
  alignas(64) std::atomic<std::uint32_t> job_number_{0};
  /// The number of workers inside the job, plus `open` while more may join.
  std::atomic<std::uint32_t> attendance_{0};
  Job job_{};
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

int num_threads() { return thread_count().load(std::memory_order_relaxed); }

void set_num_threads(int count) {
  thread_count() = checked_thread_count("set_num_threads", count, text_of(count));
}

void parallel_for(std::int64_t count, std::int64_t grain, RangeFunction body) {
  constexpr std::int64_t chunks_per_thread = 16;
  grain = std::max<std::int64_t>(grain, 1);
  if (count < 2 * grain) {
    if (count > 0) body(0, count);
    return;
  }
  const WithoutHostLock unlocked;
  const std::int64_t threads = std::min<std::int64_t>(num_threads(), count / grain);
  const std::int64_t chunks = threads * std::min(count / grain / threads, chunks_per_thread);
  if (threads == 1 ||
      !pool().try_run(count, ceil_div(count, chunks), static_cast<int>(threads), body)) {
    body(0, count);
  }
}

}  // namespace argand
