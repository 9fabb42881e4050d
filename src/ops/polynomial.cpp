#include "argand/polynomial.hpp"

#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/grids.hpp"
#include "argand/linalg.hpp"
#include "argand/manipulation.hpp"
#include "argand/matmul.hpp"
#include "argand/numeric.hpp"
#include "argand/reduce.hpp"
#include "argand/searching.hpp"
#include "argand/sorting.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

void require_vector(std::string_view op, const Tensor& x) {
  if (x.ndim() != 1) fail(op, "it takes a vector, not shape ", x.shape());
}

Tensor fit_covariance(const Tensor& design, const Tensor& scales, const PolynomialFit& fit,
                      FitCovariance kind) {
  const Tensor inverse = linalg::pinv(design);
  Tensor matrix = matmul(inverse, conj(matrix_transpose(inverse))) / outer(scales, scales);
  if (fit.coefficients.ndim() == 2) matrix = expand_dims(matrix, {-1});
  if (kind == FitCovariance::unscaled) return matrix;
  if (fit.residuals.size() == 0)
    fail("polyfit", "a scaled covariance needs full rank, and more points than coefficients");
  return matrix * fit.residuals / (design.shape(0) - design.shape(1));
}

}  // namespace

Tensor polyval(const Tensor& p, const Operand& x) {
  if (p.ndim() == 0) fail("polyval", "the coefficients must have an axis");
  const DType common = common_type({p, x});
  // As in NumPy, a whole number is not narrowed to the coefficients' dtype, where powers would
  // wrap.
  const DType dtype =
      is_inexact(common) || x.is_tensor() ? common : promote_types(common, DType::int64);
  const DType wide = is_inexact(dtype) ? compute_type(dtype) : dtype;
  return fuse([&] {
    const Tensor at =
        to_tensor(x, is_complex(common_type({x})) ? wide : real_type(wide), p.device());
    const Tensor coefficients = to_dtype(p, p.is_complex() ? wide : real_type(wide));
    if (p.shape(0) == 0) return zeros_like(at, dtype);
    Tensor y = select(coefficients, 0, 0);
    if (p.shape(0) == 1) y = y + zeros_like(at);
    for (std::int64_t i = 1; i < p.shape(0); ++i) y = y * at + select(coefficients, 0, i);
    return to_dtype(y, dtype);
  });
}

Tensor polyder(const Tensor& p, std::int64_t m) {
  require_vector("polyder", p);
  if (m < 0) fail("polyder", "the order must not be negative, but is ", m);
  const DType dtype = is_inexact(p.dtype()) ? p.dtype() : DType::int64;
  Tensor result = astype(p, compute_type(dtype));
  for (; m > 0 && result.size() > 0; --m)
    result = slice(result, 0, {0, -1}) *
             arange(result.size() - 1, 0, -1, real_type(result.dtype()), p.device());
  return to_dtype(result, dtype);
}

Tensor polyint(const Tensor& p, const Operand& constant) {
  require_vector("polyint", p);
  const DType dtype = floating_type(common_type({p, constant}));
  const Tensor wide = widened(p);
  const Tensor terms = wide / arange(p.size(), 0, -1, real_type(wide.dtype()), p.device());
  return concat({to_dtype(terms, dtype), reshape(to_tensor(constant, dtype, p.device()), {1})});
}

Tensor roots(const Tensor& p) {
  require_vector("roots", p);
  const Tensor wide = widened(p);
  const Tensor present = nonzero(wide)[0];
  if (present.size() == 0) return slice(wide, 0, {0, 0});
  const auto first = select(present, 0, 0).item<std::int64_t>();
  // Trailing zeros are roots that are known exactly, but their gradients need the whole matrix.
  const std::int64_t last =
      p.requires_grad() ? p.size() - 1 : select(present, 0, -1).item<std::int64_t>();
  Tensor found = zeros({p.size() - 1 - last}, complex_type(wide.dtype()), p.device());
  if (last > first) {
    const Tensor companion = eye(last - first, {}, -1, wide.dtype(), p.device());
    assign(select(companion, 0, 0),
           -slice(wide, 0, {first + 1, last + 1}) / select(wide, 0, first));
    found = concat({linalg::eigvals(companion), found});
  }
  return p.is_complex() || any(imag(found)).item<bool>() ? found : copy(real(found));
}

Tensor poly(const Tensor& zeros) {
  const Tensor given = zeros.ndim() == 2 ? linalg::eigvals(zeros) : widened(zeros);
  require_vector("poly", given);
  Tensor p = pad(ones({1}, given.dtype(), given.device()), {0}, {given.size()});
  for (const Tensor& root : unstack(given)) p = p - root * pad(slice(p, 0, {0, -1}), {1}, {0});
  if (!p.is_complex()) return p;
  const bool is_real = (zeros.ndim() == 2 && !zeros.is_complex()) ||
                       (!given.requires_grad() &&
                        all(sort_complex(given) == sort_complex(conj(given))).item<bool>());
  return is_real ? copy(real(p)) : p;
}

Tensor vander(const Tensor& x, std::optional<std::int64_t> given, bool increasing) {
  require_vector("vander", x);
  const std::int64_t count = given.value_or(x.size());
  if (count < 0) fail("vander", "the number of columns must not be negative, but is ", count);
  const DType dtype = is_inexact(x.dtype()) ? x.dtype() : promote_types(x.dtype(), DType::int64);
  // The columns are contiguous, as a least-squares solver wants them.
  const Tensor columns = empty({count, x.size()}, dtype, x.device());
  Tensor power = ones_like(x, compute_type(dtype));
  for (std::int64_t i = 0; i < count && x.size() > 0; ++i) {
    if (i > 0) power = power * x;
    assign(select(columns, 0, increasing ? i : count - 1 - i), power);
  }
  return matrix_transpose(columns);
}

PolynomialFit polyfit(const Tensor& x, const Tensor& y, std::int64_t degree,
                      std::optional<double> rcond, const std::optional<Tensor>& weights,
                      FitCovariance covariance) {
  if (x.ndim() != 1 || x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape(0) != x.size() ||
      (weights && weights->shape() != x.shape())) {
    fail("polyfit", "x, of shape ", x.shape(),
         ", must be a vector with a value for each weight and each row of y, of shape ", y.shape());
  }
  if (degree < 0 || degree > INT32_MAX) fail("polyfit", "the degree cannot be ", degree);
  // Powers are nearly dependent, so the fit is made in double precision whatever the data's.
  const auto doubled = [](const Tensor& t) {
    return to_dtype(t, promote_types(t.dtype(), DType::float64));
  };
  const auto by_row = [&](const Tensor& t) { return y.ndim() == 2 ? expand_dims(t, {1}) : t; };
  Tensor design = vander(doubled(x), degree + 1);
  Tensor targets = doubled(y);
  if (weights) {
    design = design * expand_dims(*weights, {1});
    targets = targets * by_row(*weights);
  }
  const Tensor lengths = linalg::vector_norm(design, Axes{0});
  const Tensor scales = where(lengths == 0, 1, lengths);
  design = design / scales;
  const double cut =
      rcond.value_or(static_cast<double>(x.size()) * float_format(DType::float64).eps);
  const linalg::Lstsq solved = linalg::lstsq(design, targets, {.rtol = cut});
  PolynomialFit fit{solved.solution / by_row(scales),
                    solved.residuals,
                    solved.rank,
                    solved.singular_values,
                    cut,
                    {}};
  if (covariance != FitCovariance::none)
    fit.covariance = fit_covariance(design, scales, fit, covariance);
  return fit;
}

}  // namespace argand
