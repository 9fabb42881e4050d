#include "ops/linalg/qr.hpp"

#include <bit>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/grids.hpp"
#include "argand/manipulation.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "engine/access.hpp"
#include "ops/linalg/basis.hpp"
#include "ops/linalg/call.hpp"
#include "ops/linalg/product.hpp"
#include "ops/linalg/solve.hpp"

namespace argand::linalg {
namespace {

/// A diagonal element that is only rounding leaves its column of Q arbitrary, as a 0 does.
Tensor without_rounding_pivots(const Tensor& r) {
  constexpr double roundings = 16;
  const Tensor values = r.detach();
  const Tensor noise = vector_norm(values, Axes{-2}, true) * (roundings * epsilon(r.dtype()));
  return where((abs(values) < noise) & (identity(r.shape(-1), r) != 0) & isfinite(noise), 0, r);
}

/// For a square `r`.
Tensor tall_gradient(const Tensor& q, const Tensor& r, const Tensor& gq, const Tensor& gr) {
  const Tensor middle =
      hermitian_from_lower(product(r, adjoint_of(gr)) - product(adjoint_of(gq), q));
  const Tensor right = adjoint(gq + matmul(q, middle));
  return adjoint(
      solve_for("qr", without_rounding_pivots(r), right, engine::Triangle{.upper = true}));
}

void qr_derivative(autograd::Backward& pass) {
  const std::int64_t columns = pass.shape(0).back();
  const std::int64_t rank = std::min(pass.saved(0).shape(-2), columns);
  const Tensor q = leading(pass.saved(0), -1, rank);
  const Tensor r = leading(pass.saved(1), -2, rank);
  const Tensor gq = without_completion("qr", pass.grad(0), rank);
  const Tensor gr = triu(leading(pass.grad(1), -2, rank));
  if (columns == rank) return pass.give(0, tall_gradient(q, r, gq, gr));

  // The first columns of a wide matrix settle Q, and the others only multiply it.
  const Tensor g_rest = slice(gr, -1, {rank});
  const Tensor through_rest = matmul(q, product(slice(r, -1, {rank}), adjoint_of(g_rest)));
  const Tensor first =
      tall_gradient(q, leading(r, -1, rank), gq + through_rest, leading(gr, -1, rank));
  pass.give(0, concat({first, matmul(q, g_rest)}, -1));
}

}  // namespace

Qr qr(const Tensor& x, QrMode mode) {
  const Call call("qr", x, Call::Takes::any_matrix);
  const bool records = autograd::records({call.a});
  const std::int64_t inner =
      mode == QrMode::complete ? call.rows : std::min(call.rows, call.columns);
  const Tensor q =
      mode != QrMode::r || records ? call.allocate({call.rows, inner}, call.a.dtype()) : Tensor();
  const Tensor r = call.allocate({inner, call.columns}, call.a.dtype());
  if (call.a.size() > 0) {
    call.kernels().qr(engine::read(call.a), view_or_null(q), view_of(r));
  } else if (mode == QrMode::complete) {
    assign(q, identity(inner, q));
  }
  if (records) autograd::record("qr", {call.a}, {q, r}, {q, r}, qr_derivative);
  return {mode == QrMode::r ? Tensor() : call.narrow(q), call.narrow(r)};
}

// Blocks of rows that fit the cache are factored side by side, and then their triangles together.
Tensor any_triangle(const Tensor& x) {
  const std::int64_t rows = x.shape(-2), columns = x.shape(-1);
  const std::int64_t wanted = rows * columns * itemsize(x.dtype()) / (128 << 10);
  const auto count = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::min(wanted, rows / (8 * columns)))));
  if (count < 2 || x.size() == 0) return qr(x, QrMode::r).r;
  const std::int64_t height = rows / count;
  Shape split = x.shape(), joined = x.shape();
  split[x.ndim() - 2] = height;
  split.insert(x.ndim() - 2, count);
  joined[x.ndim() - 2] = count * columns;
  const Tensor triangles = qr(reshape(leading(x, -2, count * height), split), QrMode::r).r;
  return any_triangle(concat({reshape(triangles, joined), slice(x, -2, {count * height})}, -2));
}

}  // namespace argand::linalg
