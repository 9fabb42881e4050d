#include "engine/sort.hpp"

#include <atomic>
#include <optional>

#include "core/layout.hpp"
#include "cpu/order.hpp"
#include "cpu/quicksort.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using Word = std::uint64_t;
/// The places to fill, unless it is all of them.
using Wanted = std::optional<engine::Ranks>;

/// The fewest elements for which a simple pass is worth a thread.
constexpr std::int64_t pass_grain = 16 << 10;

const SortKernelSet& kernels() {
  static const SortKernelSet found = ARGAND_DISPATCH(sort_kernels)();
  return found;
}

/// Threads share out the rows if there are enough of them, and otherwise each row's work.
/// `sort_rows(begin, end, on_threads)` is given few enough rows to stay in the cache.
void for_row_groups(const View& x, FunctionRef<void(std::int64_t, std::int64_t, bool)> sort_rows) {
  const std::int64_t length = x.shape.back();
  const std::int64_t rows = x.shape.product() / length;
  if (length >= 2 * sort_grain && rows < 2 * num_threads()) {
    for (std::int64_t row = 0; row < rows; ++row) sort_rows(row, row + 1, true);
    return;
  }
  const std::int64_t group = ceil_div(sort_grain, length);
  parallel_for(rows, group, [&](std::int64_t row, std::int64_t end) {
    for (; row < end; row += group) sort_rows(row, std::min(row + group, end), false);
  });
}

void pass(std::int64_t count, bool on_threads, RangeFunction body) {
  on_threads ? parallel_for(count, pass_grain, body) : body(0, count);
}

/// Keys keep neither NaNs nor the signs of zeros. This puts both back, in their first order.
template <class T>
void restore_unordered(const T* values, T* sorted, std::int64_t length, bool descending) {
  T* const end = sorted + length;
  T* nan = end - std::count_if(values, values + length, [](T value) { return std::isnan(value); });
  T* zero = std::partition_point(sorted, nan,
                                 [&](T value) { return descending ? value > 0 : value < 0; });
  for (const T value : std::span(values, length)) {
    if (value == 0 && zero != end) *zero++ = value;
    if (std::isnan(value) && nan != end) *nan++ = value;
  }
}

template <class T, class Key>
void sort_values(const View& x, bool descending, Wanted wanted, const View& out,
                 const KeyCodec& codec, const SortKernels<Key>& steps) {
  const std::int64_t length = x.shape.back();
  const Word flip = order_flip(x.dtype, descending);
  const Quicksort<Key> quicksort(steps);
  for_row_groups(x, [&](std::int64_t first, std::int64_t last, bool on_threads) {
    const std::int64_t count = (last - first) * length;
    const T* values = x.as<T>() + first * length;
    Key* keys = out.as<Key>() + first * length;
    std::atomic<bool> has_unordered = false;
    pass(count, on_threads, [&](std::int64_t begin, std::int64_t end) {
      if (codec.encode(values + begin, keys + begin, end - begin, flip)) has_unordered = true;
    });
    for (std::int64_t start = 0; start < count; start += length) {
      const std::span row(keys + start, length);
      if (wanted && !has_unordered) {
        quicksort.select(row, row.first(wanted->end).subspan(wanted->first));
      } else {
        on_threads ? quicksort.sort_on_threads(row) : quicksort.sort(row);
      }
    }
    pass(count, on_threads, [&](std::int64_t begin, std::int64_t end) {
      codec.decode(keys + begin, end - begin, flip);
    });
    if constexpr (std::is_floating_point_v<T>) {
      for (std::int64_t start = 0; has_unordered && start < count; start += length) {
        restore_unordered(values + start, out.as<T>() + first * length + start, length, descending);
      }
    }
  });
}

/// Sorts positions by the words of a `Packing`.
template <class T>
class RowOrder {
 public:
  RowOrder(std::int64_t length, Word flip, const KeyCodec& codec)
      : length_(length),
        flip_(flip),
        position_bits_(static_cast<int>(std::bit_width(Word(length - 1)))),
        codec_(codec) {}

  void find(const T* values, Wanted wanted, Word* order, bool on_threads) {
    values_ = values;
    on_threads_ = on_threads;
    const int shift = std::max(rank_bits() - room(), 0);
    pass(length_, on_threads, [&](std::int64_t begin, std::int64_t end) {
      codec_.pack(values, order, begin, end, packing(shift));
    });
    if (!wanted || !select(order, *wanted, shift)) sort(order, length_, shift);
    pass(length_, on_threads, [&](std::int64_t begin, std::int64_t end) {
      kernels().unpack(order + begin, end - begin, position_mask());
    });
  }

 private:
  int room() const { return Packing::word_bits - position_bits_; }
  Word position_mask() const { return (Word{1} << position_bits_) - 1; }
  Packing packing(int shift) const { return {flip_, base_, shift, position_bits_}; }

