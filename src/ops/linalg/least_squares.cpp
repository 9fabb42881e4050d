#include <cmath>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/searching.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/product.hpp"
#include "ops/linalg/qr.hpp"
#include "ops/linalg/svd.hpp"

// What follows from cutting off small singular values.

namespace argand::linalg {
namespace {

constexpr auto any_matrix = Call::Takes::any_matrix;

/// Which of the singular values `s` count as 0. NaN does not.
Tensor cut_values(const Call& call, const Tensor& s, const Tolerance& tolerance) {
  const NoGrad no_grad;
  const auto per_matrix = [&](const std::optional<Operand>& given, double otherwise) {
    if (!given) return full({}, otherwise, s.dtype(), s.device());
    const Tensor value = as_column(to_tensor(*given, s.dtype(), s.device()));
    if (any(isnan(value)).item<bool>()) fail(call.op, "a tolerance is NaN");
    return where(value < 0, otherwise, value);
  };
  const double rounding =
      static_cast<double>(std::max(call.rows, call.columns)) * epsilon(s.dtype());
  const Tensor relative = per_matrix(tolerance.rtol, tolerance.atol ? 0 : rounding);
  // The largest value of a finite matrix may have overflowed.
  const Tensor largest = minimum(slice(s, -1, {0, 1}), float_format(s.dtype()).max);
  return s <= maximum(relative * largest, per_matrix(tolerance.atol, 0));
}

Tensor count_kept(const Call& call, const Tensor& s, const Tensor& cut) {
  // An integer cannot be NaN, so this is the one result that has to be an error.
  if (const Tensor unknown = reshape(any(isnan(s), Axes{-1}), {call.batch.product()});
      any(unknown).item<bool>()) {
    call.require_success(argmax(unknown).item<std::int64_t>(),
                         "holds NaN or an infinity, so it has no rank");
  }
  return sum(logical_not(cut), Axes{-1});
}

Tensor invert_kept(const Svd& parts, const Tensor& cut) {
  const Tensor weighted = where(as_column(cut), 0, parts.vh / as_column(where(cut, 1, parts.s)));
  return product(adjoint_of(weighted), adjoint_of(parts.u));
}

/// Golub and Pereyra's, for a constant rank. Unlike that of the SVD, it holds for repeated values.
void pinv_derivative(autograd::Backward& pass) {
  // Every product has a side as short as the matrix's own, if that is tall.
  const bool is_wide = pass.saved(0).shape(-2) < pass.saved(0).shape(-1);
  const auto tall = [&](const Tensor& x) { return is_wide ? matrix_transpose(x) : x; };
  const Tensor a = tall(pass.saved(0)), p = tall(pass.saved(1)), g = tall(pass.grad());
  const Factor ph = adjoint_of(p), gh = adjoint_of(g);
  const Tensor pg = product(p, gh);
  const Tensor gram = product(p, ph);
  const Tensor outside_range = product(adjoint(g) - matmul(a, pg), gram);
  const Tensor inner = pg - matmul(pg, matmul(p, a)) - adjoint(pg);
  pass.give(0, tall(outside_range + product(ph, inner)));
}

struct Pseudoinverse {
  Tensor matrix, s, cut;
};

Pseudoinverse pseudoinverse(const Call& call, const Tolerance& tolerance) {
  const Svd parts = decompose(call, SvdVectors::reduced);
  const Tensor cut = cut_values(call, parts.s, tolerance);
  // Cutting more than rounding error changes the matrix, which only the SVD's derivative follows.
  if (!autograd::records({call.a}) || cut.shape() != parts.s.shape() ||
      any(cut & logical_not(cut_values(call, parts.s, {}))).item<bool>()) {
    return {invert_kept(parts, cut), parts.s, cut};
  }
  const Tensor inverse = unrecorded([&] { return invert_kept(parts, cut); });
  autograd::record("pinv", {call.a}, {inverse}, {call.a, inverse}, pinv_derivative);
  return {inverse, parts.s, cut};
}

Tensor no_residuals(const Tensor& a) { return empty({0}, real_type(a.dtype()), a.device()); }

/// Whether a lone triangle is sure to lose no singular value: the Frobenius norms of it and its
/// inverse bound its condition number. That is far quicker than finding the values.
bool has_full_rank(const Call& call, const Call& square, bool upper, const Tolerance& tolerance) {
  if (!call.batch.empty() || tolerance.atol) return false;
  double relative =
      static_cast<double>(std::max(call.rows, call.columns)) * epsilon(call.a.dtype());
  if (tolerance.rtol) {
    const Tensor given = to_tensor(*tolerance.rtol, DType::float64);
    if (given.ndim() > 0) return false;
    relative = std::max(given.item<double>(), relative);
  }
  const Tensor one = to_dtype(identity(square.rows, square.a), square.a.dtype());
  const Tensor inverse = square.allocate({square.rows, square.rows}, one.dtype());
  if (square.kernels().solve_triangular(engine::read(square.a), {upper}, engine::read(one),
                                        view_of(inverse))) {
    return false;
  }
  return vector_norm(square.a).item<double>() * vector_norm(inverse).item<double>() * relative <
         0.5;
}

/// The fit of a triangle `a` that has the singular values of the call's matrix. Its residuals are
/// undefined if the rank is full, and otherwise empty.
Lstsq fit_triangle(const Call& call, const Tensor& a, bool upper, const Tensor& b,
                   const Tolerance& tolerance, Tensor* triangle) {
  const Call square(call.op, a, any_matrix);
  if (triangle != nullptr && has_full_rank(call, square, upper, tolerance)) {
    *triangle = a;
    return {solve_triangular(a, b, upper), {}, full({}, square.rows, DType::int64, a.device()), {}};
  }
  const Tensor s = decompose(square, SvdVectors::none).s;
  const Tensor cut = cut_values(call, s, tolerance);
  const Tensor rank = count_kept(call, s, cut);
  if (!any(cut).item<bool>()) return {solve_triangular(a, b, upper), {}, rank, s};
  return {matmul(invert_kept(decompose(square, SvdVectors::reduced), cut), b), no_residuals(a),
          rank, s};
}

/// For a tall matrix and one batch shape. The triangle of [a b] holds that of `a`, then Q^H b, and
/// under it the residual. So Q is never formed, nor any singular vector if the rank is full.
Lstsq through_triangle(const Call& call, const Tensor& b, const Tolerance& tolerance,
                       Tensor* triangle) {
  const std::int64_t n = call.columns;
  const Tensor r = any_triangle(concat({call.a, b}, -1));
  const Tensor top = leading(r, -2, n);
  Lstsq result =
      fit_triangle(call, leading(top, -1, n), true, slice(top, -1, {n}), tolerance, triangle);
  result.residuals = call.rows == n || result.residuals.defined()
                         ? no_residuals(r)
                         : sum(abs2(slice(slice(r, -1, {n}), -2, {n})), Axes{-2});
  return result;
}

Lstsq through_pseudoinverse(const Call& call, const Tensor& b, const Tolerance& tolerance) {
  const auto [inverse, s, cut] = pseudoinverse(call, tolerance);
  const Tensor x = matmul(inverse, b);
  const bool has_residuals = call.rows > call.columns && !any(cut).item<bool>();
  return {x, has_residuals ? sum(abs2(b - matmul(call.a, x)), Axes{-2}) : no_residuals(s),
          count_kept(call, s, cut), s};
}

/// For a wide matrix, which is R^H Q^H. The least solution lies in the span of Q.
Lstsq through_adjoint(const Call& call, const Tensor& b, const Tolerance& tolerance,
                      Tensor* triangle) {
  const auto [q, r] = qr(adjoint(call.a));
  const Lstsq core = fit_triangle(call, adjoint(r), false, b, tolerance, triangle);
  return {matmul(q, core.solution), no_residuals(r), core.rank, core.singular_values};
}

Lstsq fit(const Call& call, const Tensor& b, const Tolerance& tolerance, Tensor* triangle) {
  if (call.a.size() == 0 || autograd::records({call.a, b}))
    return through_pseudoinverse(call, b, tolerance);
  if (call.rows < call.columns) return through_adjoint(call, b, tolerance, triangle);
  const bool is_plain = b.shape(-1) <= call.columns &&
                        call.batch == Shape(b.shape().begin(), b.shape().end() - 2) &&
                        std::isfinite(vector_norm(b).item<double>());
  return is_plain ? through_triangle(call, b, tolerance, triangle)
                  : through_pseudoinverse(call, b, tolerance);
}

/// A solution may be in range where the factors or the inverse of the matrix are not.
Lstsq fit_at_any_scale(Call call, const Tensor& b, Tolerance tolerance, Tensor* triangle) {
  Tensor of_a = factor_into_range(call.a);
  // Each column of `b` is a problem of its own.
  Tensor of_b = factor_into_range(as_column(matrix_transpose(b)));
  if (!of_a.defined() && !of_b.defined()) return fit(call, b, tolerance, triangle);
  const Tensor one = identity(1, call.a);
  of_a = of_a.defined() ? of_a : one;
  of_b = of_b.defined() ? matrix_transpose(select(of_b, -1, 0)) : one;
  call.a = call.a * of_a;
  Tensor atol;
  if (tolerance.atol) {
    atol = *tolerance.atol * squeeze(of_a, Axes{-2, -1});
    tolerance.atol.emplace(atol);
  }
  const auto [x, residuals, rank, s] = fit(call, b * of_b, tolerance, nullptr);
  // The ratio of the factors may be out of range, but its root is not.
  const Tensor half = pow(2.0, floor(round(log2(of_a) - log2(of_b)) / 2));
  const Tensor per_side = select(of_b, -2, 0);
  return {x * half * (of_a / half / of_b),
          residuals.size() > 0 ? residuals / per_side / per_side : residuals, rank,
          s / select(of_a, -1, 0)};
}

}  // namespace

Svd truncated_svd(const Tensor& x, std::optional<std::int64_t> rank, const Tolerance& tolerance,
                  bool hermitian) {
  const Call call("svd", x, hermitian_if(hermitian));
  if (rank && *rank < 0) fail("svd", "the rank must not be negative, but is ", *rank);
  auto [u, s, vh] = decompose(call, SvdVectors::reduced);
  std::int64_t kept = std::min(rank.value_or(s.shape(-1)), s.shape(-1));
  if ((tolerance.rtol || tolerance.atol) && s.size() > 0) {
    const Tensor cut = cut_values(call, s, tolerance);
    kept = std::min(kept, max(sum(logical_not(cut), Axes{-1})).item<std::int64_t>());
    s = where(cut, 0, s);
  }
  return {call.narrow(leading(u, -1, kept)), call.narrow(leading(s, -1, kept)),
          call.narrow(leading(vh, -2, kept))};
}

Tensor matrix_rank(const Tensor& x, const Tolerance& tolerance, bool hermitian) {
  const NoGrad no_grad;
  const Call call("matrix_rank", x, hermitian_if(hermitian));
  const Tensor s = decompose(call, SvdVectors::none).s;
  return count_kept(call, s, cut_values(call, s, tolerance));
}

Tensor pinv(const Tensor& x, const Tolerance& tolerance, bool hermitian) {
  const Call call("pinv", x, hermitian_if(hermitian));
  return call.narrow(pseudoinverse(call, tolerance).matrix);
}

Lstsq lstsq(const Tensor& a, const Tensor& b, const Tolerance& tolerance, Tensor* triangle) {
  const Call call("lstsq", a, any_matrix, b);
  Call broadcast = call;
  const Tensor sides = right_hand_sides(broadcast, b);
  // The triangle's values would have the precision that it was computed in.
  if (is_narrow(promote_types(a.dtype(), b.dtype()))) triangle = nullptr;
  const auto [x, residuals, rank, s] = fit_at_any_scale(call, sides, tolerance, triangle);
  return {call.narrow(b.ndim() == 1 ? select(x, -1, 0) : x), call.narrow(residuals), rank,
          call.narrow(s)};
}

}  // namespace argand::linalg
