#pragma once

#include <array>
#include <optional>

#include "engine/program.hpp"
#include "engine/step.hpp"

namespace argand::engine {

/// Lowers steps of one shape to a program, and runs it. Eager and fused ops both come this way.
/// A thread has one program under construction at a time, and reuses its memory.
class ProgramBuilder {
 public:
  /// In `add`, an input that is not yet a value of the program.
  static constexpr Value from_step = -1;
  using Inputs = std::array<Value, max_arity>;

  /// The loop follows the memory order of `leader`'s output or, if it reduces, of its input.
  explicit ProgramBuilder(const Step& leader);

  /// Adds what computes the step's output, and returns that value. A reduction also writes it.
  Value add(const Step& step, const Inputs& inputs = {from_step, from_step, from_step});

  /// The real (0) or imaginary (1) part of a complex value.
  Value part(Value value, int which);

  void store(const Port& port, Value value);

  /// The program, valid until this thread makes another builder.
  const Program& finish();

  /// The storages that it writes must be allocated by now.
  void run();

 private:
  Value emit(const Instruction& instruction);
  void drop_unused();
  int add_port(const Port& port);
  Value load(const Port& port);
  Value constant(const Scalar& number, DType dtype);
  Value apply(Op op, const Inputs& args);
  std::optional<Value> merge(Op op, const Inputs& args);
  std::optional<Inputs> as_scaling(Value value) const;
  std::optional<Value> as_phase(Value exponent);
  Value cast(Value value, DType to, bool saturate = false);
  DType dtype(Value value) const { return program_.instructions[value].dtype; }

  Program& program_;
  bool has_unused_ = false;
  Axes order_;
  Device device_;
};

}  // namespace argand::engine