  /// How many bits tell the ranks apart, once `base_` is taken off. 64-bit integers seldom use all.
  int rank_bits() {
    if (sizeof(T) == 4 || !std::is_integral_v<T>) return 8 * sizeof(T);
    Word low = ~Word{0};
    Word high = 0;
    for (const T value : std::span(values_, length_)) {
      low = std::min(low, rank_of(value, flip_));
      high = std::max(high, rank_of(value, flip_));
    }
    base_ = low;
    return static_cast<int>(std::bit_width(high - low));
  }

  auto tie_test() const {
    return [mask = position_mask()](Word a, Word b) { return (a ^ b) <= mask; };
  }

  /// Returns false if the `shift` bits that were left out may change what belongs in `ranks`.
  bool select(Word* words, engine::Ranks ranks, int shift) const {
    const std::span keys(reinterpret_cast<double*>(words), length_);
    // Any tie with a wanted word shows among its two neighbours in sorted order.
    const std::int64_t first = std::max<std::int64_t>(ranks.first - 1, 0);
    const std::int64_t end = std::min(ranks.end + 1, length_);
    Quicksort<double>(kernels().float64).select(keys, keys.first(end).subspan(first));
    return shift == 0 || std::adjacent_find(words + first, words + end, tie_test()) == words + end;
  }

  /// Sorts packed words, and then each run of ties by the `shift` bits that were left out.
  void sort(Word* words, std::int64_t count, int shift) const {
    const Quicksort<double> quicksort(kernels().float64);
    const std::span keys(reinterpret_cast<double*>(words), count);
    on_threads_ ? quicksort.sort_on_threads(keys) : quicksort.sort(keys);
    if (shift == 0) return;
    const Word mask = position_mask();
    const int next_shift = std::max(shift - room(), 0);
    const auto ties = tie_test();
    Word* const end = words + count;
    for (Word* run = words; (run = std::adjacent_find(run, end, ties)) != end;) {
      const Word first = *run;
      Word* past = run;
      for (; past != end && ties(first, *past); ++past)
        *past = packing(next_shift).word(values_, *past & mask);
      if (next_shift > 0 || !std::is_sorted(run, past)) sort(run, past - run, next_shift);
      run = past;
    }
  }

  std::int64_t length_;
  Word flip_;
  int position_bits_;
  const KeyCodec& codec_;
  const T* values_ = nullptr;
  Word base_ = 0;
  bool on_threads_ = false;
};

template <class T>
void sort_positions(const View& x, bool descending, Wanted wanted, const View& out,
                    const KeyCodec& codec) {
  const std::int64_t length = x.shape.back();
  for_row_groups(x, [&](std::int64_t row, std::int64_t end, bool on_threads) {
    RowOrder<T> order(length, order_flip(x.dtype, descending), codec);
    for (; row < end; ++row) {
      order.find(x.as<T>() + row * length, wanted, out.as<Word>() + row * length, on_threads);
    }
  });
}

class VectorSorter final : public engine::Sorter {
 public:
  void sort(const View& x, bool descending, const View& out) const override {
    values(x, descending, {}, out);
  }
  void argsort(const View& x, bool descending, const View& out) const override {
    positions(x, descending, {}, out);
  }
  void partition(const View& x, engine::Ranks wanted, const View& out) const override {
    values(x, false, wanted, out);
  }
  void argpartition(const View& x, engine::Ranks wanted, const View& out) const override {
    positions(x, false, wanted, out);
  }

 private:
  static void values(const View& x, bool descending, Wanted wanted, const View& out) {
    const SortKernelSet& set = kernels();
    if (x.dtype == DType::float32) {
      sort_values<float>(x, descending, wanted, out, set.float32_codec, set.int32);
    } else if (x.dtype == DType::float64) {
      sort_values<double>(x, descending, wanted, out, set.float64_codec, set.float64);
    } else if (itemsize(x.dtype) == 4) {
      sort_values<std::int32_t>(x, descending, wanted, out, set.int32_codec, set.int32);
    } else {
      sort_values<std::int64_t>(x, descending, wanted, out, set.int64_codec, set.int64);
    }
  }

  static void positions(const View& x, bool descending, Wanted wanted, const View& out) {
    const SortKernelSet& set = kernels();
    if (x.dtype == DType::float32) {
      sort_positions<float>(x, descending, wanted, out, set.float32_codec);
    } else if (x.dtype == DType::float64) {
      sort_positions<double>(x, descending, wanted, out, set.float64_codec);
    } else if (itemsize(x.dtype) == 4) {
      sort_positions<std::int32_t>(x, descending, wanted, out, set.int32_codec);
    } else {
      sort_positions<std::int64_t>(x, descending, wanted, out, set.int64_codec);
    }
  }
};

const engine::Registration<engine::Sorter, VectorSorter> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
