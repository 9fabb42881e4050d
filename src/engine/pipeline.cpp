#include "engine/pipeline.hpp"

#include <algorithm>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "engine/backend.hpp"
#include "engine/fft.hpp"

namespace argand::engine {
namespace {

constexpr std::int64_t slab_bytes = 128 << 10;
/// Fewer lines than this would leave some of a transform's SIMD lanes empty.
constexpr std::int64_t slab_lines = 16;

/// A range of the first axis.
struct Slab {
  std::int64_t first;
  std::int64_t count;

  std::int64_t offset(const Port& port) const {
    return port.offset + first * port.strides[0] * itemsize(port.dtype);
  }
};

/// How many indices of the first axis make a slab for a transform.
std::int64_t thickness(const Step& step) {
  const std::int64_t elements = step.shape.product() / step.shape[0];
  std::int64_t longest = 1;
  for (const std::int64_t axis : step.fft->axes) longest = std::max(longest, step.shape[axis]);
  const std::int64_t unit = ceil_div(slab_lines, elements / longest);
  return round_up(std::max<std::int64_t>(slab_bytes / (elements * itemsize(step.output.dtype)), 1),
                  unit);
}

void run_slab(const Step& step, const Slab& slab) {
  const auto view = [&](const Port& port) {
    View result{port.storage->shared_from_this(), slab.offset(port), port.dtype, step.shape,
                port.strides};
    result.shape[0] = slab.count;
    return result;
  };
  FftProblem problem = *step.fft;
  problem.whole_size = step.shape.product();
  const View output = view(step.output);
  const bool in_place = step.inputs[0].data() == step.output.data();
  backend<FftKernels>("fft", output.device())
      .transform(problem, in_place ? output : view(step.inputs[0]), output);
}

void run_slab(const Program& whole, const Slab& slab) {
  thread_local Program program;
  program = whole;
  program.shape[0] = slab.count;
  if (slab.count == 1) program.shape.erase(0);
  for (Port& port : program.ports) {
    port.offset = slab.offset(port);
    if (slab.count == 1) port.strides.erase(0);
  }
  backend<ProgramRunner>("elementwise op", Device::cpu).run(program);
}

}  // namespace

void run_transform(const Step& step) { run_slab(step, {0, step.shape[0]}); }

bool suits_pipeline(const Step& step) {
  if (step.kind == StepKind::reduce || step.overwrites() || step.shape.size() < 2 ||
      step.output.storage->device() != Device::cpu ||
      !is_contiguous(step.shape, step.output.strides)) {
    return false;
  }
  if (step.kind != StepKind::transform) return true;
  return !step.fft->axes.contains(0) &&
         step.shape[0] >= thickness(step) * std::max(num_threads(), 2);
}

void run_pipeline(std::span<const Stage> stages, const Shape& shape) {
  std::int64_t thickest = 1;
  for (const Stage& stage : stages) {
    if (const auto* step = std::get_if<const Step*>(&stage))
      thickest = std::max(thickest, thickness(**step));
  }
  const auto run_stages = [&](std::int64_t first, std::int64_t end) {
    const Slab slab{first, std::min(end, shape[0]) - first};
    for (const Stage& stage : stages) {
      const auto* step = std::get_if<const Step*>(&stage);
      step != nullptr ? run_slab(**step, slab) : run_slab(std::get<Program>(stage), slab);
    }
  };
  // Each thread takes whole slabs, and all share any that are left over.
  const std::int64_t slabs = ceil_div(shape[0], thickest);
  const std::int64_t whole = slabs - slabs % num_threads();
  parallel_for(whole, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t slab = begin; slab < end; ++slab)
      run_stages(slab * thickest, (slab + 1) * thickest);
  });
  if (whole < slabs) run_stages(whole * thickest, shape[0]);
}

}  // namespace argand::engine
