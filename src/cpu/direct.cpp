#include "cpu/direct.hpp"

#include <algorithm>
#include <cstring>

#include "core/layout.hpp"
#include "cpu/box_copy.hpp"
#include "cpu/interpreter.hpp"

namespace argand::cpu {
namespace {

using engine::Port;
using engine::Step;
using engine::StepKind;

struct alignas(64) Block {
  std::byte bytes[max_block * sizeof(engine::Constant)];
};

bool is_single_value(const Port& port) {
  return std::ranges::all_of(port.strides, [](std::int64_t stride) { return stride == 0; });
}

/// Whether the elements fill a run of memory from the first on, in whatever order of the axes.
bool is_one_run(const Shape& shape, const Strides& strides) {
  return is_contiguous(shape, strides) || strides == dense_strides(shape, memory_order(strides));
}

/// Writes `count` copies of input `i`, which is a single value.
void repeat(const Step& step, int i, std::byte* to, std::int64_t count) {
  static const auto fill_elements = ARGAND_DISPATCH(fill_elements);
  const Port& port = step.inputs[i];
  engine::Constant number;
  if (port.storage == nullptr) step.numbers[i].store(step.operand_type(i), number.data());
  fill_elements(to, port.storage == nullptr ? number.data() : port.data(), count,
                itemsize(step.operand_type(i)));
}

void apply(const Step& step, std::int64_t count) {
  const TileKernel kernel =
      kernel_for(step.op, step.operand_type(0), step.operand_type(step.arity - 1));
  const std::int64_t whole = count / max_block * max_block;
  const std::int64_t rest = count - whole;
  Block blocks[engine::max_arity + 1];
  TileCall call{{}, step.output.data(), whole, 0, UINT8_MAX};
  for (int i = 0; i < step.arity; ++i) {
    if (is_single_value(step.inputs[i])) {
      repeat(step, i, blocks[i].bytes, max_block);
      call.uniform |= 1U << i;
      call.in[i] = blocks[i].bytes;
    } else {
      call.in[i] = step.inputs[i].data();
    }
  }
  if (whole > 0) kernel(call);
  if (rest == 0) return;

  for (int i = 0; i < step.arity; ++i) {
    if (call.in[i] == blocks[i].bytes) continue;
    const std::int64_t size = itemsize(step.inputs[i].dtype);
    std::memcpy(blocks[i].bytes, call.in[i] + whole * size, rest * size);
    pad_block(blocks[i].bytes, rest, size);
    call.in[i] = blocks[i].bytes;
  }
  call.out = blocks[engine::max_arity].bytes;
  call.count = rest;
  kernel(call);
  const std::int64_t size = itemsize(step.output.dtype);
  std::memcpy(step.output.data() + whole * size, call.out, rest * size);
}

}  // namespace

bool try_direct(const Step& step) {
  const Port& output = step.output;
  if (step.kind == StepKind::reduce || !is_one_run(step.shape, output.strides)) return false;
  const bool applies = step.kind == StepKind::apply;
  const std::int64_t count = step.shape.product();
  const std::int64_t cost =
      (applies ? relative_cost(step.op) + step.arity : 2) * itemsize(step.compute);
  if (count == 0 || count >= thread_work || count * cost >= 2 * thread_work) return false;
  if (applies && (step.result != output.dtype ||
                  result_type(info(step.op).result, step.compute) != output.dtype)) {
    return false;
  }
  for (int i = 0; i < step.arity; ++i) {
    const Port& input = step.inputs[i];
    if (input.storage == nullptr) continue;
    if (input.dtype != step.operand_type(i)) return false;
    if (input.strides != output.strides && !is_single_value(input)) return false;
  }

  if (applies) {
    apply(step, count);
  } else if (is_single_value(step.inputs[0])) {
    repeat(step, 0, output.data(), count);
  } else {
    std::memcpy(output.data(), step.inputs[0].data(), count * itemsize(output.dtype));
  }
  return true;
}

}  // namespace argand::cpu
