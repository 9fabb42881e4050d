#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "engine/step.hpp"

namespace argand::engine {

/// Programs and transforms of one shape, on a stack of images along the first axis. Each stage
/// reads what an earlier one wrote only at the index where it was written, so a few images at a
/// time can go from the first stage to the last while they stay in cache.
struct Pipeline {
  /// A program, or a step that is a transform. That may be one which `ProductTransforms` suits.
  using Stage = std::variant<Program, Step>;

  Shape shape;
  /// Only the last may reduce, and then none writes over the pipeline's inputs.
  std::vector<Stage> stages = {};
  /// The starts of the storages that are first written and last read here. They need not end up
  /// holding anything.
  std::vector<const std::byte*> temporaries = {};
};

/// A family that a back end may leave out: the stages then run one by one.
class PipelineRunner {
 public:
  virtual ~PipelineRunner() = default;

  /// Whether a pipeline could hold this transform or reduction, and would be worth having.
  virtual bool suits(const Step& step) const = 0;

  virtual void run(const Pipeline& pipeline) const = 0;
};

}  // namespace argand::engine
