#pragma once

#include <cstdint>

#include "argand/tensor.hpp"
#include "core/function_ref.hpp"

namespace argand::optim {

/// The loss at some distance along a line, with its slope along the line and its gradient.
struct LinePoint {
  double distance;
  double loss;
  double slope;
  Tensor gradient;
};

struct LineSearch {
  double first_distance;
  double resolution;  ///< Distances that differ by less are not worth telling apart.
  std::int64_t max_evaluations;
};

/// A point that meets the strong Wolfe conditions, or else the lowest that was found, which may be
/// `start`. A loss that is not finite counts as too high.
LinePoint search_line(FunctionRef<LinePoint(double distance)> evaluate, const LinePoint& start,
                      const LineSearch& search);

}  // namespace argand::optim
