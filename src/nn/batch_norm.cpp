#include "argand/autograd.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/grids.hpp"
#include "argand/manipulation.hpp"
#include "argand/nn.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "nn/standardize.hpp"
#include "nn/whitening.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

constexpr std::string_view batch_norm_op = "batch_norm";

/// The arguments, with `x` as (samples, channels, points), and all but the running statistics in
/// one precision.
struct Batch {
  /// Moves the running statistics toward this batch's, whose variance is first made unbiased.
  void update(const Tensor& mean, const Tensor& variance) const {
    const NoGrad no_grad;
    const auto count = static_cast<double>(x.shape(0) * x.shape(2));
    const auto move = [&](const Tensor& running, const Tensor& found, double factor) {
      assign(running, (1 - options.momentum) * widened(running) +
                          options.momentum * factor * reshape(found, running.shape()));
    };
    move(running_mean, mean, 1);
    move(running_var, variance, count / (count - 1));
  }

  Tensor x, weight, bias, running_mean, running_var;
  BatchNormOptions options;
};

Tensor as_column(const Tensor& x) { return reshape(x, {x.size(), 1}); }

Tensor matrix_entry(const Tensor& matrices, int row, int column) {
  return slice(select(matrices, 1, row), 1, {column, column + 1});
}

bool is_matrices(const Tensor& x) { return x.defined() && x.ndim() == 3; }

Tensor normalize_real(const Batch& batch) {
  const Tensor& x = batch.x;
  if (batch.options.training) {
    const NormLayout layout{{x.shape(0), x.shape(1), 1, x.shape(2), true}, true, batch.options.eps};
    const Standardized found = standardize(batch_norm_op, x, layout, batch.weight, batch.bias);
    if (batch.running_mean.defined()) batch.update(found.mean, found.variance);
    return found.values;
  }
  const Tensor spread = sqrt(in_precision(batch.running_var, x.dtype()) + batch.options.eps);
  const Tensor gain = batch.weight.defined() ? batch.weight / spread : 1 / spread;
  const Tensor y = (x - as_column(in_precision(batch.running_mean, x.dtype()))) * as_column(gain);
  return batch.bias.defined() ? y + as_column(batch.bias) : y;
}

/// Values near a slanted line have a narrow spread across it, which is lost in rounding.
bool suit_single_precision(const PlaneMoments& moments, double eps) {
  const NoGrad no_grad;
  const Tensor rr = moments.rr + eps, ii = moments.ii + eps;
  const Tensor squared_correlation = moments.ri / rr * (moments.ri / ii);
  return is_safe_spread(where(squared_correlation < 0.99, rr + ii, 0));
}

/// Widens `z` if its precision is too low to whiten it.
PlaneMoments batch_moments(const Batch& batch, Tensor& z) {
  PlaneMoments found = plane_moments(z);
  if (z.dtype() == DType::complex64 && !suit_single_precision(found, batch.options.eps)) {
    z = astype(z, DType::complex128);
    found = plane_moments(z);
  }
  if (batch.running_mean.defined()) {
    const NoGrad no_grad;
    batch.update(found.mean, concat({found.rr, found.ri, found.ri, found.ii}, 1));
  }
  return found;
}

PlaneMoments running_moments(const Batch& batch) {
  const Tensor& kept = batch.running_var;
  const Tensor v = is_matrices(kept) ? kept : circular_covariance(kept);
  return {as_column(batch.running_mean), matrix_entry(v, 0, 0), matrix_entry(v, 1, 1),
          matrix_entry(v, 0, 1)};
}

