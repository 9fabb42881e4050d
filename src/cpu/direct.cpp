#include "cpu/direct.hpp"

#include <algorithm>
#include <cstring>

#include "core/layout.hpp"
#include "cpu/box_copy.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/reduction.hpp"
#include "cpu/tiling.hpp"

namespace argand::cpu {
namespace {

using engine::Port;
using engine::Step;
using engine::StepKind;

/// The most elements that are gathered or converted on the stack.
constexpr std::int64_t most_gathered = 4 * max_block;

struct alignas(64) Operand {
  std::byte bytes[most_gathered * sizeof(engine::Constant)];
};

bool is_single_value(const Port& port) {
  return std::ranges::all_of(port.strides, [](std::int64_t stride) { return stride == 0; });
}

/// Whether the elements fill a run of memory from the first on, in whatever order of the axes.
bool is_one_run(const Shape& shape, const Strides& strides) {
  return is_contiguous(shape, strides) ||
         (shape.size() > 1 && strides == dense_strides(shape, memory_order(strides)));
}

/// An elementwise op or a conversion.
class DirectStep {
 public:
  DirectStep(const Step& step, std::int64_t count)
      : step_(step), count_(count), in_step_(is_one_run(step.shape, step.output.strides)) {
    for (int i = 0; i < step.arity; ++i) {
      const Port& input = step.inputs[i];
      if (input.storage == nullptr) {
        uniform_ |= 1U << i;
      } else if (const DType wanted = step.operand_type(i); input.dtype != wanted) {
        converts_ = true;
        converts_plainly_ &= is_complex(input.dtype) == is_complex(wanted) &&
                             !is_narrow(input.dtype) && !is_narrow(wanted);
      } else if (is_single_value(input)) {
        uniform_ |= 1U << i;
      } else {
        in_step_ &= input.strides == step.output.strides;
      }
    }
    in_step_ &= !converts_;
  }

  bool suits() const {
    const bool applies = step_.kind == StepKind::apply;
    const DType output = step_.output.dtype;
    if (applies &&
        (step_.result != output || result_type(info(step_.op).result, step_.compute) != output)) {
      return false;
    }
    if (in_step_) {
      const std::int64_t cost = applies ? relative_cost(step_.op) + step_.arity : 2;
      return count_ * cost * itemsize(step_.compute) < 2 * thread_work;
    }
    if (applies || converts_) return count_ <= most_gathered && converts_plainly_;
    return count_ * itemsize(output) <= 2 * std::int64_t{sizeof(Operand)};
  }

  void run() const {
    if (step_.kind == StepKind::apply) return apply();
    const Port& input = step_.inputs[0];
    const Port& output = step_.output;
    Operand converted;
    Operand scratch;
    if (converts_) {
      gather(0, converted.bytes, scratch.bytes);
      scatter(converted.bytes);
    } else if (!in_step_) {
      if (uniform_ != 0) repeat(0, converted.bytes, 1);
      copy_box(output.data(), byte_strides(output), uniform_ != 0 ? converted.bytes : input.data(),
               uniform_ != 0 ? Strides::filled(step_.shape.size(), 0) : byte_strides(input),
               step_.shape, itemsize(output.dtype));
    } else if (uniform_ != 0) {
      repeat(0, output.data(), count_);
    } else {
      std::memcpy(output.data(), input.data(), count_ * itemsize(output.dtype));
    }
  }

 private:
  bool is_uniform(int i) const { return (uniform_ >> i & 1U) != 0; }

  /// Writes `count` copies of input `i`, which is a single value.
  void repeat(int i, std::byte* to, std::int64_t count) const {
    static const auto fill_elements = ARGAND_DISPATCH(fill_elements);
    const Port& port = step_.inputs[i];
    engine::Constant number;
    if (port.storage == nullptr) step_.numbers[i].store(step_.operand_type(i), number.data());
    fill_elements(to, port.storage == nullptr ? number.data() : port.data(), count,
                  itemsize(step_.operand_type(i)));
  }

  /// Writes all of input `i` in row-major order, in the dtype that it is wanted in.
  void gather(int i, std::byte* to, std::byte* scratch) const {
    static const auto find_cast_route = ARGAND_DISPATCH(find_cast_route);
    const Port& port = step_.inputs[i];
    const DType wanted = step_.operand_type(i);
    const std::int64_t size = itemsize(port.dtype);
    std::byte* dense = port.dtype == wanted ? to : scratch;
    if (is_contiguous(step_.shape, port.strides)) {
      std::memcpy(dense, port.data(), count_ * size);
    } else {
      copy_box(dense, box_strides(step_.shape, size), port.data(), byte_strides(port), step_.shape,
               size);
    }
    pad_block(dense, count_, size);
    if (port.dtype == wanted) return;
    find_cast_route(real_type(port.dtype), real_type(wanted), step_.saturate)
        .first(dense, to, round_up(count_, max_block / 2) * (is_complex(wanted) ? 2 : 1));
  }

