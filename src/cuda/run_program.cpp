#include "cuda/run_program.hpp"

#include <algorithm>
#include <vector>

#include "core/missing_nan.hpp"
#include "cuda/memory.hpp"
#include "cuda/program_source.hpp"

namespace argand::cuda {
namespace {

using engine::Code;
using engine::Instruction;

/// A pack repeats the program, so a long one gets a narrow pack. It is bound by arithmetic anyway.
constexpr std::size_t short_program = 12;
constexpr int narrow_pack = 4;

/// The size of a `gpu::Total`.
std::int64_t total_bytes(const Instruction& reduction) {
  const bool is_paired = reduction.op == engine::Op::add && is_inexact(reduction.dtype);
  return itemsize(reduction.dtype) * (is_paired ? 2 : 1);
}

void submit_launch(const Listing& listing, const Launch& launch) {
  const std::string arguments = pack_arguments(listing, launch);
  Kernel::generated(source_key(listing, launch), [&] { return write_source(listing, launch); })
      .launch_packed({{launch.blocks, 1, 1}, gpu::block_threads},
                     std::as_bytes(std::span(arguments)));
}

int width_for(const Listing& listing, const ProgramLoop& loop) {
  return natural_width(loop, listing.instructions.size() <= short_program ? 16 : narrow_pack);
}

/// `divisor` is 0 in the first pass, which finds it.
void reduce_loop(const Listing& listing, ProgramLoop loop, double divisor) {
  std::vector<Instruction> reductions;
  for (const Instruction& instruction : listing.instructions) {
    if (instruction.code == Code::reduce) reductions.push_back(instruction);
  }
  std::ranges::sort(reductions, {}, &Instruction::slot);
  // The width sets the order of the terms, which for floats must not depend on what else is fused.
  const int width = is_inexact(reductions[0].dtype) || listing.loads_partials
                        ? narrow_pack
                        : std::min(width_for(listing, loop), 8);
  Launch launch = plan_reduction(std::move(loop), width);
  gpu::Geometry& geometry = launch.geometry;
  geometry.divisor = divisor != 0 ? divisor : static_cast<double>(geometry.terms);
  if (geometry.chunks == 1) return submit_launch(listing, launch);

  const auto count = static_cast<int>(reductions.size());
  std::vector<Buffer> buffers;
  std::vector<Array> partials;
  std::vector<Instruction> next;
  for (int i = 0; i < count; ++i) {
    Instruction reduction = reductions[i];
    buffers.push_back(scratch(geometry.results * geometry.chunks * total_bytes(reduction)));
    partials.push_back({buffers[i].data(), total_bytes(reduction), Access::load, {}});
    next.push_back({.code = Code::load, .dtype = reduction.dtype, .op = reduction.op, .slot = i});
    reduction.args = {2 * i};
    reduction.slot = count + i;
    next.push_back(reduction);
  }
  ProgramLoop rest = loop_over_partials(launch, std::move(partials));
  for (int i = 0; i < count; ++i) launch.loop.arrays[reductions[i].slot].first = buffers[i].data();
  submit_launch(listing, launch);
  reduce_loop({next, {}, true}, std::move(rest), geometry.divisor);
}

/// Only a map can meet a missing NaN: such a cast is never fused with anything.
void map_loop(const Listing& listing, ProgramLoop loop) {
  const bool may_fail = std::ranges::any_of(listing.instructions, [&](const Instruction& step) {
    return may_meet_missing_nan(listing, step);
  });
  const Buffer refused = may_fail ? scratch(sizeof(int)) : Buffer();
  if (may_fail) fill_bytes(refused.data(), 0, sizeof(int));
  const int width = width_for(listing, loop);
  for (Launch& launch : plan_map(std::move(loop), width)) {
    launch.geometry.missing_nan = refused.as<int>();
    submit_launch(listing, launch);
  }
  int dtype = 0;
  if (may_fail) download(&dtype, refused.data(), sizeof dtype);
  if (dtype != 0) fail_missing_nan(static_cast<DType>(dtype));
}

}  // namespace

void run_program(const engine::Program& program) {
  ProgramLoop loop{program.shape, std::vector<Array>(program.ports.size())};
  bool reduces = false;
  for (const Instruction& instruction : program.instructions) {
    const Code code = instruction.code;
    if (code != Code::load && code != Code::store && code != Code::reduce) continue;
    const engine::Port& port = program.ports[instruction.slot];
    const Access written = code == Code::store ? Access::store : Access::reduce;
    loop.arrays[instruction.slot] = {port.data(), itemsize(port.dtype),
                                     code == Code::load ? Access::load : written, port.strides};
    reduces = reduces || code == Code::reduce;
  }
  const Listing listing{program.instructions, program.constants};
  reduces ? reduce_loop(listing, std::move(loop), 0) : map_loop(listing, std::move(loop));
}

}  // namespace argand::cuda
