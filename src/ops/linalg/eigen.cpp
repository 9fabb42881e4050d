#include "argand/elementwise.hpp"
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
  // A vector that is scaled by a function of its value has no gradient where that function is 0.
  const Tensor touched = touched_columns(gv) | (pass.grad(0) != 0);
  return multiply_conj(overlaps, inverse_gaps(gaps, resolution(values), touched));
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
  pass.give(0, solve_for("eig (its gradient needs independent eigenvectors)", adjoint(v), right));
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
        call.op, {call.a}, {values, vectors}, {values, vectors},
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