  void scatter(const std::byte* from) const {
    const Port& port = step_.output;
    const std::int64_t size = itemsize(port.dtype);
    if (is_contiguous(step_.shape, port.strides)) {
      std::memcpy(port.data(), from, count_ * size);
    } else {
      copy_box(port.data(), byte_strides(port), from, box_strides(step_.shape, size), step_.shape,
               size);
    }
  }

  void apply() const {
    const TileKernel kernel =
        kernel_for(step_.op, step_.operand_type(0), step_.operand_type(step_.arity - 1));
    Operand operands[engine::max_arity];
    Operand result;
    TileCall call{{}, result.bytes, count_, uniform_, UINT8_MAX};
    for (int i = 0; i < step_.arity; ++i) {
      call.in[i] = operands[i].bytes;
      if (is_uniform(i)) {
        repeat(i, operands[i].bytes, max_block);
      } else if (!in_step_) {
        gather(i, operands[i].bytes, result.bytes);
      }
    }
    if (!in_step_) {
      kernel(call);
      return scatter(result.bytes);
    }

    const std::int64_t whole = count_ / max_block * max_block;
    if (whole > 0) apply_in_memory(kernel, call, 0, whole);
    if (whole == count_) return;
    // As in the interpreter, the last block overlaps the one before if it can.
    if (whole > 0 && step_.output_is_new) {
      return apply_in_memory(kernel, call, count_ - max_block, max_block);
    }
    call.count = count_ - whole;
    for (int i = 0; i < step_.arity; ++i) {
      if (is_uniform(i)) continue;
      const std::int64_t size = itemsize(step_.inputs[i].dtype);
      std::memcpy(operands[i].bytes, step_.inputs[i].data() + whole * size, call.count * size);
      pad_block(operands[i].bytes, call.count, size);
    }
    kernel(call);
    const std::int64_t size = itemsize(step_.output.dtype);
    std::memcpy(step_.output.data() + whole * size, result.bytes, call.count * size);
  }

  void apply_in_memory(TileKernel kernel, TileCall call, std::int64_t first,
                       std::int64_t count) const {
    const auto at = [first](const Port& port) {
      return port.data() + first * itemsize(port.dtype);
    };
    for (int i = 0; i < step_.arity; ++i) {
      if (!is_uniform(i)) call.in[i] = at(step_.inputs[i]);
    }
    call.out = at(step_.output);
    call.count = count;
    kernel(call);
  }

  const Step& step_;
  std::int64_t count_;
  /// Whether the kernel can run on the tensors' own memory.
  bool in_step_;
  bool converts_ = false;
  bool converts_plainly_ = true;
  /// A bit for each input that is a single value of the wanted dtype.
  std::uint8_t uniform_ = 0;
};

/// A reduction whose terms are one box, as they lie.
bool try_direct_reduction(const Step& step, std::int64_t count) {
  static const auto find_fold_kernels = ARGAND_DISPATCH(find_fold_kernels);
  const Port& input = step.inputs[0];
  const Port& output = step.output;
  if (count * itemsize(step.compute) > reduced_box_bytes || input.dtype != step.compute ||
      !is_contiguous(step.shape, input.strides)) {
    return false;
  }
  std::uint64_t reduced_axes = 0;
  std::int64_t results = 1;
  for (int axis = step.shape.size() - 1; axis >= 0; --axis) {
    if (output.strides[axis] == 0) {
      reduced_axes |= std::uint64_t{1} << axis;
    } else if (output.strides[axis] == results) {
      results *= step.shape[axis];
    } else {
      return false;
    }
  }
  const FoldKernels kernels = find_fold_kernels(step.op, step.compute);
  const int parts = is_complex(step.compute) ? 2 : 1;
  alignas(64) std::byte scratch[reduced_box_bytes];
  const std::byte* totals =
      fold_axes(kernels, step.shape, reduced_axes, parts, input.data(), scratch);
  if (kernels.divide != nullptr) {
    const std::int64_t terms = count / results;
    // A sum that is not finite needs a second try.
    if (!kernels.divide(scratch, totals, parts * results, step.average ? terms : 1)) return false;
    totals = scratch;
  }
  output.storage->allocate();
  std::memcpy(output.data(), totals, results * itemsize(step.compute));
  return true;
}

}  // namespace

bool try_direct(const Step& step) {
  const std::int64_t count = step.shape.product();
  if (count == 0 || count >= thread_work) return false;
  if (step.kind == StepKind::reduce) return try_direct_reduction(step, count);
  const DirectStep direct(step, count);
  if (!direct.suits()) return false;
  step.output.storage->allocate();
  direct.run();
  return true;
}

}  // namespace argand::cpu
