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
    self.cursors_[value] = {self.scratch(slot.scratch), spans_box ? slot.size : 0, 0, nullptr};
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
  for (Value value = 0; rows > 1 && value < std::ssize(cursors_); ++value) {
    const Slot& slot = code.slots[value];
    cursors_[value].row_step = slot.home == Home::memory
                                   ? plan_->tiling.strides(slot.port)[*code.row_axis]
                                   : length * cursors_[value].step;
  }
  const auto move_rows = [&](std::int64_t count) {
    for (Cursor& cursor : cursors_) cursor.first += count * cursor.row_step;
  };
  for (std::int64_t row = 0; row < rows; ++row) {
    if (row > 0) move_rows(1);
    if (!code.uniform_loads.empty()) load_uniforms(box, row);
    for (const Call& call : code.run_calls) run_call(call, 0, std::min(length, max_block));
    if (!code.tile_calls.empty()) run_tiles(length);
  }
  if (rows > 1) move_rows(1 - rows);
  if (!code.scatters.empty()) scatter(box);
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

void Interpreter::load_uniforms(const Box& box, std::int64_t row) {
  for (const Value value : plan_->code.uniform_loads) {
    const int port = plan_->code.slots[value].port;
    std::byte*& last = cursors_[value].source;
    std::byte* source = row == 0 ? job_->address(port, box)
                                 : last + plan_->tiling.strides(port)[*plan_->code.row_axis];
    if (std::exchange(last, source) != source) fill_uniform(value, source);
  }
}

void Interpreter::fill_uniform(Value value, const std::byte* element) {
  static const auto fill_elements = ARGAND_DISPATCH(fill_elements);
  static const auto fill_split = ARGAND_DISPATCH(fill_split);
  const Slot& slot = plan_->code.slots[value];
  if (!slot.interleaved && is_complex(plan_->instructions[value].dtype)) {
    fill_split(cursors_[value].first, element, slot.size);
  } else {
    fill_elements(cursors_[value].first, element, max_block, slot.size);
  }
}

void Interpreter::run_tiles(std::int64_t length) {
  const TileCode& code = plan_->code;
  const auto run_tile = [&](std::int64_t start, std::int64_t count) {
    for (const Call& call : code.tile_calls) run_call(call, start, count);
  };
  const std::int64_t whole = length / max_block * max_block;
  for (std::int64_t start = 0; start < whole; start += code.tile) {
    const std::int64_t count = std::min(code.tile, whole - start);
    job_->prefetches ? run_prefetching(start, count) : run_tile(start, count);
  }
  if (whole == length) return;
  // Kernels work in whole blocks. A result does not depend on its position, so the last block can
  // overlap the one before.
  if (whole > 0 && !code.in_place) return run_tile(length - max_block, max_block);
  run_short_block(whole, length - whole);
}

/// Takes the values that are in tensors through scratch, which has room for a whole block.
void Interpreter::run_short_block(std::int64_t start, std::int64_t count) {
  const TileCode& code = plan_->code;
  const auto is_input = [&](Value value) { return plan_->instructions[value].code == Code::load; };
  for (const Value value : code.in_memory) {
    const Slot& slot = code.slots[value];
    Cursor& cursor = cursors_[value];
    cursor.source = std::exchange(cursor.first, scratch(slot.scratch));
    cursor.step = 0;
    if (!is_input(value)) continue;
    std::memcpy(cursor.first, cursor.source + start * slot.size, count * slot.size);
    pad_block(cursor.first, count, slot.size);
  }
  for (const Call& call : code.tile_calls) run_call(call, start, count);
  for (const Value value : code.in_memory) {
    const std::int64_t size = code.slots[value].size;
    Cursor& cursor = cursors_[value];
    if (!is_input(value)) std::memcpy(cursor.source + start * size, cursor.first, count * size);
    cursor.first = cursor.source;
    cursor.step = size;
  }
}

/// Asks for a share of the next tile before each call, which keeps memory busy throughout.
void Interpreter::run_prefetching(std::int64_t start, std::int64_t count) {
  const TileCode& code = plan_->code;
  const std::int64_t share = round_up(ceil_div(count, std::ssize(code.tile_calls)), 16);
  std::int64_t next = start + code.tile;
  for (const Call& call : code.tile_calls) {
    const std::int64_t end = std::min(next + share, start + code.tile + count);
    for (const Value value : code.in_memory) {
      const Cursor& cursor = cursors_[value];
      for (std::int64_t at = next * cursor.step; at < end * cursor.step; at += sizeof(CacheLine)) {
        __builtin_prefetch(cursor.first + at);
      }
    }
    next = end;
    run_call(call, start, count);
  }
}

inline void Interpreter::run_call(const Call& call, std::int64_t start, std::int64_t count) {
  const auto at = [&](Value value) { return cursors_[value].first + start * cursors_[value].step; };
  if (call.kernel != nullptr) {
    return call.kernel({{at(call.args[0]), at(call.args[1]), at(call.args[2])},
                        at(call.result),
                        count,
                        call.uniform,
                        call.interleaved});
  }
  std::byte* middle =
      call.cast.second != nullptr ? scratch(plan_->code.cast_scratch) : at(call.result);
  call.cast.first(at(call.args[0]), middle, call.parts * count);
  if (call.cast.second != nullptr) call.cast.second(middle, at(call.result), call.parts * count);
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