Tensor whiten(const Batch& batch) {
  Tensor z = to_dtype(batch.x, complex_type(batch.x.dtype()));
  const PlaneMoments moments =
      batch.options.training ? batch_moments(batch, z) : running_moments(batch);
  PlaneMap map = whitening_map(moments, batch.options.eps);
  if (const Tensor& w = batch.weight; is_matrices(w)) {
    const PlaneMap mix{complex(matrix_entry(w, 0, 0), matrix_entry(w, 1, 0)),
                       complex(matrix_entry(w, 0, 1), matrix_entry(w, 1, 1))};
    map = {mix(map.one), mix(map.i)};
  } else if (w.defined()) {
    map = {map.one * as_column(w), map.i * as_column(w)};
  }
  const DType dtype = z.dtype();
  return map_deviations(z, to_dtype(moments.mean, dtype),
                        {to_dtype(map.one, dtype), to_dtype(map.i, dtype)},
                        batch.bias.defined() ? to_dtype(as_column(batch.bias), dtype) : Tensor());
}

void check_batch(const Batch& batch, bool whitens) {
  constexpr std::string_view op = batch_norm_op;
  const BatchNormOptions& options = batch.options;
  if (!(options.eps >= 0)) fail(op, "eps must be at least 0, but is ", options.eps);
  if (!(options.momentum >= 0 && options.momentum <= 1))
    fail(op, "the momentum must be from 0 to 1, but is ", options.momentum);
  if (options.training && batch.x.shape(0) * batch.x.shape(2) == 1)
    fail(op, "training needs more than one value for each channel");

  const Shape numbers{batch.x.shape(1)}, matrices{batch.x.shape(1), 2, 2};
  const bool needs_covariance = is_matrices(batch.running_var) || (whitens && options.training);
  require_shape(op, "the weight", batch.weight, is_matrices(batch.weight) ? matrices : numbers);
  require_shape(op, "the bias", batch.bias, numbers);
  require_shape(op, "running_mean", batch.running_mean, numbers);
  require_shape(op, "running_var", batch.running_var, needs_covariance ? matrices : numbers);
  if (is_matrices(batch.weight) && batch.weight.is_complex())
    fail<TypeError>(op, "a 2x2 weight must be real, not ", batch.weight.dtype());

  if (options.training && !batch.running_mean.defined() && !batch.running_var.defined()) return;
  if (!batch.running_mean.defined() || !batch.running_var.defined())
    fail(op, "it needs both running_mean and running_var, or in training neither");
  const DType mean = batch.running_mean.dtype(), variance = batch.running_var.dtype();
  if (!is_real_floating(variance) || !is_inexact(mean) || (!whitens && is_complex(mean)) ||
      (whitens && options.training && !is_complex(mean))) {
    fail<TypeError>(op, "a ", mean, " running_mean and a ", variance,
                    " running_var cannot describe ", whitens ? "complex" : "real", " values");
  }
  // Dividing by it would quietly give 0.
  if (!options.training && any(isinf(batch.running_var)).item<bool>()) {
    fail(op, "running_var has overflowed ", variance,
         "; scale the input down, or train the layer in a higher precision");
  }
}

}  // namespace

Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                  const Tensor& weight, const Tensor& bias, const BatchNormOptions& options) {
  if (x.ndim() < 2) fail(batch_norm_op, "shape ", x.shape(), " is not (samples, channels, ...)");
  const bool whitens = x.is_complex() || is_matrices(running_var) || is_matrices(weight);
  const DType common = norm_type({&x, &weight, &bias});
  const DType dtype = whitens ? complex_type(common) : common;
  const std::int64_t points = Shape(x.shape().begin() + 2, x.shape().end()).product();
  const Fuse scope;
  const Batch batch{reshape(in_precision(x, dtype), {x.shape(0), x.shape(1), points}),
                    in_precision(weight, dtype),
                    in_precision(bias, dtype),
                    running_mean,
                    running_var,
                    options};
  check_batch(batch, whitens);
  if (x.size() == 0) return astype(x, dtype);
  return reshape(to_dtype(whitens ? whiten(batch) : normalize_real(batch), dtype), x.shape());
}

Tensor circular_covariance(const Tensor& variance) {
  return expand_dims(0.5 * variance, {-2, -1}) * eye(2, {}, 0, variance.dtype(), variance.device());
}

}  // namespace argand::nn
