#include "engine/program_builder.hpp"

#include "core/layout.hpp"
#include "engine/backend.hpp"

namespace argand::engine {
namespace {

Program& this_threads_program() {
  thread_local Program program;
  return program;
}

/// The dtype in which the step wants its input `i`.
DType operand_type(const Step& step, int i) {
  if (step.kind != StepKind::apply) return step.compute;
  if (step.op == Op::where && i == 0) return DType::bool_;
  const bool stays_real = info(step.op).kinds.mixed && !is_complex(step.inputs[i].dtype);
  return stays_real ? real_type(step.compute) : step.compute;
}

}  // namespace

ProgramBuilder::ProgramBuilder(const Step& leader)
    : program_(this_threads_program()),
      order_(memory_order(
          (leader.kind == StepKind::reduce ? leader.inputs[0] : leader.output).strides)),
      device_(leader.output.storage->device()) {
  program_.shape = leader.shape;
  for (int i = 0; i < order_.size(); ++i) program_.shape[i] = leader.shape[order_[i]];
  program_.ports.clear();
  program_.constants.clear();
  program_.instructions.clear();
}

Value ProgramBuilder::add(const Step& step, const Inputs& inputs) {
  Inputs args = inputs;
  for (int i = 0; i < step.arity; ++i) {
    const Port& port = step.inputs[i];
    const DType wanted = operand_type(step, i);
    if (args[i] == from_step) {
      args[i] = port.storage != nullptr ? load(port) : constant(step.numbers[i], wanted);
    }
    args[i] = cast(args[i], wanted, step.saturate);
  }
  if (step.kind == StepKind::convert) return args[0];
  if (step.kind == StepKind::apply) {
    return cast(cast(apply(step.op, args), step.result), step.output.dtype);
  }
  return emit({.code = Code::reduce,
               .dtype = step.compute,
               .op = step.op,
               .average = step.average,
               .arity = 1,
               .args = args,
               .slot = add_port(step.output)});
}

Value ProgramBuilder::part(Value value, int which) {
  const Value wide = cast(value, compute_type(dtype(value)));
  return cast(apply(which == 0 ? Op::real : Op::imag, {wide}), real_type(dtype(value)));
}

void ProgramBuilder::store(const Port& port, Value value) {
  emit({.code = Code::store,
        .dtype = port.dtype,
        .arity = 1,
        .args = {value},
        .slot = add_port(port)});
}

void ProgramBuilder::run() {
  if (program_.shape.contains(0)) return;
  backend<ProgramRunner>("elementwise op", device_).run(program_);
}

Value ProgramBuilder::emit(const Instruction& instruction) {
  program_.instructions.push_back(instruction);
  return static_cast<Value>(program_.instructions.size()) - 1;
}

int ProgramBuilder::add_port(const Port& port) {
  Port& added = program_.ports.emplace_back(port);
  for (int i = 0; i < order_.size(); ++i) added.strides[i] = port.strides[order_[i]];
  return static_cast<int>(program_.ports.size()) - 1;
}

Value ProgramBuilder::load(const Port& port) {
  const int slot = add_port(port);
  for (Value value = 0; value < std::ssize(program_.instructions); ++value) {
    const Instruction& earlier = program_.instructions[value];
    if (earlier.code == Code::load && program_.ports[earlier.slot] == program_.ports[slot]) {
      program_.ports.pop_back();
      return value;
    }
  }
  return emit({.code = Code::load, .dtype = port.dtype, .slot = slot});
}

Value ProgramBuilder::constant(const Scalar& number, DType dtype) {
  const auto slot = static_cast<int>(program_.constants.size());
  number.store(dtype, program_.constants.emplace_back().data());
  return emit({.code = Code::constant, .dtype = dtype, .slot = slot});
}

Value ProgramBuilder::apply(Op op, const Inputs& args) {
  const OpInfo& row = info(op);
  const DType last = dtype(args[row.arity - 1]);
  const DType operands = is_complex(dtype(args[0])) ? dtype(args[0]) : last;
  return emit({.code = Code::apply,
               .dtype = result_type(row.result, operands),
               .op = op,
               .arity = row.arity,
               .args = args});
}

Value ProgramBuilder::cast(Value value, DType to, bool saturate) {
  const DType from = dtype(value);
  if (from == to) return value;
  if (is_complex(from) == is_complex(to)) {
    return emit(
        {.code = Code::cast, .dtype = to, .saturate = saturate, .arity = 1, .args = {value}});
  }
  if (is_complex(from)) {
    // Ops let a complex value become nothing real but a bool.
    const DType wide = compute_type(from);
    return apply(Op::not_equal, {cast(value, wide), constant(0, wide)});
  }
  const DType part = real_type(compute_type(to));
  const Value real = cast(cast(value, real_type(to), saturate), part);
  return cast(apply(Op::complex, {real, constant(0, part)}), to);
}

}  // namespace argand::engine
