#include "cpu/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/layout.hpp"
#include "cpu/box_copy.hpp"

namespace argand::cpu {

using engine::Code;
using engine::Instruction;
using engine::Value;

void pad_block(std::byte* elements, std::int64_t count, std::int64_t size) {
  static const auto fill_elements = ARGAND_DISPATCH(fill_elements);
  const std::int64_t spare = round_up(count, max_block / 2) - count;
  if (spare > 0) fill_elements(elements + count * size, elements + (count - 1) * size, spare, size);
}

Interpreter& Interpreter::start(const Job& job) {
  thread_local Interpreter interpreter;
  Interpreter& self = interpreter;
  if (self.job_number_ == job.number) return self;
  const Plan& plan = job.plan;
  self.job_ = &job;
  self.plan_ = &plan;
  const std::size_t lines = plan.code.scratch_bytes / sizeof(CacheLine) + 1;
  if (self.scratch_.size() < lines) self.scratch_.resize(lines);
  self.cursors_.resize(plan.code.slots.size());
  for (Value value = 0; value < std::ssize(self.cursors_); ++value) {
    const Slot& slot = plan.code.slots[value];
    const bool spans_box = slot.home == Home::memory || slot.home == Home::buffer;
    self.cursors_[value] = {self.scratch(slot.scratch), spans_box ? slot.size : 0, 0, 0, nullptr};
    const Instruction& instruction = plan.instructions[value];
    if (instruction.code == Code::constant)
      self.fill_uniform(value, job.constants[instruction.slot].data());
  }
  self.job_number_ = job.number;
  return self;
}

void Interpreter::run(const Box& box) {
  const TileCode& code = plan_->code;
  for (const Value value : code.in_memory)
    cursors_[value].first = job_->address(code.slots[value].port, box);
  if (!code.gathered.empty()) gather(box);
  const std::int64_t length = code.row_axis ? box.extents.back() : box.size;
  const std::int64_t rows = code.row_axis ? box.extents[*code.row_axis] : 1;
  const std::int64_t rows_per_tile = rows > 1 ? lay_out_rows(length) : 1;
  if (!code.uniform_loads.empty()) load_uniforms(box, rows);
  for (const Call& call : code.uniform_calls) {
    run_call(call, {0, std::min(length, code.block), 0, code.slots[call.result].by_row ? rows : 1});
  }
  for (std::int64_t row = 0; row < rows && !code.tile_calls.empty(); row += rows_per_tile) {
    run_rows(length, row, std::min(rows_per_tile, rows - row));
  }
  if (!code.scatters.empty()) scatter(box);
}

/// Sets the steps between runs of `length` elements, and returns how many of them make a tile.
std::int64_t Interpreter::lay_out_rows(std::int64_t length) {
  const TileCode& code = plan_->code;
  const std::int64_t width = std::clamp(length & -code.block, code.block, code.tile);
  for (Value value = 0; value < std::ssize(cursors_); ++value) {
    const Slot& slot = code.slots[value];
    Cursor& cursor = cursors_[value];
    if (slot.home == Home::memory) {
      cursor.row_step = plan_->tiling.strides(slot.port)[*code.row_axis];
    } else {
      cursor.row_step = slot.by_row ? code.block * slot.size : length * cursor.step;
    }
    cursor.pitch = slot.home == Home::tile ? width * slot.size : cursor.row_step;
  }
  // A short block runs on into a buffer's next row, which must come after it.
  return code.in_place && length % code.block != 0 ? 1 : code.tile / width;
}

void Interpreter::gather(const Box& box) {
  for (const Value value : plan_->code.gathered) {
    const Slot& slot = plan_->code.slots[value];
    Cursor& cursor = cursors_[value];
    std::byte* source = job_->address(slot.port, box);
    if (std::exchange(cursor.source, source) == source && box.extents == last_extents_) continue;
    copy_box(cursor.first, box_strides(box.extents, slot.size), source,
             plan_->tiling.strides(slot.port), box.extents, slot.size);
    pad_block(cursor.first, box.size, slot.size);
  }
  last_extents_ = box.extents;
}

void Interpreter::load_uniforms(const Box& box, std::int64_t rows) {
  static const auto copy_plane = ARGAND_DISPATCH(copy_plane);
  const TileCode& code = plan_->code;
  for (const Value value : code.uniform_loads) {
    const Slot& slot = code.slots[value];
    Cursor& cursor = cursors_[value];
    std::byte* source = job_->address(slot.port, box);
    if (slot.by_row) {
      const std::int64_t stride = plan_->tiling.strides(slot.port)[*code.row_axis];
      copy_plane(cursor.first, source, {rows, code.block * slot.size, stride},
                 {code.block, slot.size, 0}, slot.size);
    } else if (std::exchange(cursor.source, source) != source) {
      fill_uniform(value, source);
    }
  }
}

void Interpreter::fill_uniform(Value value, const std::byte* element) {
  static const auto fill_elements = ARGAND_DISPATCH(fill_elements);
  static const auto fill_split = ARGAND_DISPATCH(fill_split);
  const Slot& slot = plan_->code.slots[value];
  if (!slot.interleaved && is_complex(plan_->instructions[value].dtype)) {
    fill_split(cursors_[value].first, element, plan_->code.block, slot.size);
  } else {
    fill_elements(cursors_[value].first, element, plan_->code.block, slot.size);
  }
}

void Interpreter::run_rows(std::int64_t length, std::int64_t first_row, std::int64_t rows) {
  const TileCode& code = plan_->code;
  const auto run_tile = [&](const Tile& tile) {
    for (const Call& call : code.tile_calls) run_call(call, tile);
  };
  const std::int64_t whole = length & -code.block;
  for (std::int64_t start = 0; start < whole; start += code.tile) {
    const Tile tile{start, std::min(code.tile, whole - start), first_row, rows};
    job_->prefetches ? run_prefetching(tile) : run_tile(tile);
  }
  if (whole == length) return;
  // Kernels work in whole blocks. A result does not depend on its position, so the last block can
  // overlap the one before.
  if (whole > 0 && !code.in_place)
    return run_tile({length - code.block, code.block, first_row, rows});
  for (std::int64_t row = first_row; row < first_row + rows; ++row) {
    run_short_block({whole, length - whole, row});
  }
}

/// Takes the values that are in tensors through scratch, which has room for a whole block.
void Interpreter::run_short_block(const Tile& tile) {
  const TileCode& code = plan_->code;
  displaced_.clear();
  const auto is_input = [&](Value value) { return plan_->instructions[value].code == Code::load; };
  for (const Value value : code.in_memory) {
    const Slot& slot = code.slots[value];
    Cursor& cursor = cursors_[value];
    std::byte* block = scratch(slot.scratch);
    cursor.source = at(value, tile);
    displaced_.push_back(std::exchange(cursor, {block, 0, 0, 0, cursor.source}));
    if (!is_input(value)) continue;
    std::memcpy(block, cursor.source, tile.count * slot.size);
    pad_block(block, tile.count, slot.size);
  }
  for (const Call& call : code.tile_calls) run_call(call, tile);
  auto displaced = displaced_.begin();
  for (const Value value : code.in_memory) {
    const Cursor block = std::exchange(cursors_[value], *displaced++);
    if (!is_input(value))
      std::memcpy(block.source, block.first, tile.count * code.slots[value].size);
  }
}

/// Asks for a share of the next tile before each call, which keeps memory busy throughout. Rows are
/// taken to follow each other.
void Interpreter::run_prefetching(const Tile& tile) {
  const TileCode& code = plan_->code;
  const std::int64_t count = tile.count * tile.rows;
  const std::int64_t share = round_up(ceil_div(count, std::ssize(code.tile_calls)), 16);
  std::int64_t next = code.tile;
  for (const Call& call : code.tile_calls) {
    const std::int64_t end = std::min(next + share, code.tile + count);
    for (const Value value : code.in_memory) {
      const std::byte* first = at(value, tile);
      const std::int64_t step = cursors_[value].step;
      for (std::int64_t byte = next * step; byte < end * step; byte += sizeof(CacheLine)) {
        __builtin_prefetch(first + byte);
      }
    }
    next = end;
    run_call(call, tile);
  }
}

inline void Interpreter::run_call(const Call& call, const Tile& tile) {
  if (!call.takes_rows) return run_by_rows(call, tile);
  const auto& [a, b, c] = call.args;
  const std::int64_t pitches[]{cursors_[a].pitch, cursors_[b].pitch, cursors_[c].pitch,
                               cursors_[call.result].pitch};
  call.kernel({{at(a, tile), at(b, tile), at(c, tile)},
               at(call.result, tile),
               tile.count,
               call.uniform,
               call.interleaved,
               plan_->code.any_order,
               tile.rows,
               pitches});
}

void Interpreter::run_by_rows(const Call& call, const Tile& tile) {
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const auto in_row = [&](Value value) { return at(value, tile) + row * cursors_[value].pitch; };
    const auto& [a, b, c] = call.args;
    std::byte* result = in_row(call.result);
    if (call.kernel != nullptr) {
      call.kernel({{in_row(a), in_row(b), in_row(c)}, result, tile.count, call.uniform, 0});
      continue;
    }
    std::byte* middle = call.cast.second != nullptr ? scratch(plan_->code.cast_scratch) : result;
    call.cast.first(in_row(a), middle, call.parts * tile.count);
    if (call.cast.second != nullptr) call.cast.second(middle, result, call.parts * tile.count);
  }
}

void Interpreter::scatter(const Box& box) {
  for (const Value store : plan_->code.scatters) {
    const Instruction& instruction = plan_->instructions[store];
    const Cursor& source = cursors_[instruction.args[0]];
    copy_box(job_->address(instruction.slot, box), plan_->tiling.strides(instruction.slot),
             source.first, box_strides(box.extents, source.step), box.extents,
             itemsize(instruction.dtype));
  }
}

}  // namespace argand::cpu
