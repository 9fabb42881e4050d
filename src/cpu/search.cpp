#include "engine/search.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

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

std::int64_t count_nonzero_bytes(const std::byte* flags, std::int64_t count) {
  using Bytes [[gnu::vector_size(16)]] = std::uint8_t;
  constexpr std::int64_t step = 4 * sizeof(Bytes);
  constexpr std::int64_t before_overflow = 63 * step;
  std::int64_t zeros = 0;
  std::int64_t i = 0;
  while (i + step <= count) {
    Bytes totals{};
    for (const std::int64_t last = std::min(i + before_overflow, count) - step; i <= last;
         i += step) {
      const auto is_zero = [&](int part) {
        Bytes bytes;
        std::memcpy(&bytes, flags + i + part * sizeof bytes, sizeof bytes);
        return bytes == 0;
      };
      totals -= Bytes((is_zero(0) + is_zero(1)) + (is_zero(2) + is_zero(3)));
    }
    for (std::size_t lane = 0; lane < sizeof totals; ++lane) zeros += totals[lane];
  }
  return count - zeros - std::count(flags + i, flags + count, std::byte{0});
}

/// Bit i says whether byte i of 64 is non-zero.
Word nonzero_bits(const std::byte* flags) {
  constexpr Word low_bits = 0x7F7F7F7F7F7F7F7F;
  Word bits = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 64; i += 8) {
    Word word = 0;
    std::memcpy(&word, flags + i, sizeof word);
    const Word top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
    bits |= top_bits * 0x0002040810204081 >> 56 << i;
  }
  return bits;
}

/// Writes the positions of the true flags in [begin, end), and never more than there is room for.
void list_true(const std::byte* flags, std::int64_t begin, std::int64_t end, std::int64_t* out,
               const std::int64_t* out_end) {
  for (; begin + 64 <= end && out != out_end; begin += 64) {
    for (Word bits = nonzero_bits(flags + begin); bits != 0 && out != out_end; bits &= bits - 1) {
      *out++ = begin + std::countr_zero(bits);
    }
  }
  for (; begin < end && out != out_end; ++begin) {
    *out = begin;
    out += std::int64_t{flags[begin] != std::byte{0}};
  }
}

/// Splits increasing positions into those of rows of `length`, in `rows`, and those within them.
void split_positions(std::int64_t* positions, std::int64_t* rows, std::int64_t count,
                     std::int64_t length) {
  // Much quicker than a division, and exact for positions below 2^50.
  const double inverse = 1 / static_cast<double>(length);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto row = static_cast<std::int64_t>((static_cast<double>(positions[i]) + 0.5) * inverse);
    rows[i] = row;
    positions[i] -= row * length;
  }
}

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
  std::int64_t count_true(const View& mask) const override {
    std::atomic<std::int64_t> total = 0;
    parallel_for(mask.shape.product(), 2 * pass_bytes, [&](std::int64_t begin, std::int64_t end) {
      total += count_nonzero_bytes(mask.data() + begin, end - begin);
    });
    return total;
  }

  void find_true(const View& mask, FunctionRef<const View&(std::int64_t)> allocate) const override {
    constexpr std::int64_t block = 8 << 10;
    const Shape& shape = mask.shape;
    const std::int64_t size = shape.product();
    const std::int64_t blocks = ceil_div(size, block);
    const auto end_of = [&](std::int64_t i) { return std::min((i + 1) * block, size); };
    std::vector<std::int64_t> starts(blocks + 1);
    parallel_for(blocks, pass_bytes / block, [&](std::int64_t i, std::int64_t end) {
      for (; i < end; ++i)
        starts[i + 1] = count_nonzero_bytes(mask.data() + i * block, end_of(i) - i * block);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const std::int64_t total = starts.back();
    auto* const out = allocate(total).as<std::int64_t>();
    parallel_for(blocks, 2, [&](std::int64_t i, std::int64_t end) {
      for (; i < end; ++i) {
        const std::int64_t count = starts[i + 1] - starts[i];
        std::int64_t* positions = out + (shape.size() - 1) * total + starts[i];
        list_true(mask.data(), i * block, end_of(i), positions, positions + count);
        for (int axis = shape.size() - 1; axis > 0; --axis, positions -= total) {
          split_positions(positions, positions - total, count, shape[axis]);
        }
      }
    });
  }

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
