#include <cmath>

#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/product.hpp"
#include "ops/linalg/svd.hpp"

namespace argand::linalg {
namespace {

/// Each modulus is divided by the one that dominates, so no power overflows or matters if it
/// underflows.
Tensor scaled_norm(const Tensor& x, const Axes& axes, bool keepdims, double ord) {
  const Tensor scale = ord > 0 ? max(abs(x), axes, true) : min(abs(x), axes, true);
  const Tensor settles_it = (scale == 0) | isinf(scale);
  // Dividing first keeps the digits of a subnormal modulus.
  const Tensor ratios = ord > 0 ? x / scale : abs(x) / scale;
  const Tensor root = ord == 2 ? sqrt(sum(abs2(ratios), axes, true))
                               : pow(sum(pow(abs(ratios), ord), axes, true), 1 / ord);
  const Tensor norm = where(settles_it, scale, root * scale);
  return keepdims ? norm : squeeze(norm, axes);
}

/// Above this norm, the squares that underflowed add up to less than a rounding error.
double least_safe_norm(DType dtype) {
  const FloatFormat& format = float_format(real_type(dtype));
  return std::sqrt(format.smallest_normal) / format.eps;
}

/// The norm of all of `x` as one dot product. Undefined if that does not suit them.
Tensor try_dot_norm(const Tensor& x) {
  // Values that are still queued are better summed as they are made.
  if (x.requires_grad() || !is_inexact(x.dtype()) || is_narrow(x.dtype()) ||
      view_of(x).storage->queued_writes > 0) {
    return {};
  }
  const Tensor ordered = x.is_contiguous() ? x : permute_dims(x, memory_order(x.strides()));
  if (!ordered.is_contiguous()) return {};
  const Tensor values = x.ndim() == 1 ? x : reshape(ordered, {x.size()});
  const Tensor parts = x.is_complex() ? view(values, real_type(x.dtype())) : values;
  const double norm = std::sqrt(matmul(parts, parts).item<double>());
  if (!std::isfinite(norm) || norm <= least_safe_norm(x.dtype())) return {};
  return full({}, norm, real_type(x.dtype()), x.device());
}

Tensor euclidean_norm(const Tensor& x, const Axes& axes, bool keepdims) {
  const double least = least_safe_norm(x.dtype());
  Tensor norm = sqrt(sum(abs2(x), axes, keepdims));
  const auto is_safe = [&] { return (norm > least) & isfinite(norm); };
  if (norm.size() == 1) {
    const auto value = norm.item<double>();
    return value > least && std::isfinite(value) ? norm : scaled_norm(x, axes, keepdims, 2);
  }
  if (all(is_safe()).item<bool>()) return norm;
  return where(is_safe(), norm, scaled_norm(x, axes, keepdims, 2));
}

void norm_derivative(autograd::Backward& pass, const Axes& dropped, double ord) {
  const Tensor x = pass.saved(0);
  const Tensor norm = expand_dims(pass.saved(1), dropped);
  const Tensor is_flat = ord == 2 ? norm == 0 : (norm == 0) | (x == 0);
  const Tensor unit = (ord == 2 ? x : where(is_flat, 1, x)) / where(is_flat, 1, norm);
  const Tensor slope = ord == 2 ? unit : sign(unit) * pow(abs(unit), ord - 1);
  pass.give(0, where(is_flat, 0, slope) * expand_dims(pass.grad(), dropped));
}

Tensor power_norm(const Tensor& x, const Axes& axes, bool keepdims, double ord) {
  Tensor norm = unrecorded([&] {
    return ord == 2 ? euclidean_norm(x, axes, keepdims) : scaled_norm(x, axes, keepdims, ord);
  });
  if (autograd::records({x})) {
    autograd::record("vector_norm", {x}, {norm}, {x, norm},
                     [dropped = keepdims ? Axes() : axes, ord](autograd::Backward& pass) {
                       norm_derivative(pass, dropped, ord);
                     });
  }
  return norm;
}

/// The greatest of no moduli is 0, and the least is infinite.
Tensor extreme(const Tensor& moduli, const Axes& axes, bool keepdims, bool greatest) {
  if (moduli.size() == 0) return sum(moduli, axes, keepdims) + (greatest ? 0 : INFINITY);
  return greatest ? max(moduli, axes, keepdims) : min(moduli, axes, keepdims);
}

Tensor norm_of_matrices(const Call& call, MatrixNorm ord) {
  using enum MatrixNorm;
  if (ord == frobenius) return vector_norm(call.a, Axes{-2, -1});
  if (ord == nuclear || ord == max_singular || ord == min_singular) {
    const Tensor s = decompose(call, SvdVectors::none).s;
    // At a singular value of 0 the norm has a corner, where its gradient is 0.
    const Tensor values = s.requires_grad() ? where(s == 0, 0, s) : s;
    return ord == nuclear ? sum(values, Axes{-1})
                          : extreme(values, {-1}, false, ord == max_singular);
  }
  const Tensor sums = sum(abs(call.a), Axes{ord == max_column || ord == min_column ? -2 : -1});
  return extreme(sums, {-1}, false, ord == max_column || ord == max_row);
}

}  // namespace

Tensor vector_norm(const Tensor& x, const std::optional<Axes>& given, bool keepdims, double ord) {
  if (std::isnan(ord)) fail("vector_norm", "the order is NaN");
  const Axes axes = normalize_axes("vector_norm", given, x.ndim());
  if (ord == 2 && axes.size() == x.ndim() && !keepdims) {
    if (Tensor norm = try_dot_norm(x); norm.defined()) return norm;
  }
  return fuse([&] {
    const Tensor wide = widened(x);
    const auto norm = [&] {
      if (ord == 0) return sum(wide != 0, axes, keepdims, real_type(wide.dtype()));
      if (std::isinf(ord) || x.size() == 0) return extreme(abs(wide), axes, keepdims, ord > 0);
      return ord == 1 ? sum(abs(wide), axes, keepdims) : power_norm(wide, axes, keepdims, ord);
    };
    return to_dtype(norm(), real_type(floating_type(x.dtype())));
  });
}

Tensor matrix_norm(const Tensor& x, MatrixNorm ord, bool keepdims) {
  return fuse([&] {
    const Call call("matrix_norm", x, Call::Takes::any_matrix);
    const Tensor norm = call.narrow(norm_of_matrices(call, ord));
    return keepdims ? expand_dims(norm, {-2, -1}) : norm;
  });
}

Tensor cond(const Tensor& x, MatrixNorm ord) {
  const bool is_spectral = ord == MatrixNorm::max_singular || ord == MatrixNorm::min_singular;
  Call call("cond", x, is_spectral ? Call::Takes::any_matrix : Call::Takes::square);
  if (call.rows == 0 || call.columns == 0)
    fail("cond", "a matrix of shape ", x.shape(), " is empty");
  if (const Tensor factor = factor_into_range(call.a); factor.defined()) call.a = call.a * factor;
  if (is_spectral) {
    const Tensor s = decompose(call, SvdVectors::none).s;
    const Tensor ratio =
        where(select(s, -1, 0) == 0, INFINITY, select(s, -1, 0) / select(s, -1, -1));
    return call.narrow(ord == MatrixNorm::max_singular ? ratio : reciprocal(ratio));
  }
  try {
    return call.narrow(matrix_norm(call.a, ord) * matrix_norm(inv(call.a), ord));
  } catch (const LinAlgError&) {
    if (x.ndim() == 2)
      return call.narrow(full({}, INFINITY, real_type(call.a.dtype()), x.device()));
  }
  std::vector<Tensor> each = unstack(x);
  for (Tensor& matrices : each) matrices = cond(matrices, ord);
  return stack(each);
}

}  // namespace argand::linalg
