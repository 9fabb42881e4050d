#include "engine/scan.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/long_work.hpp"
#include "cpu/pack.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using engine::Lines;

/// Lines advance by this many elements at a time.
constexpr std::int64_t block_rows = 16;
/// How many neighbouring lines advance together.
constexpr std::int64_t strip = 512;

/// A block of a line, or of two that are `gap` elements apart.
template <class T>
struct Block {
  const T* in;
  T* out;
  std::int64_t count;
  std::int64_t step;
  std::int64_t gap = 1;
};

/// The sums of one or two lines. Each block is summed from zero in double precision, and
/// added to a total that is held in two parts. The head is always the last result, so a sum of
/// positive values never falls.
template <class T, int lines>
class FloatSum {
 public:
  using Element = T;
  static constexpr int width = lines;

  [[gnu::always_inline]] void start(Block<T> block) {
    head_ = sum(block, [](Wide local) { return local; });
    tail_ = -Wide{};
  }

  [[gnu::always_inline]] void advance(Block<T> block) {
    const Wide head = head_;
    if constexpr (sizeof(T) == 4) {
      head_ = head + sum(block, [head](Wide local) { return head + local; });
    } else {
      const Wide tail = tail_;
      const Wide added = tail + sum(block, [=](Wide local) { return head + (tail + local); });
      head_ = head + added;
      const Wide taken = head_ - head;
      const Wide error = (head - (head_ - taken)) + (added - taken);
      // An infinite total has a NaN error, and -0 is the identity of addition.
      tail_ = ((error > 0) | (error < 0)) ? error : -Wide{};
    }
  }

 private:
  using Stored = Pack<T, width>;
  using Wide = Pack<double, width>;

  template <class Finish>
  [[gnu::always_inline]] static Wide sum(Block<T> block, Finish finish) {
    Wide local = -Wide{};
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < block.count; ++i) {
      const T* in = block.in + i * block.step;
      T* out = block.out + i * block.step;
      if constexpr (width == 1) {
        local += *in;
        *out = static_cast<T>(finish(local));
      } else {
        Stored values{in[0], in[block.gap]};
        if (block.gap == 1) std::memcpy(&values, in, sizeof values);
        local += __builtin_convertvector(values, Wide);
        const auto sums = __builtin_convertvector(finish(local), Stored);
        if (block.gap == 1) {
          std::memcpy(out, &sums, sizeof sums);
        } else {
          out[0] = sums[0];
          out[block.gap] = sums[1];
        }
      }
    }
    return local;
  }

  Wide head_;
  Wide tail_;
};

/// The plain running totals of one or two lines, held as `Wide`. Each hides the other's latency.
template <class T, class Wide, class Combine, int lines = 1>
class Running {
 public:
  using Element = T;
  static constexpr int width = lines;

  /// There is no identity to start from: 1 times a complex infinity has a NaN part.
  void start(Block<T> block) {
    for (int line = 0; line < lines; ++line)
      totals_[line] = block.out[line * block.gap] = block.in[line * block.gap];
    advance(
        {block.in + block.step, block.out + block.step, block.count - 1, block.step, block.gap});
  }

  [[gnu::always_inline]] void advance(Block<T> block) {
    std::array totals = totals_;
    for (std::int64_t i = 0; i < block.count; ++i) {
#pragma GCC unroll 2
      for (int line = 0; line < lines; ++line) {
        const std::int64_t at = i * block.step + line * block.gap;
        totals[line] = Combine{}(totals[line], Wide(block.in[at]));
        block.out[at] = T(totals[line]);
      }
    }
    totals_ = totals;
  }

 private:
  std::array<Wide, lines> totals_;
};

/// Scans `planes` planes of `Total::width` lines each, with the totals in registers. The lines of a
/// plane alternate in memory if `woven`, and otherwise follow one another.
template <class Total, bool woven, class T>
void scan_narrow(const T* in, T* out, std::int64_t planes, std::int64_t length) {
  constexpr int step = woven ? Total::width : 1;
  const std::int64_t gap = woven ? 1 : length;
  for (; planes > 0; --planes, in += length * Total::width, out += length * Total::width) {
    Total total{};
    total.start({in, out, std::min(block_rows, length), step, gap});
    for (std::int64_t row = block_rows; row < length; row += block_rows) {
      total.advance(
          {in + row * step, out + row * step, std::min(block_rows, length - row), step, gap});
    }
  }
}

