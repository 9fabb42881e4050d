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

/// Whether the first butterflies can read the lines themselves.
template <class T>
bool has_direct_source(const Block<T>& block, const Port& port) {
  if (port.legs == nullptr || block.factors.kind != FactorKind::none) return false;
  if (block.is_side_by_side(block.source)) return port.is_complex;
  return moves_singly<T> && is_dense(block.source, port);
}

/// Memory the size of a block's lines, of which each step of butterflies fetches one piece.
template <class T>
class Upcoming {
 public:
  void add(const T* piece) { pieces_[added_++] = piece; }
  const T* take() { return taken_ < added_ ? pieces_[taken_++] : nullptr; }

 private:
  const T* pieces_[2] = {};
  int added_ = 0;
  int taken_ = 0;
};

/// Runs steps that touch only the work area.
template <class T>
void run_steps(const Step<T>* step, const Step<T>* end, const Block<T>& block,
               Upcoming<T> upcoming) {
  for (; step != end; ++step) {
    if (step->kind == StepKind::butterflies) {
      butterflies(*step, block, {.upcoming = upcoming.take()});
    } else {
      for (int group = 0; group < block.groups; ++group) run_pointwise(*step, block.area(group));
    }
  }
}

template <class T>
void run_block(const LaneProgram<T>& program, const Block<T>& block, const Twist<T>* twist,
               std::int64_t first_group) {
  const Step<T>* first = program.steps;
  const Step<T>* const end = first + program.step_count;
  const bool reads_directly = has_direct_source(block, program.input);
  if (reads_directly) {
    butterflies(*first++, block, {.source_legs = program.input.legs});
  } else if (block.factors.kind != FactorKind::none) {
    gather_multiplied(program.input, block);
  } else {
    gather(program.input, block);
  }
  const bool writes_directly = twist == nullptr && first != end && program.output.legs != nullptr &&
                               block.is_side_by_side(block.target);

  Upcoming<T> upcoming;
  if (block.target.data != block.source.data && is_dense(block.target, program.output)) {
    upcoming.add(block.target.data);
  }
  if (!reads_directly && is_dense(block.source, program.input)) {
    upcoming.add(block.source.data + block.count * block.source.pitch);
  }
  run_steps(first, writes_directly ? end - 1 : end, block, upcoming);
  if (writes_directly) return butterflies(end[-1], block, {.target_legs = program.output.legs});
  if (twist == nullptr) return scatter(program.output, block);
  if (twist->fine_bits == 0) {
    scatter_twisted<false>(program.output, block, *twist, first_group);
  } else {
    scatter_twisted<true>(program.output, block, *twist, first_group);
  }
}

template <class T>
void run_fold(const LaneProgram<T>& program, const FoldJob<T>& job, void* work) {
  const Block<T> block{.work = static_cast<Packet<T>*>(work),
                       .slots = program.slots,
                       .groups = fold_rows(lanes<T>) / lanes<T>,
                       .source = {},
                       .target = {job.target, 2 * fold_rows(lanes<T>), 2},
                       .count = fold_rows(lanes<T>),
                       .scale = job.scale};
  fold(job, program.input, block);

  Upcoming<T> upcoming;
  if (job.factors.pitch != 0) upcoming.add(job.factors.data + job.factors.pitch);
  if (!is_short_fold<T>(program.input) && job.target != job.source) upcoming.add(job.target);
  const Step<T>* const end = program.steps + program.step_count;
  if (program.output.legs != nullptr) {
    run_steps(program.steps, end - 1, block, upcoming);
    return butterflies(end[-1], block, {.target_legs = program.output.legs});
  }
  run_steps(program.steps, end, block, upcoming);
  scatter(program.output, block);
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
