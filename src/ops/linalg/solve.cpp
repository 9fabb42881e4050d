#include "ops/linalg/solve.hpp"

#include <cmath>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/grids.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "ops/linalg/call.hpp"
#include "ops/linalg/product.hpp"

// Linear systems, inverses, determinants and Cholesky factors.

namespace argand::linalg {
namespace {

using autograd::Backward;
using engine::Triangle;
constexpr auto square = Call::Takes::square;
constexpr std::string_view singular = "is singular";

Tensor compute_solution(const Call& call, const Tensor& b, std::optional<Triangle> triangle) {
  if (b.is_complex() && !call.a.is_complex()) {
    // A row of complex values is a real row of twice the length.
    return view(compute_solution(call, view(ascontiguousarray(b), call.a.dtype()), triangle),
                b.dtype());
  }
  if (call.a.ndim() == 2 && b.ndim() > 2 && b.size() > 0) {
    // One matrix is factored once, for all the columns of the batch.
    Call single = call;
    single.batch = {};
    const Tensor columns = moveaxis(b, {-2}, {0});
    const Tensor x = compute_solution(single, reshape(columns, {call.rows, -1}), triangle);
    return ascontiguousarray(moveaxis(reshape(x, columns.shape()), {0}, {-2}));
  }
  Tensor x = call.allocate({call.rows, b.shape(-1)}, call.a.dtype());
  if (x.size() == 0) return x;
  const Tensor sides = to_dtype(b, x.dtype());
  const View& a = engine::read(call.a);
  call.require_success(
      triangle ? call.kernels().solve_triangular(a, *triangle, engine::read(sides), view_of(x))
               : call.kernels().solve(a, &engine::read(sides), view_of(x)),
      singular);
  return x;
}

Tensor inverse_for(std::string_view op, const Tensor& x) {
  const Call call(op, x, square);
  const Tensor inverse = call.allocate({call.rows, call.rows}, call.a.dtype());
  if (inverse.size() > 0) {
    call.require_success(call.kernels().solve(engine::read(call.a), nullptr, view_of(inverse)),
                         singular);
  }
  if (autograd::records({call.a})) {
    autograd::record(op, {call.a}, {inverse}, {inverse}, [](Backward& pass) {
      const Factor left = adjoint_of(pass.saved(0));
      pass.give(0, -product(product(left, pass.grad()), left));
    });
  }
  return call.narrow(inverse);
}

/// For each of the values `s`, the product of the others.
Tensor products_of_others(const Tensor& s) {
  return prod(where(identity(s.shape(-1), s) != 0, 1, as_row(s)), Axes{-1});
}

/// In the bases of singular vectors the matrix is diagonal, and its minors are plain products.
void cofactors_derivative(Backward& pass) {
  const Tensor u = pass.saved(1), s = pass.saved(2), vh = pass.saved(3);
  const Tensor is_diagonal = identity(s.shape(-1), s) != 0;
  const Tensor minors = where(is_diagonal, 0, products_of_others(where(is_diagonal, 1, as_row(s))));
  const Tensor g = matmul(matmul(matrix_transpose(u), pass.grad()), matrix_transpose(vh));
  const Tensor change =
      where(is_diagonal, matmul(minors, as_column(diagonal(g))), -minors * matrix_transpose(g));
  const Tensor phase = conj(pass.saved(4));
  if (const Tensor a = pass.saved(0); autograd::records({a})) {
    autograd::record_no_derivative("det's second derivative near a singular matrix", {a}, {phase});
  }
  pass.give(0, matmul(matmul(u, change), vh) * phase);
}

Tensor cofactors_by_svd(const Tensor& a) {
  const auto [u, s, vh] = svd(a.detach());
  const Tensor phase = as_column(as_column(det(u) * det(vh)));
  Tensor result = conj(matmul(u * as_row(products_of_others(s)), vh)) * phase;
  if (autograd::records({a})) {
    autograd::record("det", {a}, {result}, {a, u, s, vh, phase}, cofactors_derivative);
  }
  return result;
}

/// The derivative of det times the inverse cancels as many digits as the condition number has.
bool loses_second_derivative(const Tensor& a, const Tensor& inverse) {
  if (!autograd::records({a})) return false;
  const NoGrad no_grad;
  const Tensor condition = max(abs(a), Axes{-2, -1}) * max(abs(inverse), Axes{-2, -1});
  return any(condition > 1 / std::sqrt(epsilon(a.dtype()))).item<bool>();
}

/// The matrix of cofactors, which is the determinant's derivative even where there is no inverse.
Tensor cofactors(const Tensor& a, const Tensor& determinant) {
  const double least = float_format(real_type(a.dtype())).smallest_normal;
  if (all(isfinite(determinant) & (abs(determinant) >= least)).item<bool>()) {
    try {
      if (const Tensor inverse = inv(a); !loses_second_derivative(a, inverse)) {
        return as_column(as_column(determinant)) * matrix_transpose(inverse);
      }
    } catch (const LinAlgError&) {
      // The determinant is rounding error, so the singular values are needed after all.
    }
  }
  return cofactors_by_svd(a);
}

void compute_determinant(const Call& call, const Tensor& value, const Tensor& log_modulus) {
  if (call.a.size() > 0) {
    return call.kernels().determinant(engine::read(call.a), view_of(value),
                                      view_or_null(log_modulus));
  }
  assign(value, 1);
  if (log_modulus.defined()) assign(log_modulus, 0);
}

void cholesky_derivative(Backward& pass, bool upper) {
  const auto as_lower = [&](const Tensor& x) { return upper ? adjoint(x) : x; };
  const Tensor l = as_lower(pass.saved(0));
  const Tensor middle =
      hermitian_from_lower(product(adjoint_of(l), tril(as_lower(pass.grad())))) / 2;
  const Tensor lh = adjoint(l);
  const Tensor half = solve_for("cholesky", lh, middle, Triangle{.upper = true});
  pass.give(0, solve_for("cholesky", lh, adjoint(half), Triangle{.upper = true}));
}

}  // namespace

Tensor solve_for(std::string_view op, const Tensor& a, const Tensor& b,
                 std::optional<Triangle> triangle) {
  Call call(op, a, square, b);
  const Tensor sides = right_hand_sides(call, b);
  const Tensor x = unrecorded([&] { return compute_solution(call, sides, triangle); });
  if (autograd::records({call.a, sides})) {
    const auto rule = [op, triangle](Backward& pass) {
      std::optional<Triangle> flipped = triangle;
      if (flipped) flipped->upper = !flipped->upper;
      const Tensor gb = solve_for(op, adjoint(pass.saved(0)), pass.grad(), flipped);
      pass.give(1, gb);
      if (!pass.needs(0)) return;
      const Tensor ga = -product_summed_to(pass.shape(0), gb, adjoint_of(pass.saved(1)));
      const int skipped = triangle && triangle->unit_diagonal ? 1 : 0;
      pass.give(0, !triangle ? ga : triangle->upper ? triu(ga, skipped) : tril(ga, -skipped));
    };
    autograd::record(op, {call.a, sides}, {x}, {call.a, autograd::if_needed_by(call.a, x)}, rule);
  }
  return call.narrow(b.ndim() == 1 ? select(x, -1, 0) : x);
}

Tensor solve(const Tensor& a, const Tensor& b) { return solve_for("solve", a, b); }

Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal) {
  return solve_for("solve_triangular", a, b, Triangle{upper, unit_diagonal});
}

