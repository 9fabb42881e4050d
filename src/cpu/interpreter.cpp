#include "cpu/interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/layout.hpp"
#include "cpu/box_copy.hpp"

namespace argand::cpu {
namespace {

using engine::Code;
using engine::Instruction;
using engine::Value;

void fill(std::byte* to, const std::byte* element, std::int64_t count, std::int64_t size) {
  static const auto fill_elements = ARGAND_DISPATCH(fill_elements);
  fill_elements(to, element, count, size);
}

/// Repeats the last element to the end of its block. Stale bytes there could be NaN or subnormal,
/// and send a kernel down its slow path.
void pad(std::byte* elements, std::int64_t count, std::int64_t size) {
  const std::int64_t spare = round_up(count, max_block / 2) - count;
  if (spare > 0) fill(elements + count * size, elements + (count - 1) * size, spare, size);
}

}  // namespace

Interpreter& Interpreter::start(const Plan& plan) {
  thread_local Interpreter interpreter;
  Interpreter& self = interpreter;
  self.plan_ = &plan;
  const std::size_t lines = plan.code.scratch_bytes / sizeof(CacheLine) + 1;
  if (self.scratch_.size() < lines) self.scratch_.resize(lines);
  self.cursors_.clear();
  for (const Slot& slot : plan.code.slots) {
    const bool spans_box = slot.home == Home::memory || slot.home == Home::buffer;
    const Instruction& instruction = plan.program->instructions[self.cursors_.size()];
    self.cursors_.push_back({self.scratch(slot.scratch), spans_box ? slot.size : 0, nullptr});
    if (instruction.code == Code::constant) {
      fill(self.scratch(slot.scratch), plan.program->constants[instruction.slot].data(), max_block,
           slot.size);
    }
  }
  return self;
}

void Interpreter::run(const Box& box) {
  const TileCode& code = plan_->code;
  load(box);
  run_calls(code.box_calls, 0, std::min(box.size, max_block));
  if (!code.tile_calls.empty()) {
    const std::int64_t whole = box.size / max_block * max_block;
    for (std::int64_t start = 0; start < whole; start += code.tile) {
      run_calls(code.tile_calls, start, std::min(code.tile, whole - start));
    }
    if (whole < box.size) run_last_block(whole, box.size - whole);
  }
  store(box);
}

std::byte* Interpreter::address(int port, const Box& box) const {
  return plan_->program->ports[port].data() + plan_->tiling.offset(port, box);
}

void Interpreter::load(const Box& box) {
  for (Value value = 0; value < std::ssize(cursors_); ++value) {
    const Slot& slot = plan_->code.slots[value];
    Cursor& cursor = cursors_[value];
    if (slot.home == Home::memory) {
      cursor.first = address(slot.port, box);
    } else if (plan_->program->instructions[value].code == Code::load) {
      std::byte* source = address(slot.port, box);
      if (source == cursor.source && box.extents == last_extents_) continue;
      cursor.source = source;
      if (slot.home == Home::uniform) {
        fill(cursor.first, source, max_block, slot.size);
      } else {
        copy_box(cursor.first, box_strides(box.extents, slot.size), source,
                 plan_->tiling.strides(slot.port), box.extents, slot.size);
        pad(cursor.first, box.size, slot.size);
      }
    }
  }
  last_extents_ = box.extents;
}

/// Kernels work in whole blocks, so values in tensors go through scratch for a partial one.
void Interpreter::run_last_block(std::int64_t start, std::int64_t count) {
  const auto for_each_in_memory = [&](auto function) {
    for (Value value = 0; value < std::ssize(cursors_); ++value) {
      const Slot& slot = plan_->code.slots[value];
      if (slot.home != Home::memory) continue;
      function(slot, cursors_[value], plan_->program->instructions[value].code == Code::load);
    }
  };
  for_each_in_memory([&](const Slot& slot, Cursor& cursor, bool is_input) {
    cursor.source = std::exchange(cursor.first, scratch(slot.scratch));
    cursor.step = 0;
    if (!is_input) return;
    std::memcpy(cursor.first, cursor.source + start * slot.size, count * slot.size);
    pad(cursor.first, count, slot.size);
  });
  run_calls(plan_->code.tile_calls, start, count);
  for_each_in_memory([&](const Slot& slot, Cursor& cursor, bool is_input) {
    if (!is_input) std::memcpy(cursor.source + start * slot.size, cursor.first, count * slot.size);
    cursor.first = cursor.source;
    cursor.step = slot.size;
  });
}

void Interpreter::run_calls(const std::vector<Call>& calls, std::int64_t start,
                            std::int64_t count) {
  const auto at = [&](Value value) { return cursors_[value].first + start * cursors_[value].step; };
  for (const Call& call : calls) {
    const Instruction& instruction = plan_->program->instructions[call.result];
    if (call.kernel != nullptr) {
      TileCall tile{{}, at(call.result), count, call.uniform, call.interleaved};
      for (int i = 0; i < instruction.arity; ++i) tile.in[i] = at(instruction.args[i]);
      call.kernel(tile);
      continue;
    }
    const std::int64_t scalars = is_complex(instruction.dtype) ? 2 * count : count;
    std::byte* middle =
        call.cast.second != nullptr ? scratch(plan_->code.cast_scratch) : at(call.result);
    call.cast.first(at(instruction.args[0]), middle, scalars);
    if (call.cast.second != nullptr) call.cast.second(middle, at(call.result), scalars);
  }
}

void Interpreter::store(const Box& box) {
  for (const Instruction& instruction : plan_->program->instructions) {
    if (instruction.code != Code::store) continue;
    const Slot& slot = plan_->code.slots[instruction.args[0]];
    if (slot.home == Home::memory && slot.port == instruction.slot) continue;
    copy_box(address(instruction.slot, box), plan_->tiling.strides(instruction.slot),
             elements(instruction.args[0]),
             box_strides(box.extents, cursors_[instruction.args[0]].step), box.extents, slot.size);
  }
}

}  // namespace argand::cpu
