#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>

#include "device.hpp"

// A block's threads, as fibers that run in turn and give way where they meet.

/// Saves this fiber's stack pointer in `from`, and goes on from `to`. `swapcontext` would make a
/// system call each time.
extern "C" void mock_switch(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl mock_switch
mock_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace mock {

class Block {
 public:
  static constexpr unsigned most_threads = 1024;

  static Block& instance() {
    static Block block;
    return block;
  }

  /// False if its threads wait for each other at different places.
  bool run(const Entry& entry, const char* arguments) {
    entry_ = &entry;
    arguments_ = arguments;
    const unsigned count = place.block_size.x;
    for (unsigned i = 0; i < count; ++i) prepare(i);
    do {
      for (unsigned i = 0; i < count; ++i) {
        // Both orders, so that a missing barrier shows.
        place.thread.x = place.block.x % 2 == 0 ? count - 1 - i : i;
        if (current().state == State::ready) mock_switch(&scheduler_, current().stack);
      }
    } while (release_warps(count) || release(0, count, State::at_block));
    for (unsigned i = 0; i < count; ++i) {
      if (threads_[i].state != State::finished) return false;
    }
    return true;
  }

  void meet_block() { give_way(State::at_block); }

  const unsigned long long* meet_warp(unsigned long long value) {
    current().offer = value;
    give_way(State::at_warp);
    return &exchanged_[place.thread.x / warp * warp];
  }

 private:
  static constexpr unsigned warp = 32;
  /// An odd number of cache lines, so that the stacks do not compete for the same sets.
  static constexpr unsigned long stack_bytes = (256 << 10) + 64;

  enum class State { ready, at_warp, at_block, finished };

  struct Thread {
    void* stack;
    State state;
    unsigned long long offer;
  };

  Thread& current() { return threads_[place.thread.x]; }

  /// A stack as `mock_switch` leaves it: six registers, and where to return to.
  void prepare(unsigned i) {
    void** const top = reinterpret_cast<void**>(stacks_ + (i + 1) * stack_bytes);
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void*>(start);
    threads_[i] = {top - 8, State::ready, 0};
  }

  static void start() {
    Block& block = instance();
    block.entry_->run(block.arguments_);
    block.give_way(State::finished);
  }

  void give_way(State state) {
    current().state = state;
    mock_switch(&current().stack, scheduler_);
  }

  /// Lets the threads in a range go on, if some wait in `state` and the rest have finished.
  bool release(unsigned begin, unsigned end, State state) {
    bool some = false;
    for (unsigned i = begin; i < end; ++i) {
      if (threads_[i].state != state && threads_[i].state != State::finished) return false;
      some = some || threads_[i].state == state;
    }
    for (unsigned i = begin; some && i < end; ++i) {
      exchanged_[i] = threads_[i].offer;
      if (threads_[i].state == state) threads_[i].state = State::ready;
    }
    return some;
  }

  bool release_warps(unsigned count) {
    bool some = false;
    for (unsigned first = 0; first < count; first += warp)
      some |= release(first, std::min(first + warp, count), State::at_warp);
    return some;
  }

  const Entry* entry_ = nullptr;
  const char* arguments_ = nullptr;
  void* scheduler_ = nullptr;
  char* stacks_ = static_cast<char*>(std::malloc(most_threads * stack_bytes));
  std::array<Thread, most_threads> threads_{};
  std::array<unsigned long long, most_threads> exchanged_{};
};

}  // namespace mock