/// Scans `count` neighbouring lines, at most a strip. `Single` takes any that `Total` leaves over.
template <class Total, class Single, class T>
void scan_strip(const T* in, T* out, std::int64_t count, std::int64_t length, std::int64_t step) {
  Total totals[strip / Total::width];
  Single last{};
  for (std::int64_t row = 0; row < length; row += block_rows) {
    const auto run = [&](auto& total, std::int64_t line) {
      const Block<T> block{in + row * step + line, out + row * step + line,
                           std::min(block_rows, length - row), step};
      row == 0 ? total.start(block) : total.advance(block);
    };
    for (std::int64_t i = 0; i < count / Total::width; ++i) run(totals[i], i * Total::width);
    if (count % Total::width != 0) run(last, count - 1);
  }
}

template <class Total, class Single = Total>
void scan(const View& x, const Lines& lines, const View& result) {
  using T = typename Total::Element;
  constexpr std::int64_t thread_work = 8 << 10;
  constexpr std::int64_t least_strip = 128;
  const std::int64_t plane = lines.length * lines.inner;
  const auto unlocked = unlock_if_long(lines.outer * plane);
  const std::int64_t share = ceil_div(lines.inner, ceil_div(num_threads(), lines.outer));
  const std::int64_t width = std::clamp(round_up(share, block_rows), least_strip, strip);
  const std::int64_t strips = ceil_div(lines.inner, width);
  const std::int64_t grain = ceil_div(thread_work, lines.length * std::min(width, lines.inner));
  parallel_for(lines.outer * strips, grain, [&](std::int64_t i, std::int64_t end) {
    const T* in = x.as<T>() + i * plane;
    T* out = result.as<T>() + i * plane;
    if (lines.inner == Total::width)
      return scan_narrow<Total, true>(in, out, end - i, lines.length);
    if (lines.inner == 1) {
      const std::int64_t paired = (end - i) / Total::width * Total::width;
      scan_narrow<Total, (Total::width == 1)>(in, out, paired / Total::width, lines.length);
      return scan_narrow<Single, true>(in + paired * plane, out + paired * plane, end - i - paired,
                                       lines.length);
    }
    for (; i < end; ++i) {
      const std::int64_t first = i % strips * width;
      const std::int64_t offset = i / strips * plane + first;
      scan_strip<Total, Single>(x.as<T>() + offset, result.as<T>() + offset,
                                std::min(width, lines.inner - first), lines.length, lines.inner);
    }
  });
}

template <class T>
constexpr auto scan_sum = scan<FloatSum<T, 2>, FloatSum<T, 1>>;
template <class T, class Wide = T>
constexpr auto scan_product =
    scan<Running<T, Wide, std::multiplies<>, 2>, Running<T, Wide, std::multiplies<>>>;

class BlockScanner final : public engine::Scanner {
 public:
  void sum(const View& x, const Lines& lines, const View& out) const override {
    if (!is_inexact(x.dtype))
      return scan<Running<std::uint64_t, std::uint64_t, std::plus<>>>(x, lines, out);
    const Lines parts{lines.outer, lines.length,
                      is_complex(x.dtype) ? 2 * lines.inner : lines.inner};
    (real_type(x.dtype) == DType::float32 ? scan_sum<float> : scan_sum<double>)(x, parts, out);
  }

  void product(const View& x, const Lines& lines, const View& out) const override {
    switch (x.dtype) {
      case DType::float32:
        return scan_product<float, double>(x, lines, out);
      case DType::float64:
        return scan_product<double>(x, lines, out);
      case DType::complex64:
        return scan_product<complex64, complex128>(x, lines, out);
      case DType::complex128:
        return scan_product<complex128>(x, lines, out);
      default:
        return scan_product<std::uint64_t>(x, lines, out);
    }
  }
};

const engine::Registration<engine::Scanner, BlockScanner> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
