#include "cpu/tile_code.hpp"

#include <algorithm>
#include <span>

#include "core/fail.hpp"
#include "core/layout.hpp"

namespace argand::cpu {
namespace {

using engine::Code;
using engine::Instruction;
using engine::Program;
using engine::Value;

/// What the temporaries of a tile may take of L1. Operands streaming past need the rest.
constexpr std::int64_t tile_budget = 12 << 10;

std::span<const Value> args_of(const Instruction& instruction) {
  return {instruction.args.data(), static_cast<std::size_t>(instruction.arity)};
}

TileKernel kernel_for(const Program& program, const Instruction& instruction) {
  static const auto find_op_kernel = ARGAND_DISPATCH(find_op_kernel);
  DType dtype = program.instructions[args_of(instruction).back()].dtype;
  RealOperand real_operand = RealOperand::none;
  const DType first = program.instructions[instruction.args[0]].dtype;
  if (instruction.arity == 2 && first != dtype) {
    real_operand = is_complex(first) ? RealOperand::second : RealOperand::first;
    if (is_complex(first)) dtype = first;
  }
  const TileKernel kernel = find_op_kernel(instruction.op, dtype, real_operand);
  if (kernel == nullptr) fail<TypeError>(info(instruction.op).name, "it has no kernel for ", dtype);
  return kernel;
}

/// Ops that have no integer form are the ones that take polynomials, roots or divisions.
std::int64_t relative_cost(const Instruction& instruction) {
  const bool heavy = !info(instruction.op).kinds.integer || instruction.op == engine::Op::pow;
  return instruction.code == Code::apply && heavy ? 8 : 1;
}

}  // namespace

void TileCode::compile(const Program& program, const Tiling& tiling) {
  choose_homes(program, tiling);
  protect_overwritten_inputs(program);
  assign_scratch(program, tiling.extents().product());
  box_calls.clear();
  tile_calls.clear();
  cost = 1;
  for (Value value = 0; value < std::ssize(slots); ++value) {
    const Instruction& instruction = program.instructions[value];
    if (instruction.code == Code::apply || instruction.code == Code::cast) add_call(program, value);
    if (slots[value].home != Home::uniform && instruction.code != Code::store) {
      cost += relative_cost(instruction) * slots[value].size;
    }
  }
}

void TileCode::choose_homes(const Program& program, const Tiling& tiling) {
  slots.assign(program.instructions.size(), {});
  const auto attach = [&](Slot& slot, int port) {
    slot.port = port;
    slot.home = tiling.has_step(port, slot.size) ? Home::memory : Home::buffer;
  };
  const auto count = static_cast<Value>(slots.size());
  for (Value value = 0; value < count; ++value) {
    const Instruction& instruction = program.instructions[value];
    Slot& slot = slots[value];
    slot.size = itemsize(instruction.dtype);
    slot.last_use = value;
    // Only op kernels understand split complex values.
    slot.interleaved = instruction.code != Code::apply;
    const bool writes = instruction.code == Code::store || instruction.code == Code::reduce;
    bool uniform = true;
    for (const Value arg : args_of(instruction)) {
      // Stores and reductions wait for the whole box.
      slots[arg].last_use = std::max(slots[arg].last_use, writes ? count : value);
      slots[arg].interleaved |= slot.interleaved;
      uniform &= slots[arg].home == Home::uniform;
    }
    if (instruction.code == Code::load) {
      attach(slot, instruction.slot);
      if (slot.home == Home::buffer && tiling.has_step(slot.port, 0)) slot.home = Home::uniform;
    } else if (writes) {
      Slot& source = slots[instruction.args[0]];
      if (source.home != Home::tile) continue;
      source.home = Home::buffer;
      if (instruction.code == Code::store) attach(source, instruction.slot);
    } else {
      slot.home = uniform ? Home::uniform : Home::tile;
    }
  }
}

/// Gathers an input that would otherwise still be needed after a result has replaced it in memory.
void TileCode::protect_overwritten_inputs(const Program& program) {
  for (const Instruction& store : program.instructions) {
    if (store.code != Code::store) continue;
    const Value result = store.args[0];
    const std::byte* target = program.ports[store.slot].data();
    for (Value input = 0; input < std::ssize(slots); ++input) {
      Slot& slot = slots[input];
      if (slot.home == Home::memory && program.instructions[input].code == Code::load &&
          program.ports[slot.port].data() == target && slot.last_use > result) {
        slot.home = Home::buffer;
      }
    }
  }
}

void TileCode::assign_scratch(const Program& program, std::int64_t box_size) {
  // At first a temporary's `scratch` is the number of its tile, as their size is not yet known.
  std::int64_t tiles = 0;
  std::int64_t widest = 1;
  free_tiles_.clear();
  for (Value value = 0; value < std::ssize(slots); ++value) {
    const Instruction& instruction = program.instructions[value];
    const std::span<const Value> args = args_of(instruction);
    const auto free_args = [&](bool of_same_dtype) {
      for (auto arg = args.begin(); arg != args.end(); ++arg) {
        const bool dies = slots[*arg].home == Home::tile && slots[*arg].last_use == value;
        const bool same_dtype = program.instructions[*arg].dtype == instruction.dtype;
        if (dies && same_dtype == of_same_dtype && std::find(args.begin(), arg, *arg) == arg) {
          free_tiles_.push_back(slots[*arg].scratch);
        }
      }
    };
    free_args(true);
    if (slots[value].home == Home::tile) {
      if (free_tiles_.empty()) free_tiles_.push_back(tiles++);
      slots[value].scratch = free_tiles_.back();
      free_tiles_.pop_back();
      widest = std::max(widest, slots[value].size);
    }
    free_args(false);
  }

  const std::int64_t padded_box = round_up(box_size, max_block);
  tile = padded_box;
  if (tiles > 0) {
    const std::int64_t fitting = tile_budget / (tiles * widest) / max_block * max_block;
    tile = std::min(tile, std::clamp<std::int64_t>(fitting, 2 * max_block, 512));
  }
  scratch_bytes = tiles * tile * widest;
  for (Slot& slot : slots) {
    if (slot.home == Home::tile) {
      slot.scratch *= tile * widest;
    } else if (slot.home != Home::none) {
      slot.scratch = scratch_bytes;
      scratch_bytes += slot.size * (slot.home == Home::buffer ? padded_box : max_block);
    }
  }
  cast_scratch = scratch_bytes;
  scratch_bytes += tile * itemsize(DType::complex64);
}

void TileCode::add_call(const Program& program, Value value) {
  static const auto find_cast_route = ARGAND_DISPATCH(find_cast_route);
  const Instruction& instruction = program.instructions[value];
  const bool uniform = slots[value].home == Home::uniform;
  Call call{value, nullptr, {}, 0, slots[value].interleaved ? result_bit : std::uint8_t{0}};
  for (int i = 0; i < instruction.arity; ++i) {
    const Slot& arg = slots[instruction.args[i]];
    if (arg.home == Home::uniform && !uniform) call.uniform |= 1U << i;
    if (arg.interleaved) call.interleaved |= 1U << i;
  }
  if (instruction.code == Code::apply) {
    call.kernel = kernel_for(program, instruction);
  } else {
    const DType from = program.instructions[instruction.args[0]].dtype;
    call.cast =
        find_cast_route(real_type(from), real_type(instruction.dtype), instruction.saturate);
  }
  (uniform ? box_calls : tile_calls).push_back(call);
}

}  // namespace argand::cpu
