#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/polynomial.hpp"
#include "argand/reduce.hpp"
#include "argand/signal.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/ranges.hpp"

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
  std::vector<double> terms{1};
  for (int k = 1; k <= static_cast<int>(std::abs(beta)) + 12; ++k)
    terms.push_back(terms.back() * (peak / (k * k)));
  std::ranges::reverse(terms);
  const double at_peak = std::accumulate(terms.begin(), terms.end(), 0.0);
  const Tensor series = to_device(asarray(terms), r.device());
  const Tensor t = (1 - r) * (1 + r);
  constexpr std::int64_t few = 64;
  if (r.size() > few) return polyval(series, t) / at_peak;
  // Horner's rule takes two ops for each term, whose fixed costs would be most of a short window's.
  const Tensor exponents = arange(series.size() - 1, -1, -1, DType::float64, r.device());
  return sum(pow(expand_dims(t, {1}), exponents) * series, Axes{1}) / at_peak;
}

Tensor tukey(const Tensor& r, double fraction) {
  if (fraction <= 0) return ones_like(r);
  return square(sin(minimum((1 - r) / std::min(fraction, 1.0), 1) * (pi / 2)));
}

struct WindowShape {
  std::string_view name;
  /// `r` is the distance from the middle, which is 1 at the ends, and `half` is that in samples.
  /// Null for all ones.
  Tensor (*values)(const Tensor& r, double half, double parameter);
  bool takes_parameter = false;
  std::optional<double> usual_parameter = {};
};

#define ARGAND_WINDOW(...)                                                       \
  [](const Tensor& r, [[maybe_unused]] double half, [[maybe_unused]] double p) { \
    return __VA_ARGS__;                                                          \
  }
constexpr std::array<WindowShape, 14> window_shapes{{
    {"boxcar", nullptr},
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
  if (length < 2 || shape.values == nullptr) return ones({length}, options.dtype, options.device);
  checked_nbytes(name, {length}, DType::float64);
  const std::int64_t span = options.periodic ? length : length - 1;
  const double half = static_cast<double>(span) / 2;
  // A long window's second half is quicker to mirror than to compute, unless it is a straight line.
  const bool is_halved = length > 1024 && name != "bartlett" && name != "triang";
  const std::int64_t computed = is_halved ? span / 2 + 1 : length;
  Tensor first = fuse([&] {
    const Tensor r =
        real_range(name, {{computed, {half, -1, half}}}, DType::float64, options.device);
    const Tensor values = shape.values(is_halved ? r : abs(r), half, parameter.value_or(0));
    return to_dtype(values, options.dtype);
  });
  if (!is_halved) return first;
  const std::int64_t end = span + 1 - computed;
  return concat({first, flip(slice(first, 0, {end - (length - computed), end}))});
}

}  // namespace argand::signal
