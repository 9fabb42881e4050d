#include "engine/scan.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <type_traits>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using engine::Lines;

/// Lines advance by this many elements at a time.
constexpr std::int64_t block = 16;
/// How many neighbouring lines advance together.
constexpr std::int64_t strip = 512;

/// `width` neighbouring values, as a vector if there are several.
template <class T, int width>
struct Pack {
  using type [[gnu::vector_size(width * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
};
template <class T>
struct Pack<T, 1> {
  using type = T;
};

template <class To, class From>
To convert_pack(From values) {
  if constexpr (std::is_arithmetic_v<From>) {
    return static_cast<To>(values);
  } else {
    return __builtin_convertvector(values, To);
  }
}

/// Each block is summed from zero in double precision, and added to a total that is held in two
/// parts. The head is always the last result, so a sum of positive values never falls.
template <class T>
struct FloatSum {
  using Element = T;
  static constexpr int widest = 2;

  void start(std::int64_t lines) {
    std::fill_n(heads, lines, -0.0);
    std::fill_n(tails, lines, -0.0);
  }

  template <int width>
  void advance(std::int64_t line, const T* in, T* out, std::int64_t count, std::int64_t step) {
    using Stored = typename Pack<T, width>::type;
    using Wide = typename Pack<double, width>::type;
    const Wide head = *reinterpret_cast<Wide*>(heads + line);
    const Wide tail = *reinterpret_cast<Wide*>(tails + line);
    Wide sum = -Wide{};
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) {
      sum += convert_pack<Wide>(*reinterpret_cast<const Stored*>(in + i * step));
      const Wide total = head + (sizeof(T) == 8 ? tail + sum : sum);
      *reinterpret_cast<Stored*>(out + i * step) = convert_pack<Stored>(total);
    }
    const Wide added = tail + sum;
    const Wide total = head + added;
    *reinterpret_cast<Wide*>(heads + line) = total;
    if constexpr (sizeof(T) == 8) {
      const Wide taken = total - head;
      const Wide error = (head - (total - taken)) + (added - taken);
      // An infinite total has a NaN error, and -0 is the identity of addition.
      *reinterpret_cast<Wide*>(tails + line) = (error > 0) | (error < 0) ? error : -Wide{};
    }
  }

  double heads[strip];
  double tails[strip];
};

/// A plain running total, held as `Wide`.
template <class T, class Wide, class Combine>
struct Running {
  using Element = T;
  static constexpr int widest = 1;

  void start(std::int64_t lines) { std::fill_n(begun, lines, false); }

  template <int width>
  void advance(std::int64_t line, const T* in, T* out, std::int64_t count, std::int64_t step) {
    // There is no identity to start from: 1 times a complex infinity has a NaN part.
    Wide total = begun[line] ? Combine{}(totals[line], Wide(in[0])) : Wide(in[0]);
    out[0] = T(total);
    for (std::int64_t i = 1; i < count; ++i) {
      total = Combine{}(total, Wide(in[i * step]));
      out[i * step] = T(total);
    }
    totals[line] = total;
    begun[line] = true;
  }

  Wide totals[strip];
  bool begun[strip];
};

template <class Totals>
void scan(const View& x, const Lines& lines, const View& result) {
  using T = typename Totals::Element;
  constexpr std::int64_t thread_work = 8 << 10;
  constexpr std::int64_t least_strip = 128;
  const auto [outer, length, inner] = lines;
  const std::int64_t width = std::clamp(
      round_up(ceil_div(inner, ceil_div(num_threads(), outer)), block), least_strip, strip);
  const std::int64_t strips = ceil_div(inner, width);
  const auto scan_strips = [&, length = length, inner = inner](std::int64_t i, std::int64_t end) {
    Totals totals;
    for (std::int64_t plane = i / strips, first = i % strips * width; i < end; ++i) {
      const std::int64_t count = std::min(width, inner - first);
      totals.start(count);
      for (std::int64_t row = 0; row < length; row += block) {
        const std::int64_t rows = std::min(block, length - row);
        const T* in = x.as<T>() + (plane * length + row) * inner + first;
        T* out = result.as<T>() + (plane * length + row) * inner + first;
        std::int64_t line = 0;
        for (; line + Totals::widest <= count; line += Totals::widest) {
          totals.template advance<Totals::widest>(line, in + line, out + line, rows, inner);
        }
        if (Totals::widest > 1 && line < count)
          totals.template advance<1>(line, in + line, out + line, rows, inner);
      }
      first += width;
      if (first >= inner) first = 0, ++plane;
    }
  };
  parallel_for(outer * strips, ceil_div(thread_work, length * std::min(width, inner)), scan_strips);
}

template <class T, class Wide = T>
constexpr auto scan_product = scan<Running<T, Wide, std::multiplies<>>>;

class BlockScanner final : public engine::Scanner {
 public:
  void sum(const View& x, const Lines& lines, const View& out) const override {
    if (!is_inexact(x.dtype))
      return scan<Running<std::uint64_t, std::uint64_t, std::plus<>>>(x, lines, out);
    const Lines parts{lines.outer, lines.length,
                      is_complex(x.dtype) ? 2 * lines.inner : lines.inner};
    (real_type(x.dtype) == DType::float32 ? scan<FloatSum<float>>
                                          : scan<FloatSum<double>>)(x, parts, out);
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
