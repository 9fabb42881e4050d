// Measures what this machine can do at best: `argand_peak THREADS BYTES...`.
//
// Prints the flops per second in single and in double precision. Then, for each working set, it
// prints the bytes per second of reading it, and of copying one half of it to the other.

#include <sys/mman.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

// Enough independent chains to hide a multiply-add's latency, and few enough to stay in registers.
#if defined(__AVX512F__)
constexpr int vector_bytes = 64, chains = 24;
#elif defined(__AVX__)
constexpr int vector_bytes = 32, chains = 12;
#elif defined(__x86_64__)
constexpr int vector_bytes = 16, chains = 12;
#else
constexpr int vector_bytes = 16, chains = 24;
#endif

using Floats [[gnu::vector_size(vector_bytes)]] = float;
using Doubles [[gnu::vector_size(vector_bytes)]] = double;
using Words [[gnu::vector_size(vector_bytes)]] = std::uint64_t;
using Block = std::array<Words, 8>;
using Blocks = std::span<Block>;

/// Makes the compiler assume that `value`, and all memory, is read and changed here.
template <class T>
void escape(T& value) {
  asm volatile("" : "+m"(value) : : "memory");
}

// Each kernel returns the flops that it did or the bytes that it moved.

template <class Vector>
double multiply_add(Blocks /*unused*/) {
  constexpr int steps = 100'000;
  Vector half = Vector{} + 0.5F;
  std::array<Vector, chains> start{};
  escape(half);
  escape(start);
  auto sums = start;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll chains
    for (Vector& sum : sums) sum = sum * half + half;
  }
  start = sums;
  escape(start);
  return 2.0 * steps * chains * vector_bytes / sizeof(half[0]);
}

double read_all(Blocks blocks) {
  Block sums{};
  for (const Block& block : blocks) {
    for (std::size_t i = 0; i < block.size(); ++i) sums[i] |= block[i];
  }
  blocks.front() = sums;
  return blocks.size() * sizeof(Block);
}

double copy_in_cache(Blocks blocks) {
  const std::size_t half = blocks.size() / 2;
  for (std::size_t b = 0; b < half; ++b) {
    // The complement keeps this from becoming a call of memcpy.
    for (std::size_t i = 0; i < blocks[b].size(); ++i) blocks[half + b][i] = ~blocks[b][i];
  }
  return 2 * half * sizeof(Block);
}

/// Stores that bypass the cache need not read their lines first.
double copy_past_cache(Blocks blocks) {
  const std::size_t half = blocks.size() / 2;
#ifdef __SSE2__
  auto* const data = reinterpret_cast<__m128i*>(blocks.data());
  const std::size_t count = half * sizeof(Block) / sizeof(__m128i);
  for (std::size_t i = 0; i < count; ++i) _mm_stream_si128(data + count + i, data[i]);
  _mm_sfence();
#else
  std::copy_n(blocks.data(), half, blocks.data() + half);
#endif
  return 2 * half * sizeof(Block);
}

/// In huge pages, as large tensors are.
std::vector<Block> allocate(std::size_t bytes) {
  constexpr std::uintptr_t page = 4096;
  std::vector<Block> storage;
  storage.reserve(bytes / sizeof(Block));
  const auto start = reinterpret_cast<std::uintptr_t>(storage.data());
  madvise(reinterpret_cast<void*>(start - start % page), bytes, MADV_HUGEPAGE);
  storage.resize(bytes / sizeof(Block));
  return storage;
}

/// The best rate of all threads together, each on its own part of a working set of `bytes`.
double best_rate(int threads, std::size_t bytes, double (*kernel)(Blocks)) {
  using Clock = std::chrono::steady_clock;
  constexpr int samples = 8;
  constexpr double least_work = 1e9;

  // A sample lasts from one meeting of all threads to the next.
  auto last = Clock::now();
  std::chrono::duration<double> elapsed{};
  std::barrier together(threads, [&]() noexcept {
    const auto now = Clock::now();
    elapsed = now - std::exchange(last, now);
  });
  double best = 0;
  const auto run = [&](int thread) {
    std::vector<Block> blocks = allocate(bytes / threads);
    together.arrive_and_wait();
    for (int sample = 0; sample < samples; ++sample) {
      double work = 0;
      for (; work < least_work; escape(blocks)) work += kernel(blocks);
      together.arrive_and_wait();
      if (thread == 0) best = std::max(best, threads * work / elapsed.count());
    }
  };
  std::vector<std::jthread> others;
  for (int thread = 1; thread < threads; ++thread) others.emplace_back(run, thread);
  run(0);
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: argand_peak THREADS BYTES...\n";
    return 2;
  }
  const int threads = std::stoi(argv[1]);
  std::cout << best_rate(threads, 0, multiply_add<Floats>) << ' '
            << best_rate(threads, 0, multiply_add<Doubles>) << '\n';
  for (int i = 2; i < argc; ++i) {
    const auto rate = [&](auto kernel) { return best_rate(threads, std::stoull(argv[i]), kernel); };
    std::cout << rate(read_all) << ' ' << std::max(rate(copy_in_cache), rate(copy_past_cache))
              << '\n';
  }
}
