#include "cpu/stack_sum.hpp"

#include <algorithm>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/storage.hpp"
#include "cpu/reduction.hpp"

namespace argand::cpu {

using engine::Code;
using engine::Instruction;
using engine::Program;
using engine::Value;

bool StackSum::suits(const engine::Step& step) {
  const Strides& strides = step.output.strides;
  const std::int64_t images = step.shape[0];
  if (step.op != engine::Op::add || !is_inexact(step.compute) || strides[0] != 0 ||
      std::ranges::count(strides, 0) != 1 ||
      step.shape.product() / images * itemsize(step.compute) < reduced_box_bytes) {
    return false;
  }
  const std::int64_t leaf = boxes_per_leaf(images);
  const std::int64_t longest_share = leaf * ceil_div(ceil_div(images, leaf), num_threads());
  return 10 * longest_share * num_threads() <= 11 * images;
}

StackSum::StackSum(const Program& program)
    : images_per_leaf_(boxes_per_leaf(program.shape[0])),
      images_(program.shape[0]),
      starting_(program) {
  const auto sums = std::ranges::count(program.instructions, Code::reduce, &Instruction::code);
  const DType dtype =
      std::ranges::find(program.instructions, Code::reduce, &Instruction::code)->dtype;
  joining_.shape = program.shape;
  joining_.shape[0] = ceil_div(images_, images_per_leaf_);
  const std::int64_t bytes = joining_.shape.product() * itemsize(dtype);
  leaves_ = std::make_unique<Storage>(sums * bytes, Device::cpu);
  leaves_->allocate();

  const auto emit = [](Program& to, const Instruction& instruction) {
    to.instructions.push_back(instruction);
    return static_cast<Value>(to.instructions.size()) - 1;
  };
  engine::Port leaves{leaves_.get(), 0, dtype, contiguous_strides(joining_.shape)};
  // The number that each of the program's values has in `continuing_`.
  std::vector<Value> numbers;
  for (Instruction& original : starting_.instructions) {
    Instruction instruction = original;
    for (int i = 0; i < instruction.arity; ++i) instruction.args[i] = numbers[original.args[i]];
    if (original.code == Code::reduce) {
      const int first_port = static_cast<int>(joining_.ports.size());
      joining_.ports.insert(joining_.ports.end(), {leaves, program.ports[original.slot]});
      Instruction join = original;
      join.args[0] = emit(joining_, {.code = Code::load, .dtype = dtype, .slot = first_port});
      join.slot = first_port + 1;
      emit(joining_, join);

      starting_.ports[original.slot] = leaves;
      leaves.offset += bytes;
      original.code = instruction.code = Code::store;
      const Value total =
          emit(continuing_, {.code = Code::load, .dtype = dtype, .slot = original.slot});
      instruction.args[0] = emit(continuing_, {.code = Code::apply,
                                               .dtype = dtype,
                                               .op = engine::Op::add,
                                               .arity = 2,
                                               .args = {total, instruction.args[0]}});
    }
    numbers.push_back(emit(continuing_, instruction));
  }
  continuing_.shape = starting_.shape;
  continuing_.ports = starting_.ports;
  continuing_.constants = starting_.constants;
}

bool StackSum::finish() const { return join_leaves(prepare(joining_), images_); }

}  // namespace argand::cpu
