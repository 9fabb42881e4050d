#include "cpu/reduction.hpp"

#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "argand/runtime.hpp"
#include "core/allocator.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "cpu/box_copy.hpp"
#include "cpu/cascade.hpp"
#include "cpu/interpreter.hpp"

namespace argand::cpu {
namespace {

using engine::Instruction;

template <class T>
void replace_non_finite(std::byte* values, const std::byte* replacements, std::int64_t count) {
  auto* old = reinterpret_cast<T*>(values);
  for (std::int64_t i = 0; i < count; ++i) {
    if (!std::isfinite(old[i])) old[i] = reinterpret_cast<const T*>(replacements)[i];
  }
}

bool is_dense(const Shape& extents, const Strides& strides, const Strides& dense) {
  for (int axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] > 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

/// The work is cut into tasks, each a segment of the boxes behind one box of results. Complex
/// values are summed as pairs of real scalars.
class Reduction {
 public:
  Reduction(const Job& job, double terms, bool has_leaves)
      : job_(job), plan_(job.plan), tiling_(plan_.tiling), terms_(terms) {
    static const auto find_fold_kernels = ARGAND_DISPATCH(find_fold_kernels);
    for (const Instruction& instruction : plan_.instructions) {
      if (instruction.code != engine::Code::reduce) continue;
      outputs_.push_back({&instruction, find_fold_kernels(instruction.op, instruction.dtype)});
      dtype_ = instruction.dtype;
    }
    result_bytes_ = result_extents(tiling_.extents()).product() * itemsize(dtype_);
    // Few results cost little to copy, and without leaves their work can be shared more evenly.
    if (has_leaves && result_bytes_ > 256) leaf_ = boxes_per_leaf(tiling_.boxes_per_result());
    segment_boxes_ = leaf_;
    results_ = tiling_.box_count() / tiling_.boxes_per_result();
    // Segments cost a serial pass to join, so they are only for when results are few, or when a
    // task would keep an interrupt waiting.
    const double long_task = std::max(4096 * plan_.grain, 256.0);
    const bool shares_results =
        tiling_.box_count() >= 2 * std::ceil(plan_.grain) && results_ < 2 * num_threads();
    // Each segment's results go from one core's cache to another's, so it should have many terms.
    constexpr double terms_per_task = 64;
    const double enough_tasks = shares_results
                                    ? std::clamp<double>(terms_ * results_ / terms_per_task,
                                                         num_threads(), 8 * num_threads())
                                    : 0;
    for (;; segment_boxes_ *= 2) {
      segments_ = ceil_div(tiling_.boxes_per_result(), segment_boxes_);
      if (segments_ == 1 || results_ * segments_ < 2 * enough_tasks || segment_boxes_ >= long_task)
        break;
    }
  }

  void run() {
    if (run_pass()) return;
    // A sum can overflow on its way to a finite result, and a mean's sum can itself. Terms scaled
    // down by their number cannot. That would lose the smallest ones, so it is only a second try.
    scale_ = std::ldexp(1.0, std::ilogb(terms_) + 1);
    run_pass();
  }

  /// Returns whether every sum is finite.
  bool run_pass() {
    const std::int64_t tasks = results_ * segments_;
    if (segments_ > 1) segment_results_ = Buffer(tasks * std::ssize(outputs_) * result_bytes_);
    const std::int64_t task_boxes = std::min(segment_boxes_, tiling_.boxes_per_result());
    interruptible_for(tasks, plan_.grain / task_boxes,
                      [&](std::int64_t begin, std::int64_t end) { run_tasks(begin, end); });
    if (segments_ > 1) join_segments();
    return !non_finite_;
  }

 private:
  struct Output {
    const Instruction* instruction;
    FoldKernels kernels;
  };

  std::int64_t scalars(std::int64_t elements) const {
    return is_complex(dtype_) ? 2 * elements : elements;
  }
  /// Room for a box to fold, or for two boxes of results to write.
  std::int64_t work_bytes() const {
    return round_up(tiling_.extents().product() * itemsize(dtype_) + result_bytes_,
                    Buffer::alignment);
  }

  Shape result_extents(Shape extents) const {
    for (int axis = 0; axis < extents.size(); ++axis) {
      if (tiling_.is_reduced(axis)) extents[axis] = 1;
    }
    return extents;
  }

  Cascade cascade(const Output& output, std::byte* stack, const Box& box, std::int64_t leaf) const {
    const std::int64_t count = result_extents(box.extents).product();
    return {output.kernels, stack, scalars(count), count * itemsize(dtype_), leaf};
  }

  std::byte* segment_result(std::int64_t task, std::int64_t output) const {
    return segment_results_.data() + (task * std::ssize(outputs_) + output) * result_bytes_;
  }

  void run_tasks(std::int64_t begin, std::int64_t end) {
    const std::int64_t per_result = tiling_.boxes_per_result();
    const std::int64_t stack_bytes = Cascade::depth(per_result / leaf_) * result_bytes_;
    const Buffer scratch(work_bytes() + std::ssize(outputs_) * stack_bytes);
    Interpreter& interpreter = Interpreter::start(job_);
    std::vector<Cascade> cascades;
    Box box;
    tiling_.locate(begin / segments_ * per_result + begin % segments_ * segment_boxes_, box);
    for (std::int64_t task = begin; task < end; ++task) {
      if (per_result == 1) {
        interpreter.run(box);
        for (const Output& output : outputs_) {
          write(output, box, fold_box(output, interpreter, box, scratch.data()), scratch.data());
        }
        tiling_.advance(box);
        continue;
      }
      const Box first = box;
      cascades.clear();
      for (const Output& output : outputs_) {
        std::byte* stack = scratch.data() + work_bytes() + std::ssize(cascades) * stack_bytes;
        cascades.push_back(cascade(output, stack, box, leaf_));
      }
      const std::int64_t boxes =
          std::min(segment_boxes_, per_result - task % segments_ * segment_boxes_);
      for (std::int64_t i = 0; i < boxes; ++i, tiling_.advance(box)) {
        interpreter.run(box);
        for (std::size_t k = 0; k < outputs_.size(); ++k) {
          const std::byte* totals = fold_box(outputs_[k], interpreter, box, scratch.data());
          const engine::Value terms = outputs_[k].instruction->args[0];
          cascades[k].push(totals, plan_.code.slots[terms].home == Home::memory &&
                                       totals == interpreter.elements(terms));
        }
      }
      for (std::int64_t k = 0; k < std::ssize(outputs_); ++k) {
        if (segments_ > 1) {
          std::memcpy(segment_result(task, k), cascades[k].result(), result_bytes_);
        } else {
          write(outputs_[k], first, cascades[k].result(), scratch.data());
        }
      }
    }
  }

  const std::byte* fold_box(const Output& output, const Interpreter& interpreter, const Box& box,
                            std::byte* scratch) const {
    const engine::Value value = output.instruction->args[0];
    const std::byte* terms = interpreter.elements(value);
    if (plan_.code.slots[value].home == Home::uniform) {
      ARGAND_DISPATCH(fill_elements)(scratch, terms, box.size, itemsize(dtype_));
      terms = scratch;
    }
    if (scale_ != 1 && output.kernels.divide != nullptr) {
      output.kernels.divide(scratch, terms, scalars(box.size), scale_);
      terms = scratch;
    }
    return fold_axes(output.kernels, box.extents, tiling_.reduced_axes(),
                     is_complex(dtype_) ? 2 : 1, terms, scratch);
  }

  void join_segments() {
    const Buffer scratch(work_bytes() + Cascade::depth(segments_) * result_bytes_);
    Box box;
    for (std::int64_t result = 0; result < results_; ++result) {
      tiling_.locate(result * tiling_.boxes_per_result(), box);
      for (std::int64_t k = 0; k < std::ssize(outputs_); ++k) {
        Cascade total = cascade(outputs_[k], scratch.data() + work_bytes(), box, 1);
        for (std::int64_t i = 0; i < segments_; ++i)
          total.push(segment_result(result * segments_ + i, k));
        write(outputs_[k], box, total.result(), scratch.data());
      }
    }
  }

  void write(const Output& output, const Box& box, const std::byte* totals, std::byte* scratch) {
    const int port = output.instruction->slot;
    std::byte* target = job_.address(port, box);
    const Shape extents = result_extents(box.extents);
    const std::int64_t size = itemsize(dtype_);
    const Strides dense = box_strides(extents, size);
    if (output.kernels.divide != nullptr) {
      const std::int64_t count = scalars(extents.product());
      const double divisor = (output.instruction->average ? terms_ : 1) / scale_;
      const bool direct = scale_ == 1 && is_dense(extents, tiling_.strides(port), dense);
      if (!output.kernels.divide(direct ? target : scratch, totals, count, divisor))
        non_finite_ = true;
      if (direct) return;
      totals = scratch;
      if (scale_ != 1) {
        std::byte* first_try = scratch + result_bytes_;
        copy_box(first_try, dense, target, tiling_.strides(port), extents, size);
        const bool single = real_type(dtype_) == DType::float32;
        (single ? replace_non_finite<float> : replace_non_finite<double>)(first_try, totals, count);
        totals = first_try;
      }
    }
    copy_box(target, tiling_.strides(port), totals, dense, extents, size);
  }

  const Job job_;
  const Plan& plan_;
  const Tiling& tiling_;

  std::vector<Output> outputs_;
  DType dtype_{};
  double terms_;
  double scale_ = 1;
  std::int64_t result_bytes_;
  std::int64_t results_;
  std::int64_t leaf_ = 1;
  std::int64_t segment_boxes_;
  std::int64_t segments_;
  Buffer segment_results_;
  std::atomic<bool> non_finite_{false};
};

}  // namespace

void run_reduction(const Job& job) { Reduction(job, job.plan.tiling.terms(), true).run(); }

const std::byte* fold_axes(const FoldKernels& kernels, const Shape& extents,
                           std::uint64_t reduced_axes, int parts, const std::byte* terms,
                           std::byte* scratch) {
  const auto is_reduced = [=](int axis) { return (reduced_axes >> axis & 1U) != 0; };
  std::int64_t inner = parts;
  std::int64_t outer = extents.product();
  // A run of neighbouring reduced axes at a time, from the last.
  for (int axis = extents.size() - 1; axis >= 0 && outer > 1;) {
    const bool reduced = is_reduced(axis);
    std::int64_t length = 1;
    while (axis >= 0 && is_reduced(axis) == reduced) length *= extents[axis--];
    outer /= length;
    if (!reduced) {
      inner *= length;
    } else if (length > 1) {
      kernels.fold(scratch, terms, outer, length, inner);
      terms = scratch;
    }
  }
  return terms;
}

std::int64_t boxes_per_leaf(std::int64_t boxes) {
  const auto leaves = std::bit_ceil(static_cast<std::uint64_t>(ceil_div(boxes, largest_leaf)));
  return ceil_div(boxes, std::max<std::int64_t>(static_cast<std::int64_t>(leaves), 2));
}

bool join_leaves(const Job& job, std::int64_t terms) {
  return Reduction(job, static_cast<double>(terms), false).run_pass();
}

}  // namespace argand::cpu
