#include "ops/linalg/svd.hpp"

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/indexing.hpp"
#include "argand/sorting.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "engine/access.hpp"
#include "ops/linalg/basis.hpp"
#include "ops/linalg/product.hpp"
#include "ops/linalg/qr.hpp"

namespace argand::linalg {
namespace {

/// The part of a gradient of the columns of `u` that lies outside their span.
Tensor outside_span(const Tensor& u, const Tensor& gu, const Tensor& overlaps, const Tensor& s,
                    const Tensor& touched) {
  return (gu - matmul(u, overlaps)) * inverse_gap(as_row(s), resolution(s), as_row(touched));
}

void svd_derivative(autograd::Backward& pass) {
  const Tensor s = pass.saved(1);
  if (s.size() == 0) return pass.give(0, {});
  const std::int64_t rank = s.shape(-1);
  const Tensor u = leading(pass.saved(0), -1, rank);
  const Tensor vh = leading(pass.saved(2), -2, rank);
  Tensor left = u * as_row(pass.grad(1));
  if (!pass.has_grad(0) && !pass.has_grad(2)) return pass.give(0, matmul(left, vh));

  const Tensor gu = without_completion("svd", pass.grad(0), rank);
  const Tensor gv = without_completion("svd", adjoint(pass.grad(2)), rank);
  const Tensor in_u = product(adjoint_of(u), gu);
  const Tensor in_v = matmul(vh, gv);
  require_no_phase("svd", diagonal(in_u) + diagonal(in_v),
                   vector_norm(gu.detach(), Axes{-2}) + vector_norm(gv.detach(), Axes{-2}) +
                       abs(pass.grad(1) * s).detach());

  // Turning U and V together is resisted by the differences of singular values, and turning them
  // against each other by their sums. A real vector cannot turn within itself.
  const Tensor turn_u = (in_u - adjoint(in_u)) / 2;
  const Tensor turn_v = (in_v - adjoint(in_v)) / 2;
  const Tensor touched_u = touched_columns(gu) | scaled_columns(pass.reached(0), pass.grad(1));
  const Tensor touched_v =
      touched_columns(gv) | scaled_columns(matrix_transpose(pass.reached(2)), pass.grad(1));
  const Tensor touched = touched_u | touched_v;
  const Tensor sums = as_row(s) + as_column(s);
  const Tensor against =
      u.is_complex() ? inverse_gap(sums, resolution(s), as_row(touched) | as_column(touched))
                     : inverse_gaps(sums, resolution(s), touched);
  const Tensor together = inverse_gaps(as_row(s) - as_column(s), resolution(s), touched);
  left = left + matmul(u, (turn_u + turn_v) * together + (turn_u - turn_v) * against);

  if (u.shape(-2) > rank) left = left + outside_span(u, gu, in_u, s, touched_u);
  pass.give(0, matmul(left, vh));
  if (vh.shape(-1) > rank)
    pass.give(0, product(u, adjoint_of(outside_span(adjoint(vh), gv, in_v, s, touched_v))));
}

Svd svd_from_eigh(const Tensor& a, SvdVectors vectors) {
  const auto [w, v] = vectors == SvdVectors::none ? Eigensystem{eigvalsh(a), {}} : eigh(a);
  const Tensor order = argsort(abs(w), -1, true);
  const Tensor values = take_along_axis(w, order);
  if (vectors == SvdVectors::none) return {{}, abs(values), {}};
  const Tensor u = take_along_axis(v, as_row(order));
  return {u, abs(values), copy(adjoint(where(as_row(values) < 0, -u, u)))};
}

Svd compute_svd(const Call& call, SvdVectors vectors) {
  if (call.is_hermitian) return svd_from_eigh(call.a, vectors);
  const std::int64_t m = call.rows, n = call.columns, rank = std::min(m, n);
  if (vectors != SvdVectors::full && rank >= 16 &&
      std::max(m, n) >= std::max<std::int64_t>(2 * rank, 256)) {
    // The QR step, which LAPACK would take too, is quicker here.
    const Tensor tall = m > n ? call.a : matrix_transpose(call.a);
    const auto [q, r] = vectors == SvdVectors::none ? Qr{{}, any_triangle(tall)} : qr(tall);
    Svd core =
        compute_svd({call.op, m > n ? r : matrix_transpose(r), Call::Takes::square}, vectors);
    if (vectors == SvdVectors::none) return core;
    if (m > n) return {matmul(q, core.u), core.s, core.vh};
    return {core.u, core.s, matmul(core.vh, matrix_transpose(q))};
  }
  const DType dtype = call.a.dtype();
  const bool is_full = vectors == SvdVectors::full;
  Svd result{{}, call.allocate({rank}, real_type(dtype)), {}};
  if (vectors != SvdVectors::none) {
    result.u = call.allocate({m, is_full ? m : rank}, dtype);
    result.vh = call.allocate({is_full ? n : rank, n}, dtype);
  }
  if (call.a.size() > 0) {
    call.require_success(call.kernels().svd(engine::read(call.a), view_or_null(result.u),
                                            view_of(result.s), view_or_null(result.vh)),
                         "has singular values that did not converge");
  } else if (is_full) {
    assign(result.u, identity(m, result.u));
    assign(result.vh, identity(n, result.vh));
  }
  return result;
}

}  // namespace

Svd decompose(const Call& call, SvdVectors vectors) {
  const bool records = autograd::records({call.a});
  Svd result = [&] {
    const NoGrad no_grad;
    return compute_svd(call, records ? std::max(vectors, SvdVectors::reduced) : vectors);
  }();
  const auto& [u, s, vh] = result;
  if (records) autograd::record("svd", {call.a}, {u, s, vh}, {u, s, vh}, svd_derivative);
  return result;
}

Svd svd(const Tensor& x, bool full_matrices, bool hermitian) {
  const Call call("svd", x, hermitian_if(hermitian));
  const auto [u, s, vh] = decompose(call, full_matrices ? SvdVectors::full : SvdVectors::reduced);
  return {call.narrow(u), call.narrow(s), call.narrow(vh)};
}

Tensor svdvals(const Tensor& x, bool hermitian) {
  const Call call("svdvals", x, hermitian_if(hermitian));
  return call.narrow(decompose(call, SvdVectors::none).s);
}

}  // namespace argand::linalg
