#include "ops/nufft/design.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fft.hpp"
#include "argand/fuse.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"

namespace argand::fft {
namespace {

using engine::NufftProblem;
using engine::NufftWindow;
using std::numbers::pi;

/// The share of the error that is left to the polynomials which stand for the window.
constexpr double fitting_share = 0.1;
constexpr std::array oversamplings{1.25, 1.33, 1.4, 1.5, 1.6, 1.75, 1.87, 2.0, 2.25, 2.5, 3.0};

double unit_roundoff(DType dtype) { return dtype == DType::complex64 ? 0x1p-24 : 0x1p-53; }

/// Beatty, Nishimura and Pauly's choice.
double beta_for(int width, double oversampling) {
  const double reach = width * (1 - 0.5 / oversampling);
  return pi * std::sqrt(reach * reach - 0.8);
}

/// Bounds one axis's error at any position and frequency. The factor is fitted to direct sums.
double aliasing_error(int width, double oversampling) {
  const double room = std::sqrt(1 - 1 / oversampling);
  return 1.27 * (11 + width) * room * std::exp(-pi * width * room);
}

/// By how much the correction at an image's edge exceeds that at its centre.
double edge_gain(int width, double beta, double oversampling) {
  const double edge = pi * width / (2 * oversampling);
  const double root = std::sqrt(beta * beta - edge * edge);
  return root / beta * std::exp(beta - root);
}

/// The error of an image's corner, where the correction also magnifies the grid's rounding.
double corner_error(const Shape& shape, const Shape& grid, int width, double oversampling,
                    DType dtype) {
  const double beta = beta_for(width, oversampling);
  double rounding = 4 * unit_roundoff(dtype);
  for (int i = 0; i < shape.size(); ++i) {
    const double ratio = static_cast<double>(grid[i]) / static_cast<double>(shape[i]);
    rounding *= std::max(1.0, 0.6 * edge_gain(width, beta, ratio));
  }
  return std::hypot(shape.size() * aliasing_error(width, oversampling), rounding);
}

/// Roughly the cycles for one image.
double cost_of(const Shape& grid, int width, std::int64_t points, DType dtype) {
  double cells = 1;
  for (const std::int64_t length : grid) cells *= static_cast<double>(length);
  const double per_point = 0.2 * (width + 2) * std::pow(width, grid.size() - 1) + 0.5 * width;
  return static_cast<double>(itemsize(dtype)) *
         (0.7 * cells * std::log2(cells) + per_point * static_cast<double>(points));
}

/// I0(2 sqrt(x)).
long double bessel_series(long double x) {
  long double sum = 1;
  long double term = 1;
  for (int k = 1; term > 1e-19L * sum; ++k) {
    term *= x / (k * k);
    sum += term;
  }
  return sum;
}

/// I0(beta), by which the window is divided.
long double window_peak(long double beta) { return bessel_series(beta * beta / 4); }

using Series = std::array<long double, NufftWindow::max_terms>;

/// The Chebyshev series of the window's first `pieces` pieces.
std::vector<Series> chebyshev_series(int width, long double beta, int pieces) {
  constexpr int nodes = NufftWindow::max_terms;
  static const Series offsets = [] {
    Series result;
    for (int j = 0; j < nodes; ++j) {
      result[j] = std::cos(std::numbers::pi_v<long double> * (j + 0.5L) / nodes);
    }
    return result;
  }();
  const long double scale = 2 / (nodes * window_peak(beta));
  std::vector<Series> result(pieces);
  for (int i = 0; i < pieces; ++i) {
    for (const long double offset : offsets) {
      const long double z = (2 * i + 1 + offset - width) / width;
      long double term = scale * bessel_series(beta * beta / 4 * (1 - z * z));
      long double previous = term * offset;
      for (long double& coefficient : result[i]) {
        coefficient += term;
        previous = std::exchange(term, 2 * offset * term - previous);
      }
    }
    result[i][0] /= 2;
  }
  return result;
}

/// Polynomials whose errors, summed over the pieces, are at most `tolerance`.
NufftWindow fit_window(int width, double beta, double tolerance) {
  // The other pieces are mirror images.
  const std::vector<Series> series = chebyshev_series(width, beta, (width + 1) / 2);
  int terms = NufftWindow::max_terms;
  for (long double dropped = 0; terms > 1; --terms) {
    for (const Series& piece : series) dropped += 2 * std::abs(piece[terms - 1]);
    if (dropped > tolerance) break;
  }
  NufftWindow window{width, terms, std::vector<double>(static_cast<std::size_t>(terms) * width)};
  for (int i = 0; i < std::ssize(series); ++i) {
    // Clenshaw's recurrence, on the powers' coefficients.
    Series powers{};
    Series earlier{};
    for (int k = terms - 1; k >= 0; --k) {
      earlier[0] = series[i][k] - earlier[0];
      for (int p = 1; p < terms; ++p) earlier[p] = (k > 0 ? 2 : 1) * powers[p - 1] - earlier[p];
      std::swap(powers, earlier);
    }
    for (int p = 0; p < terms; ++p) {
      const auto value = static_cast<double>(powers[p]);
      window.coefficients[p * width + width - 1 - i] = p % 2 == 0 ? value : -value;
      window.coefficients[p * width + i] = value;
    }
  }
  return window;
}

struct Candidate {
  double cost = std::numeric_limits<double>::infinity();
  Shape grid = {};
  int width = 0;
  double oversampling = 0;
  DType dtype = DType::complex128;
};

/// The narrowest window that is enough on a grid at least `wanted` times as long as the image.
Candidate narrowest(const Shape& shape, std::int64_t points, double eps, DType dtype,
                    double wanted) {
  Shape grid = shape;
  double oversampling = oversamplings.back();
  for (std::int64_t& length : grid) {
    const auto samples = static_cast<double>(length);
    length = fast_grid_length(static_cast<std::int64_t>(std::ceil(wanted * samples)));
    oversampling = std::min(oversampling, static_cast<double>(length) / samples);
  }
  const double allowed = (1 - fitting_share) * eps;
  for (int width = NufftWindow::min_width; width <= NufftWindow::max_width; ++width) {
    if (aliasing_error(width, oversampling) > allowed) continue;
    for (std::int64_t& length : grid) length = std::max(length, round_up(width, 4));
    if (corner_error(shape, grid, width, oversampling, dtype) > allowed) continue;
    return {cost_of(grid, width, points, dtype), grid, width, oversampling, dtype};
  }
  return {};
}

}  // namespace

std::int64_t fast_grid_length(std::int64_t target) {
  return 4 * next_fast_len(ceil_div(target, 4));
}

NufftDesign design_nufft(std::string_view op, const Shape& shape, std::int64_t points, double eps,
                         DType dtype) {
  Candidate best;
  const auto search = [&](DType working, double accuracy) {
    for (const double oversampling : oversamplings) {
      Candidate candidate = narrowest(shape, points, accuracy, working, oversampling);
      if (candidate.cost < best.cost) best = std::move(candidate);
    }
  };
  search(dtype, eps);
  if (best.width == 0) search(DType::complex128, eps -= unit_roundoff(dtype));
  if (best.width == 0) fail(op, "no window reaches eps = ", eps, " for the shape ", shape);
  checked_nbytes(op, best.grid, best.dtype);

  const double beta = beta_for(best.width, best.oversampling);
  // The weights sum to at least 1.
  const double tolerance =
      fitting_share * eps / (shape.size() * edge_gain(best.width, beta, best.oversampling));
  const double longest_sum = std::clamp(4 * eps / unit_roundoff(best.dtype), 32.0, 0x1p30);
  return {{best.grid, fit_window(best.width, beta, tolerance), best.dtype,
           static_cast<int>(longest_sum)},
          beta};
}

Tensor taper_correction(const NufftDesign& design, const Shape& shape, Device device) {
  const NufftProblem& problem = design.problem;
  const double beta = design.beta;
  const int width = problem.window.width;
  const auto scale = static_cast<double>(2 * window_peak(beta) *
                                         std::exp(-static_cast<long double>(beta)) / width);
  Tensor correction;
  for (int i = 0; i < shape.size(); ++i) {
    const Tensor positions = arange(-(shape[i] / 2), (shape[i] + 1) / 2, 1, DType::float64, device);
    // The window's spectrum is width sinh(root) / (root I0(beta)), here with no large exponent.
    const Tensor factors = fuse([&] {
      const Tensor squares =
          square(positions * (pi * width / static_cast<double>(problem.grid[i])));
      const Tensor root = sqrt(beta * beta - squares);
      return to_dtype(-scale * root * exp(squares / (beta + root)) / expm1(-2 * root),
                      real_type(problem.dtype));
    });
    correction = i == 0 ? factors : expand_dims(correction, {-1}) * factors;
  }
  return correction;
}

}  // namespace argand::fft
