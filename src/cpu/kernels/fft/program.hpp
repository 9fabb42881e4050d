#pragma once

#include "cpu/kernels/fft/along_line.hpp"
#include "cpu/kernels/fft/butterflies.hpp"
#include "cpu/kernels/fft/fold.hpp"
#include "cpu/kernels/fft/transfer.hpp"

// Runs a `LaneProgram`.

namespace argand::cpu::ARGAND_TARGET::fft {

/// Any step but butterflies, on one group.
template <class T>
void run_pointwise(const Step<T> step, Packet<T>* slots) {
  auto* vectors = reinterpret_cast<Vector<T>*>(slots);
  switch (step.kind) {
    case StepKind::multiply:
      for (std::int64_t i = 0; i < step.count; ++i) {
        put(slots[step.to[i]], slots[step.from[i]] * broadcast_complex(step.factors + 2 * i));
      }
      break;
    case StepKind::add:
      for (int i = 0; i < step.count; ++i) {
        put(slots[step.to[i]], slots[step.to[i]] + slots[step.from[i]]);
      }
      break;
    case StepKind::untangle:
      for (std::int64_t i = 0; i < step.count; ++i) {
        untangle(slots[step.from[i]], slots[step.to[i]], broadcast_complex(step.factors + 2 * i));
      }
      break;
    case StepKind::copy:
      for (int i = 0; i < step.count; ++i) {
        vectors[step.to[i]] = vectors[step.from[i]] * step.factors[i];
      }
      break;
    case StepKind::clear:
      for (int i = 0; i < step.count; ++i) vectors[step.to[i]] = Vector<T>{};
      break;
    case StepKind::butterflies:
      break;
  }
}

/// Whether lines are too short for the hardware to prefetch, and lie so close together that one
/// sweep through memory covers them.
template <class T>
bool is_dense(const Lines<T>& lines, const Port& port) {
  return is_rows(lines, port) && port.scalars * sizeof(T) < 4096 && lines.pitch > 0 &&
         lines.pitch <= port.scalars + 32;
}

/// Runs the steps that touch only the work area. Meanwhile the memory system fetches the lines that
/// this block will write and those that the next will read.
template <class T>
void run_steps(const LaneProgram<T>& program, const Step<T>* step, const Step<T>* end,
               const Block<T>& block) {
  const T* upcoming[3] = {block.wanted_next};
  int wanted = 0;
  if (block.target.data != block.source.data && is_dense(block.target, program.output)) {
    upcoming[wanted++] = block.target.data;
  }
  if (is_dense(block.source, program.input)) {
    upcoming[wanted] = block.source.data + block.count * block.source.pitch;
  }
  for (int fetched = 0; step != end; ++step) {
    if (step->kind == StepKind::butterflies) {
      butterflies(*step, block, {.upcoming = upcoming[fetched]});
      if (fetched < 2) ++fetched;
    } else {
      for (int group = 0; group < block.groups; ++group) run_pointwise(*step, block.area(group));
    }
  }
}

/// Runs the steps from `first` on, and stores the result.
template <class T>
void finish_block(const LaneProgram<T>& program, const Step<T>* first, const Block<T>& block) {
  const Step<T>* end = program.steps + program.step_count;
  if (first != end && program.output.legs != nullptr &&
      block.side_by_side(block.target, program.output)) {
    run_steps(program, first, end - 1, block);
    butterflies(end[-1], block, {.target_legs = program.output.legs});
  } else {
    run_steps(program, first, end, block);
    scatter(program.output, block);
  }
}

template <class T>
void run_block(const LaneProgram<T>& program, const Block<T>& block, const Twist<T>* twist,
               std::int64_t first_group) {
  const Step<T>* first = program.steps;
  if (block.factors.kind != FactorKind::none) {
    gather_multiplied(program.input, block);
  } else if (program.input.legs != nullptr && block.side_by_side(block.source, program.input)) {
    butterflies(*first++, block, {.source_legs = program.input.legs});
  } else {
    gather(program.input, block);
  }
  if (twist == nullptr) return finish_block(program, first, block);
  run_steps(program, first, program.steps + program.step_count, block);
  if (twist->fine_bits == 0) {
    scatter_twisted<false>(program.output, block, *twist, first_group);
  } else {
    scatter_twisted<true>(program.output, block, *twist, first_group);
  }
}

template <class T>
void run_fold(const LaneProgram<T>& program, const FoldJob<T>& job, void* work) {
  const Factors<T>& factors = job.factors;
  const Block<T> block{.work = static_cast<Packet<T>*>(work),
                       .slots = program.slots,
                       .groups = fold_rows(lanes<T>) / lanes<T>,
                       .source = {},
                       .target = {job.target, 2 * fold_rows(lanes<T>), 2},
                       .count = fold_rows(lanes<T>),
                       .scale = job.scale,
                       .wanted_next = factors.pitch != 0 ? factors.data + factors.pitch : nullptr};
  fold(job, program.input, block);
  finish_block(program, program.steps, block);
}

template <class T>
void run_groups(const LaneProgram<T>& program, const LaneJob<T>& job, std::int64_t begin,
                std::int64_t end, void* work) {
  for (std::int64_t group = begin; group < end; group += job.block_groups) {
    const std::int64_t stop = group + job.block_groups < end ? group + job.block_groups : end;
    const std::int64_t line = group * lanes<T>;
    const std::int64_t count = (stop >= job.count / lanes<T> ? job.count : stop * lanes<T>)-line;
    Block<T> block{.work = static_cast<Packet<T>*>(work),
                   .slots = program.slots,
                   .groups = static_cast<int>((count + lanes<T> - 1) / lanes<T>),
                   .source = job.source,
                   .target = job.target,
                   .count = count,
                   .scale = job.scale,
                   .factors = job.factors};
    block.source.data += line * job.source.pitch;
    block.target.data += line * job.target.pitch;
    block.factors.data += line * job.factors.pitch;
    run_block(program, block, job.twist, group);
  }
}

template <class T>
inline constexpr Kernels<T> kernels{lanes<T>, run_groups<T>, run_fold<T>, untangle_line<T>,
                                    multiply_line<T>};

}  // namespace argand::cpu::ARGAND_TARGET::fft
