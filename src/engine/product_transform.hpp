#pragma once

#include <optional>

#include "engine/step.hpp"

namespace argand::engine {

/// `transform`, with the inputs and the op of the step that makes its input, if that is a plain
/// `multiply` or `multiply_conj`. The first input then has the output's dtype, and the second has
/// that or its real type.
std::optional<Step> transform_of_product(const Step& product, const Step& transform);

/// Runs such steps. A back end may leave this family out, and products then take their own pass.
class ProductTransforms {
 public:
  virtual ~ProductTransforms() = default;

  /// Whether it can run this step, and gains by it. Only the ports' layouts are read.
  virtual bool suits(const Step& step) const = 0;

  /// The result is that of the two steps, bit for bit.
  virtual void run(const Step& step) const = 0;
};

}  // namespace argand::engine
