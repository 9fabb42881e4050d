#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "argand/float_format.hpp"
#include "argand/scalar.hpp"
#include "core/view.hpp"
#include "engine/program.hpp"

namespace argand::engine {

struct FftProblem;

enum class StepKind : std::uint8_t { apply, convert, reduce, transform };

/// What one call of an op asks for: the unit that runs at once or waits in the fusion queue.
struct Step {
  /// Inputs and the output are broadcast to `loop_shape`, which must outlive their being set.
  Step(StepKind step_kind, const Shape& loop_shape);

  void add_input(const View& view);
  void add_input(const Scalar& number);
  /// `is_new` says that the view is all of a storage that nothing has written yet. A reduction's
  /// output has length 1 on the reduced axes.
  void set_output(const View& view, bool is_new);

  /// The dtype in which input `i` is wanted.
  DType operand_type(int i) const {
    if (kind != StepKind::apply) return compute;
    if (op == Op::where && i == 0) return DType::bool_;
    return info(op).kinds.mixed && !is_complex(inputs[i].dtype) ? real_type(compute) : compute;
  }

  /// The elements of one of its ports.
  View view(const Port& port) const;

  /// Whether the output is written over earlier values.
  bool overwrites() const { return !output_is_new; }

  StepKind kind;
  Op op{};
  /// The dtype that `op` computes in. For a conversion, the dtype of a number given as the input.
  DType compute{};
  /// The dtype that the result is rounded to, before it is converted to the output's.
  DType result{};
  bool saturate = false;
  bool average = false;
  bool output_is_new = false;
  int arity = 0;
  /// The loop's shape without its axes of length 1.
  Shape shape;
  /// An input with no storage is the number in the same place of `numbers`.
  std::array<Port, max_arity> inputs;
  std::array<Scalar, max_arity> numbers;
  Port output;
  /// For a transform: a complex FFT, on axes of `shape`.
  std::shared_ptr<const FftProblem> fft;

 private:
  void set_port(Port& port, const View& view) const;

  const Shape* loop_shape_;
};

/// Whether converting a NaN to `dtype` throws. Such a step is never deferred, and ops give it a new
/// output, so that a failure loses nothing.
constexpr bool refuses_nan(DType dtype) {
  return is_inexact(dtype) && !float_format(dtype).has_nan;
}

/// Runs the step now, or queues it if this thread is in a `Fuse` scope. Its output must be the same
/// as each input or not overlap it.
void submit(const Step& step);

}  // namespace argand::engine
