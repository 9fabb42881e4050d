#include <algorithm>
#include <cstring>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/box_copy.hpp"
#include "engine/backend.hpp"
#include "engine/indexing.hpp"

namespace argand::cpu {
namespace {

using engine::RowBlock;
using Blocks = std::span<const RowBlock>;

/// The fewest bytes that are worth a thread.
constexpr std::int64_t thread_bytes = 96 << 10;

/// Writes the bytes [begin, end) of the result in order, one piece of a row at a time.
void copy_pieces(Blocks blocks, std::int64_t row_bytes, std::byte* out, std::int64_t begin,
                 std::int64_t end) {
  std::int64_t skipped = begin % row_bytes;
  for (std::int64_t row = begin / row_bytes; begin < end; ++row) {
    for (const RowBlock& block : blocks) {
      const std::int64_t bytes = std::min(block.row_bytes - skipped, end - begin);
      if (bytes > 0) {
        std::memcpy(out + begin, block.data + row * block.row_step + skipped, bytes);
        begin += bytes;
      }
      skipped = std::max<std::int64_t>(skipped - block.row_bytes, 0);
    }
  }
}

/// For short pieces: fills a few rows at a time, which stay in the cache, block by block.
void copy_columns(Blocks blocks, std::int64_t row_bytes, const View& out, std::int64_t row,
                  std::int64_t end) {
  constexpr std::int64_t cached_bytes = 16 << 10;
  constexpr std::int64_t least_rows = 16;
  const std::int64_t size = itemsize(out.dtype);
  const std::int64_t group = std::max(cached_bytes / row_bytes, least_rows);
  for (; row < end; row += group) {
    std::byte* to = out.data() + row * row_bytes;
    for (const RowBlock& block : blocks) {
      copy_box(to, {row_bytes, size}, block.data + row * block.row_step, {block.row_step, size},
               {std::min(group, end - row), block.row_bytes / size}, size);
      to += block.row_bytes;
    }
  }
}

class RowJoiner final : public engine::Joiner {
 public:
  void join(Blocks blocks, std::int64_t rows, const View& out) const override {
    constexpr std::int64_t short_piece = 32;
    constexpr std::int64_t few_rows = 16;
    const std::int64_t bytes = out.shape.product() * itemsize(out.dtype);
    const std::int64_t row_bytes = bytes / rows;
    if (rows > few_rows && row_bytes < short_piece * std::ssize(blocks)) {
      parallel_for(rows, ceil_div(thread_bytes / 2, row_bytes),
                   [&](std::int64_t begin, std::int64_t end) {
                     copy_columns(blocks, row_bytes, out, begin, end);
                   });
    } else {
      parallel_for(bytes, thread_bytes, [&](std::int64_t begin, std::int64_t end) {
        copy_pieces(blocks, row_bytes, out.data(), begin, end);
      });
    }
  }
};

const engine::Registration<engine::Joiner, RowJoiner> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
