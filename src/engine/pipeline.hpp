#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "engine/step.hpp"

// Programs and transforms on a stack of images, run a few images at a time from the first stage to
// the last, so that an image stays in its core's cache throughout.

namespace argand::engine {

/// A program, or a step that is a transform.
using Stage = std::variant<Program, const Step*>;

void run_transform(const Step& step);

/// Whether a pipeline over the step's first axis could hold it, and would be worth having.
bool suits_pipeline(const Step& step);

/// The stages have one shape and come from steps that suit a pipeline. Each reads what an earlier
/// one wrote only at the index where it was written.
void run_pipeline(std::span<const Stage> stages, const Shape& shape);

}  // namespace argand::engine
