#include "engine/scan.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <type_traits>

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

template <class To, class From>
To convert_pack(From values) {
  if constexpr (std::is_arithmetic_v<From>) {
    return static_cast<To>(values);
  } else {
    return __builtin_convertvector(values, To);
  }
}

/// A block of a line, or of a few neighbouring ones.
template <class T>
struct Block {
  const T* in;
  T* out;
  std::int64_t count;
  std::int64_t step;
};

/// The sums of `lines` neighbouring lines. Each block is summed from zero in double precision, and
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
      tail_ = (error > 0) | (error < 0) ? error : -Wide{};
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
      Stored values;
      std::memcpy(&values, block.in + i * block.step, sizeof values);
      local += convert_pack<Wide>(values);
      values = convert_pack<Stored>(finish(local));
      std::memcpy(block.out + i * block.step, &values, sizeof values);
    }
    return local;
  }

  Wide head_;
  Wide tail_;
};

/// A plain running total, held as `Wide`.
template <class T, class Wide, class Combine>
class Running {
 public:
  using Element = T;
  static constexpr int width = 1;

  /// There is no identity to start from: 1 times a complex infinity has a NaN part.
  void start(Block<T> block) {
    total_ = block.out[0] = block.in[0];
    advance({block.in + block.step, block.out + block.step, block.count - 1, block.step});
  }

  void advance(Block<T> block) {
    Wide total = total_;
    for (std::int64_t i = 0; i < block.count; ++i) {
      total = Combine{}(total, Wide(block.in[i * block.step]));
      block.out[i * block.step] = T(total);
    }
    total_ = total;
  }

 private:
  Wide total_;
};

/// Scans `planes` planes of (length, `Total::width`) elements, with the totals in registers.
template <class Total, class T>
void scan_narrow(const T* in, T* out, std::int64_t planes, std::int64_t length) {
  constexpr int width = Total::width;
  for (; planes > 0; --planes, in += length * width, out += length * width) {
    Total total{};
    total.start({in, out, std::min(block_rows, length), width});
    for (std::int64_t row = block_rows; row < length; row += block_rows) {
      total.advance(
          {in + row * width, out + row * width, std::min(block_rows, length - row), width});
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
    if (lines.inner <= Total::width) {
      const auto narrow = lines.inner == 1 ? scan_narrow<Single, T> : scan_narrow<Total, T>;
      return narrow(x.as<T>() + i * plane, result.as<T>() + i * plane, end - i, lines.length);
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
constexpr auto scan_product = scan<Running<T, Wide, std::multiplies<>>>;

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
