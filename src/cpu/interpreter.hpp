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
    std::byte* first;       ///< The start of the current run.
    std::int64_t step;      ///< Bytes per element, or 0 if every tile is in the same place.
    std::int64_t row_step;  ///< Bytes from one run to the next.
    /// Where in a tensor the scratch at `first` was last filled from. A broadcast input is
    /// gathered again only when that changes.
    std::byte* source;
  };
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  void gather(const Box& box);
  void load_uniforms(const Box& box, std::int64_t row);
  void run_tiles(std::int64_t length);
  void run_short_block(std::int64_t start, std::int64_t count);
  void run_prefetching(std::int64_t start, std::int64_t count);
  void run_call(const Call& call, std::int64_t start, std::int64_t count);
  void scatter(const Box& box);
  void fill_uniform(engine::Value value, const std::byte* element);

  std::byte* scratch(std::int64_t offset) { return scratch_.data()->bytes + offset; }

  const Job* job_ = nullptr;
  const Plan* plan_ = nullptr;
  std::uint64_t job_number_ = 0;
  Shape last_extents_;
  std::vector<Cursor> cursors_;
  std::vector<CacheLine> scratch_;
};

}  // namespace argand::cpu
