#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "argand/runtime.hpp"
#include "core/interrupt.hpp"
#include "core/parallel.hpp"
#include "cpu/sort_kernels.hpp"

namespace argand::cpu {

/// The fewest keys that are worth a thread.
inline constexpr std::int64_t sort_grain = 2048;

/// A vectorised quicksort of int32, int64 or double keys.
template <class Key>
class Quicksort {
 public:
  using Keys = std::span<Key>;

  explicit Quicksort(const SortKernels<Key>& kernels) : kernels_(kernels) {}

  void sort(Keys keys) const { select(keys, keys); }

  /// Sorts only as far as it takes to fill `wanted`, which is a part of `keys`.
  void select(Keys keys, Keys wanted) const {
    sort(keys, wanted, 2 * static_cast<int>(std::bit_width(keys.size())));
  }

  /// Splits the keys until each thread has a few parts to sort.
  void sort_on_threads(Keys keys) const {
    constexpr std::int64_t parts_per_thread = 4;
    const std::int64_t wanted =
        std::min(std::ssize(keys) / sort_grain, parts_per_thread * num_threads());
    if (wanted < 2) return sort(keys);
    std::vector<Keys> parts{keys};
    while (std::ssize(parts) * 2 <= wanted) {
      std::vector<Keys> halves(2 * parts.size());
      parallel_for(std::ssize(parts), 1, [&](std::int64_t i, std::int64_t end) {
        for (; i < end; ++i) {
          Keys& low = halves[2 * i] = parts[i];
          if (std::ssize(low) > kernels_.few)
            halves[2 * i + 1] = split(low, sampled_pivot(low, low));
        }
      });
      parts.swap(halves);
    }
    parallel_for(std::ssize(parts), 1, [&](std::int64_t i, std::int64_t end) {
      for (; i < end; ++i) sort(parts[i]);
    });
  }

 private:
  void sort(Keys keys, Keys wanted, int depth_left) const {
    constexpr std::int64_t worth_sampling = 4096;
    while (!keys.empty() && keys.data() <= &wanted.back() && wanted.data() <= &keys.back()) {
      if (std::ssize(keys) <= kernels_.few) return kernels_.sort_few(keys.data(), std::ssize(keys));
      if (--depth_left < 0) {
        std::make_heap(keys.data(), keys.data() + keys.size());
        return std::sort_heap(keys.data(), keys.data() + keys.size());
      }
      if (std::ssize(keys) >= 64 * worth_sampling) check_interrupt();
      const Key pivot =
          std::ssize(keys) < worth_sampling ? ninther(keys) : sampled_pivot(keys, wanted);
      const Keys high = split(keys, pivot);
      sort(keys, wanted, depth_left);
      keys = high;
    }
  }

  /// Leaves the low part in `keys` and returns the high part. If the pivot is the least key, its
  /// copies are in their place, and in neither part.
  Keys split(Keys& keys, Key pivot) const {
    const Keys all = keys;
    keys = all.first(kernels_.partition(all.data(), std::ssize(all), pivot));
    if (!keys.empty()) return all.subspan(keys.size());
    Key next{};
    if constexpr (std::is_integral_v<Key>) {
      if (__builtin_add_overflow(pivot, 1, &next)) return {};
    } else {
      next = std::nextafter(pivot, std::numeric_limits<Key>::infinity());
      if (next == pivot) return {};
    }
    return all.subspan(kernels_.partition(all.data(), std::ssize(all), next));
  }

  static Key ninther(Keys keys) {
    const auto median = [](Key a, Key b, Key c) {
      const Key low = a < b ? a : b;
      const Key high = a > b ? a : b;
      const Key capped = high < c ? high : c;
      return low > capped ? low : capped;
    };
    const std::size_t step = keys.size() / 9;
    const auto third = [&](std::size_t i) {
      const Key* first = keys.data() + i * step + step / 2;
      return median(first[0], first[3 * step], first[6 * step]);
    };
    return median(third(0), third(1), third(2));
  }

  /// About the median, unless `wanted` lies to one side of it: then a key just beyond `wanted`.
  Key sampled_pivot(Keys keys, Keys wanted) const {
    constexpr std::int64_t most = 64;
    const std::int64_t count = std::min(most, kernels_.few);
    const std::int64_t step = std::ssize(keys) / count;
    Key sample[most];
    // The offset within each stretch varies, so that periodic data is not sampled at one phase.
    for (std::int64_t i = 0; i < count; ++i)
      sample[i] = keys[i * step + step * (i * 39 % most) / most];
    kernels_.sort_few(sample, count);
    const std::int64_t margin = 1 + count / 16;
    const std::int64_t above = (&wanted.back() - keys.data()) / step + margin;
    const std::int64_t below = std::min((wanted.data() - keys.data()) / step, count - 1) - margin;
    return sample[std::max(std::min(count / 2, above), below)];
  }

  const SortKernels<Key>& kernels_;
};

}  // namespace argand::cpu
