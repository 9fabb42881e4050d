#include "nn/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace argand::optim {
namespace {

constexpr double sufficient_decrease = 1e-4;
constexpr double sufficient_flattening = 0.9;

/// Where the cubic through two points is least, within bounds. If it has no minimum, their middle.
double cubic_minimum(const LinePoint& a, const LinePoint& b, double bound1, double bound2) {
  const double span = b.distance - a.distance;
  const double d1 = a.slope + b.slope - 3 * (b.loss - a.loss) / span;
  const double d2 = std::copysign(std::sqrt(d1 * d1 - a.slope * b.slope), span);
  const double least = b.distance - span * (b.slope + d2 - d1) / (b.slope - a.slope + 2 * d2);
  if (std::isnan(least)) return (bound1 + bound2) / 2;
  return std::clamp(least, std::min(bound1, bound2), std::max(bound1, bound2));
}

}  // namespace

LinePoint search_line(FunctionRef<LinePoint(double distance)> evaluate, const LinePoint& start,
                      const LineSearch& search) {
  // Once `far` is known, an acceptable point lies between it and `best`.
  LinePoint best = start;
  std::optional<LinePoint> far;
  double distance = search.first_distance;
  for (std::int64_t count = 0; count < search.max_evaluations; ++count) {
    LinePoint trial = evaluate(distance);
    const double promised = start.loss + sufficient_decrease * distance * start.slope;
    if (!(trial.loss <= promised && trial.loss <= best.loss && std::isfinite(trial.slope))) {
      far = std::move(trial);
    } else if (std::abs(trial.slope) <= -sufficient_flattening * start.slope) {
      return trial;
    } else {
      std::swap(best, trial);
      if (best.slope * (best.distance - trial.distance) >= 0) {
        far = std::move(trial);
      } else if (!far) {
        distance = cubic_minimum(trial, best, 1.1 * distance, 10 * distance);
        continue;
      }
    }
    const double width = far->distance - best.distance;
    if (std::abs(width) < search.resolution) break;
    distance = cubic_minimum(best, *far, best.distance + 0.01 * width, far->distance - 0.1 * width);
  }
  return best;
}

}  // namespace argand::optim
