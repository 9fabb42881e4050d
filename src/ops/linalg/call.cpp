#include "ops/linalg/call.hpp"

#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/grids.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/backend.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/product.hpp"

namespace argand::linalg {

void require_matrices(std::string_view op, const Tensor& x, Call::Takes takes) {
  const bool square = takes != Call::Takes::any_matrix;
  if (x.ndim() < 2 || (square && x.shape(-1) != x.shape(-2))) {
    fail<LinAlgError>(op, "it takes ", square ? "square " : "",
                      "matrices in the last two axes, but the shape is ", x.shape());
  }
}

Call::Call(std::string_view name, const Tensor& x, Takes takes, const Tensor& other)
    : op(name),
      is_hermitian(takes == Takes::hermitian),
      dtype_(floating_type(other.defined() ? promote_types(x.dtype(), other.dtype()) : x.dtype())) {
  require_matrices(op, x, takes);
  a = is_hermitian ? hermitian_from_lower(widen(x)) : widen(x);
  batch = Shape(x.shape().begin(), x.shape().end() - 2);
  rows = x.shape()[x.ndim() - 2];
  columns = x.shape().back();
}

Tensor Call::widen(const Tensor& x) const { return to_precision(x, compute_type(dtype_)); }

Tensor Call::narrow(const Tensor& result) const {
  if (!is_narrow(dtype_) || !result.defined()) return result;
  return to_precision(result, result.is_complex() ? complex_type(dtype_) : dtype_);
}

Tensor Call::allocate(const Shape& last, DType dtype) const {
  Shape shape = batch;
  for (const std::int64_t length : last) shape.push_back(length);
  return allocate_tensor(op, shape, dtype, a.device());
}

const engine::Factorisation& Call::kernels() const {
  return engine::backend<engine::Factorisation>(op, a.device());
}

void Call::require_success(engine::Failure failure, std::string_view problem) const {
  if (!failure) return;
  if (a.ndim() == 2) fail<LinAlgError>(op, "the matrix ", problem);
  // The index is in `a`, which may have been broadcast.
  Dims index;
  for (int back = 1; back + 2 <= a.ndim(); ++back) {
    const std::int64_t length = batch[batch.size() - back];
    index.insert(0, a.shape(-2 - back) == 1 ? 0 : *failure % length);
    *failure /= length;
  }
  fail<LinAlgError>(op, "the matrix at batch index ", index, " ", problem);
}

Tensor right_hand_sides(Call& call, const Tensor& b) {
  if (b.ndim() == 0 || b.shape(b.ndim() == 1 ? 0 : -2) != call.rows) {
    fail(call.op, "matrices of shape ", call.a.shape(), " need a vector or columns of length ",
         call.rows, " on the right, but its shape is ", b.shape(),
         b.ndim() > 1 ? "; for a batch of vectors, pass b[..., None]" : "");
  }
  if (b.ndim() > 2) {
    call.batch =
        broadcast_shapes(call.op, call.batch, Shape(b.shape().begin(), b.shape().end() - 2));
  }
  return call.widen(b.ndim() == 1 ? as_column(b) : b);
}

const View* view_or_null(const Tensor& x) { return x.defined() ? &view_of(x) : nullptr; }

double epsilon(DType dtype) { return float_format(real_type(dtype)).eps; }

Tensor factor_into_range(const Tensor& x) {
  if (x.size() == 0) return {};
  const double tiny = float_format(real_type(x.dtype())).smallest_normal, least = std::sqrt(tiny);
  // The norms nearly always clear the matrices, and that of a lone one is a single dot product.
  const auto area = static_cast<double>(x.shape(-2) * x.shape(-1));
  const auto is_moderate = [&](double norm) { return norm > least * area && norm < 1 / least; };
  if (x.size() == x.shape(-2) * x.shape(-1)) {
    if (is_moderate(vector_norm(x.detach()).item<double>())) return {};
  } else {
    const Tensor squares = fuse([&] { return sum(abs2(x.detach()), Axes{-2, -1}); });
    if (is_moderate(std::sqrt(min(squares).item<double>())) &&
        is_moderate(std::sqrt(max(squares).item<double>()))) {
      return {};
    }
  }
  const Fuse scope;
  const Tensor parts = x.is_complex() ? view_as_real(x.detach()) : as_column(x.detach());
  const Tensor largest = squeeze(max(abs(parts), Axes{-3, -2, -1}, true), Axes{-1});
  const Tensor is_extreme =
      ((largest < least) & (largest > 0)) | ((largest > 1 / least) & isfinite(largest));
  if (!any(is_extreme).item<bool>()) return {};
  return where(is_extreme, pow(0.5, floor(log2(minimum(maximum(largest, tiny), 1 / tiny)))), 1);
}

Tensor identity(std::int64_t n, const Tensor& like) {
  return eye(n, n, 0, real_type(like.dtype()), like.device());
}

Tensor adjoint(const Tensor& x) { return adjoint_of(x).resolved(); }

Tensor hermitian_from_lower(const Tensor& x) {
  const Tensor below = tril(x, -1);
  return where(identity(x.shape(-1), x) != 0, real(x), below + adjoint(below));
}

Tensor as_row(const Tensor& x) { return expand_dims(x, {-2}); }
Tensor as_column(const Tensor& x) { return expand_dims(x, {-1}); }

Tensor leading(const Tensor& x, std::int64_t axis, std::int64_t count) {
  return x.shape(axis) == count ? x : slice(x, axis, {0, count});
}

}  // namespace argand::linalg
