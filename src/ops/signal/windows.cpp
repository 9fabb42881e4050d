#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/signal.hpp"
#include "core/fail.hpp"

namespace argand::signal {
namespace {

constexpr double pi = std::numbers::pi;

Tensor cosine_sum(const Tensor& r, std::initializer_list<double> weights) {
  Tensor total;
  for (std::size_t k = 1; k < weights.size(); ++k) {
    const Tensor term = weights.begin()[k] * cos(r * (pi * static_cast<double>(k)));
    total = k == 1 ? *weights.begin() + term : total + term;
  }
  return total;
}

/// I0(beta sqrt(1 - r^2)) / I0(beta), by a series whose terms are all positive.
Tensor kaiser(const Tensor& r, double beta) {
  if (std::abs(beta) > 700) fail("kaiser", "beta must be at most 700, but is ", beta);
  const double peak = beta * beta / 4;
  const Tensor quarter_square = peak * ((1 - r) * (1 + r));
  Tensor series = ones_like(r);
  double at_peak = 1;
  for (int k = static_cast<int>(std::abs(beta)) + 12; k > 0; --k) {
    series = 1 + series * (quarter_square * (1.0 / (k * k)));
    at_peak = 1 + at_peak * (peak * (1.0 / (k * k)));
  }
  return series / at_peak;
}

Tensor tukey(const Tensor& r, double fraction) {
  if (fraction <= 0) return ones_like(r);
  return square(sin(minimum((1 - r) / std::min(fraction, 1.0), 1) * (pi / 2)));
}

struct WindowShape {
  std::string_view name;
  /// `r` is the distance from the middle, which is 1 at the ends, and `half` is that in samples.
  Tensor (*values)(const Tensor& r, double half, double parameter);
  bool takes_parameter = false;
  std::optional<double> usual_parameter = {};
};

#define ARGAND_WINDOW(...)                                                       \
  [](const Tensor& r, [[maybe_unused]] double half, [[maybe_unused]] double p) { \
    return __VA_ARGS__;                                                          \
  }
constexpr std::array<WindowShape, 14> window_shapes{{
    {"boxcar", ARGAND_WINDOW(ones_like(r))},
    {"hann", ARGAND_WINDOW(tukey(r, 1))},
    {"hamming", ARGAND_WINDOW(cosine_sum(r, {p, 1 - p})), true, 0.54},
    {"blackman", ARGAND_WINDOW(cosine_sum(r, {0.42, 0.5, 0.08}))},
    {"blackmanharris", ARGAND_WINDOW(cosine_sum(r, {0.35875, 0.48829, 0.14128, 0.01168}))},
    {"nuttall", ARGAND_WINDOW(cosine_sum(r, {0.3635819, 0.4891775, 0.1365995, 0.0106411}))},
    {"flattop",
     ARGAND_WINDOW(cosine_sum(r, {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}))},
    {"bartlett", ARGAND_WINDOW(1 - r)},
    {"triang", ARGAND_WINDOW(1 - r * (half / (half + 1 - std::fmod(half, 1))))},
    {"cosine", ARGAND_WINDOW(cos(r * (pi * half / (2 * half + 1))))},
    {"tukey", ARGAND_WINDOW(tukey(r, p)), true, 0.5},
    {"gaussian", ARGAND_WINDOW(exp(-0.5 * square(r * half / p))), true},
    {"exponential", ARGAND_WINDOW(exp(r * -half / p)), true},
    {"kaiser", ARGAND_WINDOW(kaiser(r, p)), true},
}};
#undef ARGAND_WINDOW

const WindowShape& window_named(std::string_view name) {
  std::string known;
  for (const WindowShape& shape : window_shapes) {
    if (shape.name == name) return shape;
    known += text_of(known.empty() ? "" : ", ", shape.name);
  }
  fail("get_window", "there is no window '", name, "'; the windows are ", known);
}

}  // namespace

Tensor get_window(std::string_view name, std::int64_t length, const WindowOptions& options) {
  const WindowShape& shape = window_named(name);
  const std::optional<double> parameter =
      options.parameter ? options.parameter : shape.usual_parameter;
  if (shape.takes_parameter != parameter.has_value() || !std::isfinite(parameter.value_or(0)))
    fail(name, shape.takes_parameter ? "it needs a finite parameter" : "it takes no parameter");
  if (length < 0) fail(name, "the length must not be negative, but is ", length);
  if (!is_inexact(options.dtype)) fail<TypeError>(name, options.dtype, " cannot hold a window");
  if (length < 2) return ones({length}, options.dtype, options.device);
  const double half = static_cast<double>(options.periodic ? length : length - 1) / 2;
  return fuse([&] {
    const Tensor r =
        abs(arange(-half, static_cast<double>(length) - half, 1, {}, options.device)) / half;
    return to_dtype(shape.values(r, half, parameter.value_or(0)), options.dtype);
  });
}

}  // namespace argand::signal
