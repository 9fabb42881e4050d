#include "engine/program_builder.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "engine/backend.hpp"

namespace argand::engine {
namespace {

Program& this_threads_program() {
  thread_local Program program;
  return program;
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
    const DType wanted = step.operand_type(i);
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

const Program& ProgramBuilder::finish() {
  if (has_unused_) drop_unused();
  return program_;
}

void ProgramBuilder::run() {
  if (program_.shape.contains(0)) return;
  backend<ProgramRunner>("elementwise op", device_).run(finish());
}

[[gnu::always_inline]] inline Value ProgramBuilder::emit(const Instruction& instruction) {
  Instruction& added = program_.instructions.emplace_back(instruction);
  for (int i = 0; i < max_arity; ++i)
    added.args[i] = i < instruction.arity ? instruction.args[i] : 0;
  return static_cast<Value>(program_.instructions.size()) - 1;
}

void ProgramBuilder::drop_unused() {
  std::vector<Instruction>& instructions = program_.instructions;
  // At first whether each value is used, and then its new number.
  std::vector<Value> numbers(instructions.size(), 0);
  for (std::size_t i = instructions.size(); i-- > 0;) {
    const Instruction& instruction = instructions[i];
    if (instruction.code == Code::store || instruction.code == Code::reduce) numbers[i] = 1;
    for (int arg = 0; arg < instruction.arity; ++arg) numbers[instruction.args[arg]] |= numbers[i];
  }
  Value kept = 0;
  int kept_ports = 0;
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (numbers[i] == 0) continue;
    Instruction& instruction = instructions[kept] = instructions[i];
    for (int arg = 0; arg < instruction.arity; ++arg)
      instruction.args[arg] = numbers[instruction.args[arg]];
    numbers[i] = kept++;
    const Code code = instruction.code;
    if (code == Code::load || code == Code::store || code == Code::reduce) {
      program_.ports[kept_ports] = program_.ports[instruction.slot];
      instruction.slot = kept_ports++;
    }
  }
  instructions.resize(kept);
  program_.ports.resize(kept_ports);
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
  if (const std::optional<Value> merged = merge(op, args)) {
    has_unused_ = true;
    return *merged;
  }
  const OpInfo& row = info(op);
  const DType last = dtype(args[row.arity - 1]);
  const DType operands = is_complex(dtype(args[0])) ? dtype(args[0]) : last;
  return emit({.code = Code::apply,
               .dtype = result_type(row.result, operands),
               .op = op,
               .arity = row.arity,
               .args = args});
}

/// An op together with the one that made an operand, where the formulas give the same bits either
/// way. That operand stays if anything else uses it.
std::optional<Value> ProgramBuilder::merge(Op op, const Inputs& args) {
  for (int i = 0; op == Op::multiply && i < 2; ++i) {
    const Instruction& factor = program_.instructions[args[i]];
    if (factor.code != Code::apply || factor.op != Op::conj || !is_complex(factor.dtype)) continue;
    return apply(Op::multiply_conj, {args[1 - i], factor.args[0]});
  }
  for (int i = 0; op == Op::add && i < 2; ++i) {
    if (const auto term = as_scaling(args[1 - i])) {
      return apply(Op::add_scaled, {args[i], (*term)[0], (*term)[1]});
    }
  }
  if (const auto term = op == Op::subtract ? as_scaling(args[1]) : std::nullopt) {
    return apply(Op::subtract_scaled, {args[0], (*term)[0], (*term)[1]});
  }
  if (const auto phase = op == Op::exp ? as_phase(args[0]) : std::nullopt) {
    return apply(Op::cis, {*phase});
  }
  return std::nullopt;
}

/// If `value` is a product with a real floating factor, that factor and then the other.
std::optional<ProgramBuilder::Inputs> ProgramBuilder::as_scaling(Value value) const {
  const Instruction& product = program_.instructions[value];
  if (product.code != Code::apply || product.op != Op::multiply) return std::nullopt;
  for (int i = 0; i < 2; ++i) {
    if (is_real_floating(dtype(product.args[i])))
      return Inputs{product.args[i], product.args[1 - i]};
  }
  return std::nullopt;
}

/// If `exponent` is a real value times an imaginary constant, its imaginary part.
std::optional<Value> ProgramBuilder::as_phase(Value exponent) {
  const std::optional<Inputs> factors = as_scaling(exponent);
  if (!factors) return std::nullopt;
  const Value x = (*factors)[0];
  const Instruction& factor = program_.instructions[(*factors)[1]];
  if (factor.code != Code::constant || !is_complex(factor.dtype)) return std::nullopt;
  const auto number =
      Scalar::load(factor.dtype, program_.constants[factor.slot].data()).to<complex128>();
  if (number.real() != 0) return std::nullopt;
  return number.imag() == 1 ? x : apply(Op::multiply, {x, constant(number.imag(), dtype(x))});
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
