#include <algorithm>
#include <cmath>

#include "argand/interpolation.hpp"
#include "argand/pooling.hpp"
#include "core/fail.hpp"
#include "nn/spatial.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

using engine::Windows;

/// Keys's cubic, whose slope at 1 is `a`.
double cubic_filter(double distance, double a) {
  if (distance < 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * a : 0;
}

/// The windows along one axis.
struct Resizing {
  const InterpolateOptions& options;
  std::int64_t inputs, outputs;
  /// The distance between outputs, in inputs.
  double spacing;

  Windows windows() const {
    Windows axis;
    axis.windows.reserve(outputs);
    axis.weights.reserve(outputs * (is_smooth() ? 2 * radius() : 1));
    for (std::int64_t output = 0; output < outputs; ++output) {
      const auto position = static_cast<double>(output);
      if (!is_smooth()) {
        add_nearest(position, axis);
      } else if (options.antialias) {
        add_antialiased(position, axis);
      } else {
        add_smooth(position, axis);
      }
    }
    return axis;
  }

  bool is_smooth() const {
    return options.mode == Interpolation::linear || options.mode == Interpolation::cubic;
  }
  std::int64_t radius() const { return options.mode == Interpolation::cubic ? 2 : 1; }

  double filter(double offset) const {
    if (options.mode == Interpolation::linear) return std::max(1 - std::abs(offset), 0.0);
    return cubic_filter(std::abs(offset), options.antialias ? -0.5 : -0.75);
  }

  /// Single precision decides near-ties as PyTorch does, as long as it can count the samples.
  void add_nearest(double position, Windows& axis) const {
    if (options.mode == Interpolation::nearest_exact) position += 0.5;
    const double source = std::max(inputs, outputs) < (1 << 22)
                              ? static_cast<float>(position) * static_cast<float>(spacing)
                              : position * spacing;
    axis.windows.push_back({std::min(static_cast<std::int64_t>(source), inputs - 1), 1});
    axis.weights.push_back(1);
  }

  /// Taps beyond an end fall on the end sample.
  void add_smooth(double position, Windows& axis) const {
    const double source = options.align_corners.value_or(false) ? position * spacing
                                                                : (position + 0.5) * spacing - 0.5;
    const std::int64_t below = static_cast<std::int64_t>(source + 1) - 1;
    if (options.mode == Interpolation::linear && below >= 0 && below + 1 < inputs) {
      const double past = source - static_cast<double>(below);
      axis.weights.push_back(1 - past);
      axis.weights.push_back(past);
      return axis.windows.push_back({below, 2});
    }
    const auto inside = [&](std::int64_t i) { return std::clamp<std::int64_t>(i, 0, inputs - 1); };
    Windows::Window window{inside(below + 1 - radius()), 0};
    for (std::int64_t tap = below + 1 - radius(); tap <= below + radius(); ++tap) {
      if (inside(tap) == window.first + window.count) {
        ++window.count;
        axis.weights.push_back(0);
      }
      axis.weights.back() += filter(static_cast<double>(tap) - source);
    }
    axis.windows.push_back(window);
  }

  /// Taps beyond an end are dropped, and the rest are normalised.
  void add_antialiased(double position, Windows& axis) const {
    const double centre = (position + 0.5) * spacing, width = std::max(spacing, 1.0);
    const double support = static_cast<double>(radius()) * width;
    const auto first = std::max<std::int64_t>(std::llround(centre - support), 0);
    const auto end = std::min<std::int64_t>(std::llround(centre + support), inputs);
    double total = 0;
    for (std::int64_t tap = first; tap < end; ++tap) {
      total += axis.weights.emplace_back(filter((static_cast<double>(tap) + 0.5 - centre) / width));
    }
    std::for_each(axis.weights.end() - (end - first), axis.weights.end(),
                  [&](double& weight) { weight /= total; });
    axis.windows.push_back({first, end - first});
  }
};

double factor_along(const InterpolateOptions& options, int axis) {
  return options.scale_factor[options.scale_factor.size() == 1 ? 0 : axis];
}

Dims interpolated_lengths(const SpatialInput& x, const InterpolateOptions& options) {
  if (options.size.empty() == options.scale_factor.empty()) {
    fail(x.op, "give either size or scale_factor");
  }
  if (!options.size.empty()) return x.per_axis("size", options.size, 1);
  if (const auto count = std::ssize(options.scale_factor); count != 1 && count != x.rank) {
    fail(x.op, "scale_factor needs one value, or one for each of ", x.rank, " axes, but has ",
         count);
  }
  Dims lengths;
  for (int i = 0; i < x.rank; ++i) {
    const double length = static_cast<double>(x.length(i)) * factor_along(options, i);
    if (!std::isfinite(length) || length < 1 || length > 0x1p40) {
      fail(x.op, "scale_factor ", factor_along(options, i), " turns ", x.length(i),
           " samples into ", length);
    }
    lengths.push_back(static_cast<std::int64_t>(length));
  }
  return lengths;
}

}  // namespace

Tensor interpolate(const Tensor& input, const InterpolateOptions& options) {
  constexpr std::string_view op = "interpolate";
  if (input.ndim() < 3 || input.ndim() > 5) {
    fail(op, "the input must be (batch, channels, ...) with 1 to 3 spatial axes, but has shape ",
         input.shape());
  }
  const SpatialInput x(op, input, input.ndim() - 2);
  const Dims lengths = interpolated_lengths(x, options);
  const bool is_smooth = Resizing{options, 0, 0, 0}.is_smooth();
  if (!is_smooth && (options.align_corners || options.antialias)) {
    fail(op, "align_corners and antialias are only for the linear and cubic modes");
  }
  if (options.mode == Interpolation::area) return adaptive_avg_pool(x.rank, input, lengths);

  const Shape shape = x.resized(lengths);
  const bool uses_factor = options.size.empty() && !options.recompute_scale_factor;
  // In PyTorch's other modes, an axis that keeps its length is left alone.
  const bool always_resamples = options.mode == Interpolation::nearest_exact ||
                                (options.mode == Interpolation::cubic && !options.antialias);
  const auto along = [&](int axis) {
    const auto inputs = static_cast<double>(x.length(axis)),
               outputs = static_cast<double>(lengths[axis]);
    double spacing = inputs / outputs;
    if (options.align_corners.value_or(false)) {
      spacing = outputs > 1 ? (inputs - 1) / (outputs - 1) : 0;
    } else if (uses_factor && (inputs != outputs || always_resamples)) {
      spacing = 1 / factor_along(options, axis);
    }
    return Resizing{options, x.length(axis), lengths[axis], spacing}.windows();
  };
  // Labels and masks keep their dtype, where float64 holds it exactly.
  const bool keeps_dtype = !is_smooth && itemsize(input.dtype()) < 8;
  return to_dtype(window_sums(op, widened(input), windows_for(shape, along), shape),
                  keeps_dtype ? input.dtype() : floating_type(input.dtype()));
}

}  // namespace argand::nn
