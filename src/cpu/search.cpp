#include "engine/search.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/extreme_kernels.hpp"
#include "cpu/order.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using engine::Lines;
using Word = std::uint64_t;

/// The fewest bytes for which a vectorised pass is worth a thread.
constexpr std::int64_t pass_bytes = 128 << 10;

/// Splits one long line among threads, and then compares their candidates.
void extreme_of_line(const ExtremeKernels& kernels, const std::byte* line, std::int64_t length,
                     std::int64_t size, Word flip, std::int64_t* out) {
  constexpr std::int64_t most_parts = 256;
  const std::int64_t part = std::max(pass_bytes / size, ceil_div(length, most_parts));
  const std::int64_t parts = ceil_div(length, part);
  std::int64_t positions[most_parts];
  alignas(Word) std::byte candidates[most_parts * sizeof(Word)];
  parallel_for(parts, 1, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) {
      kernels.of_rows(line + i * part * size, 1, std::min(part, length - i * part), flip,
                      &positions[i]);
      positions[i] += i * part;
      std::memcpy(candidates + i * size, line + positions[i] * size, size);
    }
  });
  kernels.of_rows(candidates, 1, parts, flip, out);
  *out = positions[*out];
}

/// Several bisections advance in step and without branches, so that their loads overlap.
template <class T, bool right, int batch>
void bisect(const T* sorted, std::int64_t length, const T* values, std::int64_t* out) {
  const auto passes = [&](std::int64_t at, int i) {
    return right ? !(sorted[at] > values[i]) : !(sorted[at] >= values[i]);
  };
  std::int64_t low[batch]{};
  for (; length > 1; length -= length / 2) {
#pragma GCC unroll 16
    for (int i = 0; i < batch; ++i)
      low[i] += length / 2 & -std::int64_t{passes(low[i] + length / 2, i)};
  }
  for (int i = 0; i < batch; ++i) out[i] = low[i] + std::int64_t{length > 0 && passes(low[i], i)};
}

template <class T, bool right>
void search(const View& table, const View& queries, const View& result) {
  constexpr int batch = 16;
  constexpr std::int64_t grain = 512;
  const T* sorted = table.as<T>();
  const T* values = queries.as<T>();
  auto* out = result.as<std::int64_t>();
  const std::int64_t length = table.shape[0];
  const auto is_number = [](T value) { return !std::isnan(value); };
  const std::int64_t numbers = std::partition_point(sorted, sorted + length, is_number) - sorted;
  parallel_for(queries.shape.product(), grain, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t i = begin;
    for (; i + batch <= end; i += batch)
      bisect<T, right, batch>(sorted, numbers, values + i, out + i);
    for (; i < end; ++i) bisect<T, right, 1>(sorted, numbers, values + i, out + i);
    for (i = begin; right && numbers < length && i < end; ++i) {
      if (!is_number(values[i])) out[i] = length;
    }
  });
}

template <class T>
constexpr auto search_on(bool right) {
  return right ? search<T, true> : search<T, false>;
}

class VectorSearcher final : public engine::Searcher {
 public:
  bool takes_lines(const Lines& lines, DType dtype) const override {
    return lines.inner == 1 || (lines.inner >= ExtremeKernels::least_columns &&
                                itemsize(dtype) >= 4 && lines.length <= INT32_MAX);
  }

  void arg_extreme(const View& x, const Lines& lines, bool greatest,
                   const View& result) const override {
    const std::int64_t size = itemsize(x.dtype);
    const ExtremeKernels kernels = ARGAND_DISPATCH(extreme_kernels)(size, is_inexact(x.dtype));
    const Word flip = order_flip(x.dtype, !greatest);
    const std::int64_t line_bytes = lines.length * size;
    auto* out = result.as<std::int64_t>();
    if (lines.inner > 1) {
      const std::int64_t wanted = std::min(ceil_div(num_threads(), lines.outer),
                                           lines.inner / ExtremeKernels::least_columns);
      const std::int64_t strips =
          std::max(wanted, ceil_div(lines.inner, ExtremeKernels::most_columns));
      const std::int64_t grain = ceil_div(pass_bytes / 2 * strips, line_bytes * lines.inner);
      parallel_for(lines.outer * strips, grain, [&](std::int64_t i, std::int64_t end) {
        for (; i < end; ++i) {
          const std::int64_t plane = i / strips * lines.inner;
          const std::int64_t first = i % strips * lines.inner / strips;
          const std::int64_t last = (i % strips + 1) * lines.inner / strips;
          kernels.of_columns(x.data() + plane * line_bytes + first * size, lines.length,
                             lines.inner, last - first, flip, out + plane + first);
        }
      });
    } else if (line_bytes >= 2 * pass_bytes && lines.outer < 2 * num_threads()) {
      for (std::int64_t i = 0; i < lines.outer; ++i) {
        extreme_of_line(kernels, x.data() + i * line_bytes, lines.length, size, flip, out + i);
      }
    } else {
      constexpr std::int64_t row_cost = 256;
      parallel_for(lines.outer, ceil_div(pass_bytes, line_bytes + row_cost),
                   [&](std::int64_t i, std::int64_t end) {
                     kernels.of_rows(x.data() + i * line_bytes, end - i, lines.length, flip,
                                     out + i);
                   });
    }
  }

  void search_sorted(const View& sorted, const View& values, bool right,
                     const View& out) const override {
    const auto of_floats = sorted.dtype == DType::float32 ? search_on<float> : search_on<double>;
    const auto of_signed =
        sorted.dtype == DType::int32 ? search_on<std::int32_t> : search_on<std::int64_t>;
    const auto of_integers = sorted.dtype == DType::uint64 ? search_on<Word> : of_signed;
    (is_inexact(sorted.dtype) ? of_floats : of_integers)(right)(sorted, values, out);
  }
};

const engine::Registration<engine::Searcher, VectorSearcher> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
