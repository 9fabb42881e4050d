#include <cmath>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "engine/access.hpp"
#include "ops/linalg/basis.hpp"
#include "ops/linalg/call.hpp"
#include "ops/linalg/product.hpp"
#include "ops/linalg/solve.hpp"

namespace argand::linalg {
namespace {

using autograd::Backward;
constexpr std::string_view no_convergence = "has eigenvalues that did not converge";

/// The gradient in the basis of the eigenvectors, from the loss's dependence on them alone.
Tensor gradient_between_vectors(std::string_view op, Backward& pass, bool is_hermitian) {
  const Tensor values = pass.saved(0);
  const Tensor v = pass.saved(1);
  const Tensor& gv = pass.grad(1);
  Tensor overlaps = product(adjoint_of(v), gv);
  require_no_phase(op, diagonal(overlaps),
                   vector_norm(gv.detach(), Axes{-2}) + abs(pass.grad(0) * values).detach());
  overlaps = is_hermitian ? (overlaps - adjoint(overlaps)) / 2
                          : overlaps - product(adjoint_of(v), v) * as_row(real(diagonal(overlaps)));
  const Tensor gaps = as_row(values) - as_column(values);
  const Tensor touched = touched_columns(gv) | scaled_columns(pass.reached(1), pass.grad(0));
  return multiply_conj(overlaps, inverse_gaps(gaps, resolution(values), touched));
}

/// Which eigenvalues rounding error cannot part from another whose vector is nearly the same. They
/// move as a root of a change to the matrix. `dual` is the inverse of `v`.
Tensor defective_values(const Tensor& a, const Tensor& values, const Tensor& v,
                        const Tensor& dual) {
  const NoGrad no_grad;
  const double rounding = epsilon(values.dtype());
  Tensor is_sensitive = vector_norm(dual, Axes{-1}) > 1 / std::cbrt(rounding);
  if (!any(is_sensitive).item<bool>()) return is_sensitive;
  const Tensor error = 16 * rounding * vecdot(matmul(abs(dual), abs(a)), abs(matrix_transpose(v)));
  const Tensor is_close = abs(as_row(values) - as_column(values)) <= as_column(error);
  return is_sensitive & any(is_close & (identity(a.shape(-1), a) == 0), Axes{-1});
}

/// The gradient is V^-H (that in the basis of eigenvectors) V^H.
void eigen_derivative(std::string_view op, Backward& pass, bool is_hermitian) {
  const Tensor v = pass.saved(1);
  if (v.size() == 0) return pass.give(0, {});
  Tensor right = as_column(pass.grad(0)) * adjoint(v);
  if (pass.has_grad(1)) {
    right = right + product(gradient_between_vectors(op, pass, is_hermitian), adjoint_of(v));
  }
  if (is_hermitian) return pass.give(0, matmul(v, right));
  const Tensor dual =
      solve_for("eig (its gradient needs independent eigenvectors)", v, identity(v.shape(-1), v));
  // Every vector moves along all the others.
  const Tensor is_used = (pass.grad(0) != 0) | any(touched_columns(pass.grad(1)), Axes{-1}, true);
  const Tensor is_lost = is_used & defective_values(pass.saved(2), pass.saved(0), v, dual);
  pass.give(0, product(adjoint_of(dual),
                       right * to_dtype(where(as_column(is_lost), NAN, 1), real_type(v.dtype()))));
}

Eigensystem decompose(const Call& call, bool is_hermitian, bool with_vectors) {
  const bool records = autograd::records({call.a});
  const DType dtype = is_hermitian ? call.a.dtype() : complex_type(call.a.dtype());
  const Tensor values = call.allocate({call.rows}, is_hermitian ? real_type(dtype) : dtype);
  const Tensor vectors =
      with_vectors || records ? call.allocate({call.rows, call.rows}, dtype) : Tensor();
  if (values.size() > 0) {
    const auto kernel = is_hermitian ? &engine::Factorisation::eigh : &engine::Factorisation::eig;
    call.require_success(
        (call.kernels().*kernel)(engine::read(call.a), view_of(values), view_or_null(vectors)),
        no_convergence);
  }
  if (records) {
    autograd::record(
        call.op, {call.a}, {values, vectors},
        {values, vectors, is_hermitian ? Operand(0) : Operand(call.a)},
        [op = call.op, is_hermitian](Backward& pass) { eigen_derivative(op, pass, is_hermitian); });
  }
  return {call.narrow(values), call.narrow(vectors)};
}

Eigensystem hermitian(std::string_view op, const Tensor& x, bool upper, bool with_vectors) {
  Call call(op, x, Call::Takes::square);
  if (upper) call.a = adjoint(call.a);
  return decompose(call, true, with_vectors);
}

}  // namespace

Eigensystem eigh(const Tensor& x, bool upper) { return hermitian("eigh", x, upper, true); }

Tensor eigvalsh(const Tensor& x, bool upper) {
  return hermitian("eigvalsh", x, upper, false).eigenvalues;
}

Eigensystem eig(const Tensor& x) { return decompose({"eig", x, Call::Takes::square}, false, true); }

Tensor eigvals(const Tensor& x) {
  return decompose({"eigvals", x, Call::Takes::square}, false, false).eigenvalues;
}

}  // namespace argand::linalg
