#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/plan.hpp"

namespace argand::cpu {

/// Repeats the last element to the end of its block. Stale bytes there could be NaN or subnormal,
/// and send a kernel down its slow path.
void pad_block(std::byte* elements, std::int64_t count, std::int64_t size);

/// Runs a plan's boxes: gathers the inputs that are not contiguous, calls the kernels tile by tile,
/// and scatters the outputs that are not contiguous. Each thread has one, whose scratch it reuses.
class Interpreter {
 public:
  /// This thread's interpreter, made ready for `job`.
  static Interpreter& start(const Job& job);

  void run(const Box& box);

  /// A value that is stored or reduced, over the box just run. It is one element if it is uniform.
  const std::byte* elements(engine::Value value) const { return cursors_[value].first; }

 private:
  struct Cursor {
    std::byte* first;       ///< The start of the box.
    std::int64_t step;      ///< Bytes per element, or 0 if every tile is in the same place.
    std::int64_t row_step;  ///< Bytes per run, or 0 likewise.
    std::int64_t pitch;     ///< Bytes from one run to the next within a tile.
    /// Where in a tensor the scratch at `first` was last filled from. A broadcast input is
    /// gathered again only when that changes.
    std::byte* source;
  };
  /// Elements `start` on of some runs.
  struct Tile {
    std::int64_t start;
    std::int64_t count;
    std::int64_t row = 0;
    std::int64_t rows = 1;
  };
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  void gather(const Box& box);
  std::int64_t lay_out_rows(std::int64_t length);
  void load_uniforms(const Box& box, std::int64_t rows);
  void run_rows(std::int64_t length, std::int64_t first_row, std::int64_t rows);
  void run_short_block(const Tile& tile);
  void run_prefetching(const Tile& tile);
  void run_call(const Call& call, const Tile& tile);
  void run_by_rows(const Call& call, const Tile& tile);
  void scatter(const Box& box);
  void fill_uniform(engine::Value value, const std::byte* element);

  std::byte* at(engine::Value value, const Tile& tile) const {
    const Cursor& cursor = cursors_[value];
    return cursor.first + tile.start * cursor.step + tile.row * cursor.row_step;
  }
  std::byte* scratch(std::int64_t offset) { return scratch_.data()->bytes + offset; }

  const Job* job_ = nullptr;
  const Plan* plan_ = nullptr;
  std::uint64_t job_number_ = 0;
  Shape last_extents_;
  std::vector<Cursor> cursors_;
  /// The cursors of the values in memory, while a short block has them in scratch.
  std::vector<Cursor> displaced_;
  std::vector<CacheLine> scratch_;
};

}  // namespace argand::cpu
