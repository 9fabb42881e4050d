#include "cpu/tile_code.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/layout.hpp"

namespace argand::cpu {
namespace {

using engine::Code;
using engine::Instruction;
using engine::Program;
using engine::Value;

/// What the temporaries of a tile may take of L1. Operands streaming past need the rest.
constexpr std::int64_t tile_budget = 12 << 10;
constexpr std::int64_t largest_tile = 4 << 10;
constexpr std::int64_t long_repetition_bytes = 512;

std::span<const Value> args_of(const Instruction& instruction) {
  return {instruction.args.data(), static_cast<std::size_t>(instruction.arity)};
}

/// The dtype that an op's kernel computes in.
DType operand_type(const Program& program, const Instruction& instruction) {
  const DType first = program.instructions[instruction.args[0]].dtype;
  return is_complex(first) ? first : program.instructions[args_of(instruction).back()].dtype;
}

std::int64_t largest_block(const Program& program) {
  std::int64_t block = 1;
  for (const Instruction& instruction : program.instructions) {
    if (instruction.code == Code::cast) return max_block;
    if (instruction.code != Code::apply) continue;
    const DType dtype = operand_type(program, instruction);
    if (!is_inexact(dtype)) return max_block;
    block = std::max(block, ARGAND_DISPATCH(lane_block)(dtype));
  }
  // With no kernel, a block is still a whole number of vectors.
  return block == 1 ? max_block : block;
}

/// Whether each row would cost calls of its own, which only long rows repay.
bool goes_row_by_row(const Program& program, const Tiling& tiling, std::int64_t block) {
  const bool has_rest = !tiling.extents().empty() && tiling.extents().back() % block != 0;
  return std::ranges::any_of(program.instructions, [&](const Instruction& instruction) {
    if (instruction.code == Code::apply) return !is_inexact(operand_type(program, instruction));
    if (instruction.code != Code::store) return instruction.code == Code::cast;
    const std::byte* target = program.ports[instruction.slot].data();
    return has_rest && std::ranges::count(program.ports, target, &engine::Port::data) > 1;
  });
}

}  // namespace

TileKernel kernel_for(engine::Op op, DType first, DType last) {
  static const auto find_op_kernel = ARGAND_DISPATCH(find_op_kernel);
  RealOperand real_operand = RealOperand::none;
  if (info(op).kinds.mixed && first != last) {
    real_operand = is_complex(first) ? RealOperand::second : RealOperand::first;
  }
  return find_op_kernel(op, is_complex(first) ? first : last, real_operand);
}

std::int64_t relative_cost(engine::Op op) {
  if (info(op).arity == 3) return 1;
  // The other ops with no integer form are those that take polynomials, roots or divisions.
  return !info(op).kinds.integer || op == engine::Op::pow ? 8 : 1;
}

void TileCode::compile(const Program& program, const Tiling& tiling) {
  block = largest_block(program);
  row_axis = tiling.row_axis(block, goes_row_by_row(program, tiling, block));
  if (!choose_homes(program, tiling)) {
    row_axis.reset();
    choose_homes(program, tiling);
  }
  interleave_terms(program);
  protect_overwritten_inputs(program);
  assign_scratch(program, tiling.extents().product(), row_axis ? tiling.extents()[*row_axis] : 1);
  list_work(program);
  any_order = allows_any_order(program);
}

/// Returns false if `row_axis` is set, but rows as runs would save no gathering or cannot work.
bool TileCode::choose_homes(const Program& program, const Tiling& tiling) {
  slots.assign(program.instructions.size(), {});
  bool rows_help = false;
  const auto attach = [&](Slot& slot, int port) {
    slot.port = port;
    slot.home = Home::buffer;
    if (tiling.has_step(port, slot.size)) {
      slot.home = Home::memory;
    } else if (tiling.has_step(port, 0)) {
      slot.home = Home::uniform;
    } else if (row_axis &&
               (tiling.strides(port).back() == slot.size || tiling.strides(port).back() == 0)) {
      slot.by_row = tiling.strides(port).back() == 0;
      slot.home = slot.by_row ? Home::uniform : Home::memory;
      // What is the same in every box is gathered only once, and repeating a value is quick.
      const bool is_short = tiling.extents().back() * slot.size < long_repetition_bytes;
      rows_help |= !tiling.repeats(port) && !(slot.by_row && is_short);
    }
  };
  const auto count = static_cast<Value>(slots.size());
  for (Value value = 0; value < count; ++value) {
    const Instruction& instruction = program.instructions[value];
    Slot& slot = slots[value];
    slot.size = itemsize(instruction.dtype);
    slot.last_use = value;
    const bool writes = instruction.code == Code::store || instruction.code == Code::reduce;
    bool uniform = true;
    for (const Value arg : args_of(instruction)) {
      // Stores and reductions wait for the whole box.
      slots[arg].last_use = std::max(slots[arg].last_use, writes ? count : value);
      // Only op kernels understand split complex values.
      slots[arg].interleaved |= instruction.code != Code::apply;
      uniform &= slots[arg].home == Home::uniform;
      slot.by_row |= slots[arg].by_row;
    }
    if (instruction.code == Code::load) {
      attach(slot, instruction.slot);
      slot.interleaved = slot.home != Home::uniform || slot.by_row;
    } else if (!writes) {
      slot.home = uniform ? Home::uniform : Home::tile;
      slot.by_row &= uniform;
      slot.interleaved = instruction.code == Code::cast;
    } else if (Slot& source = slots[instruction.args[0]]; source.home == Home::tile) {
      source.home = Home::buffer;
      if (instruction.code == Code::store) attach(source, instruction.slot);
    } else if (row_axis && source.home != Home::buffer &&
               (source.home == Home::uniform || !tiling.has_step(source.port, source.size))) {
      return false;
    }
  }
  return rows_help || !row_axis;
}

bool TileCode::allows_any_order(const Program& program) const {
  std::optional<DType> complex;
  for (Value value = 0; value < std::ssize(slots); ++value) {
    const Instruction& instruction = program.instructions[value];
    const Home home = slots[value].home;
    if (home == Home::none || home == Home::uniform) continue;
    if (instruction.code == Code::cast) return false;
    if (!is_complex(instruction.dtype)) {
      if (home != Home::tile) return false;
    } else if (std::exchange(complex, instruction.dtype).value_or(instruction.dtype) !=
               instruction.dtype) {
      return false;
    }
  }
  return true;
}

/// A sum treats both parts alike, so it needs no shuffle if its terms are laid out as its result
/// is.
void TileCode::interleave_terms(const Program& program) {
  for (auto value = static_cast<Value>(slots.size()); value-- > 0;) {
    const Instruction& sum = program.instructions[value];
    const auto is_alike = [&](Value term) {
      return program.instructions[term].dtype == sum.dtype &&
             (slots[term].interleaved || slots[term].last_use == value);
    };
    if (sum.code == Code::apply && (sum.op == engine::Op::add || sum.op == engine::Op::subtract) &&
        slots[value].interleaved && std::ranges::all_of(args_of(sum), is_alike)) {
      for (const Value term : args_of(sum)) slots[term].interleaved = true;
    }
  }
}

void TileCode::list_work(const Program& program) {
  for (auto* list : {&in_memory, &gathered, &uniform_loads, &scatters}) list->clear();
  uniform_calls.clear();
  tile_calls.clear();
  cost = 1;
  for (Value value = 0; value < std::ssize(slots); ++value) {
    const Instruction& instruction = program.instructions[value];
    const Slot& slot = slots[value];
    if (slot.home == Home::memory) in_memory.push_back(value);
    if (instruction.code == Code::apply || instruction.code == Code::cast) {
      add_call(program, value);
    } else if (instruction.code == Code::load && slot.home != Home::memory) {
      (slot.home == Home::uniform ? uniform_loads : gathered).push_back(value);
    } else if (instruction.code == Code::store) {
      const Slot& source = slots[instruction.args[0]];
      if (source.home == Home::memory && source.port == instruction.slot) continue;
      scatters.push_back(value);
    }
    if (slot.home == Home::uniform) continue;
    cost += slot.size * (instruction.code == Code::apply ? relative_cost(instruction.op) : 1);
  }
}

/// Gathers an input that would otherwise still be needed after a result has replaced it in memory.
void TileCode::protect_overwritten_inputs(const Program& program) {
  in_place = false;
  for (const Instruction& store : program.instructions) {
    if (store.code != Code::store) continue;
    const Value result = store.args[0];
    const std::byte* target = program.ports[store.slot].data();
    for (Value input = 0; input < std::ssize(slots); ++input) {
      Slot& slot = slots[input];
      if (slot.home == Home::memory && program.instructions[input].code == Code::load &&
          program.ports[slot.port].data() == target) {
        in_place = true;
        if (slot.last_use > result) slot.home = Home::buffer;
      }
    }
  }
}

void TileCode::assign_scratch(const Program& program, std::int64_t box_size, std::int64_t rows) {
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
    tile = std::min(tile, std::clamp(fitting, 2 * max_block, largest_tile / widest));
  }
  scratch_bytes = tiles * tile * widest;
  for (Slot& slot : slots) {
    if (slot.home == Home::tile) {
      slot.scratch *= tile * widest;
    } else if (slot.home != Home::none) {
      slot.scratch = scratch_bytes;
      // A buffer's last block may start anywhere, as its rows do.
      scratch_bytes += slot.size * (max_block + (slot.home == Home::buffer ? padded_box : 0));
      if (slot.by_row) scratch_bytes += slot.size * round_up((rows - 1) * block, max_block);
    }
  }
  cast_scratch = scratch_bytes;
  scratch_bytes += tile * itemsize(DType::complex64);
}

void TileCode::add_call(const Program& program, Value value) {
  static const auto find_cast_route = ARGAND_DISPATCH(find_cast_route);
  const Instruction& instruction = program.instructions[value];
  const bool uniform = slots[value].home == Home::uniform;
  Call call{value,
            instruction.args,
            nullptr,
            {},
            is_complex(instruction.dtype) ? 2 : 1,
            0,
            slots[value].interleaved ? result_bit : std::uint8_t{0}};
  for (int i = 0; i < instruction.arity; ++i) {
    const Slot& arg = slots[instruction.args[i]];
    if (arg.home == Home::uniform && !uniform) call.uniform |= 1U << i;
    if (arg.interleaved) call.interleaved |= 1U << i;
  }
  const DType from = program.instructions[instruction.args[0]].dtype;
  if (instruction.code == Code::apply) {
    call.kernel =
        kernel_for(instruction.op, from, program.instructions[args_of(instruction).back()].dtype);
    call.takes_rows = is_inexact(operand_type(program, instruction));
  } else {
    call.cast =
        find_cast_route(real_type(from), real_type(instruction.dtype), instruction.saturate);
  }
  (uniform ? uniform_calls : tile_calls).push_back(call);
}

}  // namespace argand::cpu