Tensor inv(const Tensor& x) { return inverse_for("inv", x); }

Tensor tensorsolve(const Tensor& a, const Tensor& b, const std::optional<Axes>& axes) {
  const Axes moved = axes ? normalize_axes("tensorsolve", axes, a.ndim()) : Axes();
  Axes places;
  for (int back = moved.size(); back > 0; --back) places.push_back(-back);
  const Tensor ordered = moveaxis(a, axes.value_or(moved), places);
  const std::int64_t n = b.size();
  const Shape shape(ordered.shape().begin() + std::min(b.ndim(), a.ndim()), ordered.shape().end());
  if (shape.product() != n || (n > 0 && a.size() / n != n)) {
    fail<LinAlgError>("tensorsolve", "shapes ", ordered.shape(), " and ", b.shape(),
                      " do not make as many equations as unknowns");
  }
  return reshape(solve_for("tensorsolve", reshape(ordered, {n, n}), reshape(b, {n})), shape);
}

Tensor tensorinv(const Tensor& a, std::int64_t row_axes) {
  if (row_axes <= 0 || row_axes > a.ndim()) {
    fail("tensorinv", "the rows must take from 1 to ", a.ndim(), " axes, not ", row_axes);
  }
  const Shape rows(a.shape().begin(), a.shape().begin() + row_axes);
  Shape shape(a.shape().begin() + row_axes, a.shape().end());
  const Tensor inverse = inverse_for("tensorinv", reshape(a, {rows.product(), shape.product()}));
  for (const std::int64_t length : rows) shape.push_back(length);
  return reshape(inverse, shape);
}

Tensor det(const Tensor& x) {
  const Call call("det", x, square);
  const Tensor value = call.allocate({}, call.a.dtype());
  compute_determinant(call, value, {});
  if (autograd::records({call.a})) {
    autograd::record("det", {call.a}, {value}, {call.a, value}, [](Backward& pass) {
      const Tensor derivative = cofactors(pass.saved(0), pass.saved(1));
      pass.give(0, multiply_conj(as_column(as_column(pass.grad())), derivative));
    });
  }
  return call.narrow(value);
}

Slogdet slogdet(const Tensor& x) {
  const Call call("slogdet", x, square);
  const Tensor sign = call.allocate({}, call.a.dtype());
  const Tensor log_modulus = call.allocate({}, real_type(call.a.dtype()));
  compute_determinant(call, sign, log_modulus);
  if (autograd::records({call.a})) {
    // The two are the imaginary and the real part of log det, whose derivative is the inverse.
    autograd::record("slogdet", {call.a}, {sign, log_modulus}, {call.a, sign}, [](Backward& pass) {
      const Tensor a = pass.saved(0);
      const Tensor weight =
          a.is_complex() ? complex(pass.grad(1), imag(multiply_conj(pass.grad(0), pass.saved(1))))
                         : pass.grad(1);
      pass.give(0, as_column(as_column(weight)) * adjoint(inverse_for("slogdet", a)));
    });
  }
  return {call.narrow(sign), call.narrow(log_modulus)};
}

Tensor cholesky(const Tensor& x, bool upper) {
  const Call call("cholesky", x, square);
  const Tensor factor = call.allocate({call.rows, call.rows}, call.a.dtype());
  if (factor.size() > 0) {
    // The transpose of U is the lower factor of the transpose of x.
    const NoGrad no_grad;
    const auto as_lower = [&](const Tensor& m) { return upper ? matrix_transpose(m) : m; };
    call.require_success(
        call.kernels().cholesky(engine::read(as_lower(call.a)), view_of(as_lower(factor))),
        "is not positive definite");
  }
  if (autograd::records({call.a})) {
    autograd::record("cholesky", {call.a}, {factor}, {factor},
                     [upper](Backward& pass) { cholesky_derivative(pass, upper); });
  }
  return call.narrow(factor);
}

}  // namespace argand::linalg
