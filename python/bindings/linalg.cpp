#include "argand/linalg.hpp"

#include <nanobind/stl/string_view.h>

#include <cmath>
#include <string_view>
#include <vector>

#include "argand/views.hpp"
#include "arguments.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"

// Functions with several results give plain tuples, which argand/linalg.py names.

namespace argand::python {
namespace {

using namespace linalg;
using In = const Tensor&;

/// Keeps alive the tensors that a `Tolerance` borrows.
class Tolerances {
 public:
  Tolerances(nb::handle rtol, nb::handle atol) {
    if (!rtol.is_none()) value.rtol.emplace(relative_ = as_tensor(rtol));
    if (!atol.is_none()) value.atol.emplace(absolute_ = as_tensor(atol));
  }

  Tolerance value;

 private:
  Tensor relative_, absolute_;
};

/// An option that NumPy also has an older name for.
nb::handle either(std::string_view op, std::string_view names, nb::handle first,
                  nb::handle second) {
  if (!first.is_none() && !second.is_none()) fail(op, "give ", names, ", not both");
  return first.is_none() ? second : first;
}

Tensor pinv_of(In x, nb::handle rcond, bool hermitian, nb::handle rtol, nb::handle atol) {
  return pinv(x, Tolerances(either("pinv", "rcond or rtol", rcond, rtol), atol).value, hermitian);
}

Tensor matrix_rank_of(In x, nb::handle tol, bool hermitian, nb::handle rtol, nb::handle atol) {
  const Tolerances tolerances(rtol, either("matrix_rank", "tol or atol", tol, atol));
  return matrix_rank(x, tolerances.value, hermitian);
}

bool is_upper(std::string_view op, std::string_view uplo) {
  if (uplo == "U" || uplo == "u") return true;
  if (uplo != "L" && uplo != "l") fail(op, "UPLO must be 'L' or 'U', not '", uplo, "'");
  return false;
}

MatrixNorm matrix_order(std::string_view op, nb::handle ord, MatrixNorm otherwise) {
  if (ord.is_none()) return otherwise;
  if (std::string_view name; nb::try_cast(ord, name)) {
    if (name == "fro") return MatrixNorm::frobenius;
    if (name == "nuc") return MatrixNorm::nuclear;
  } else if (double order = 0; nb::try_cast(ord, order)) {
    if (std::abs(order) == 1) return order > 0 ? MatrixNorm::max_column : MatrixNorm::min_column;
    if (std::abs(order) == 2)
      return order > 0 ? MatrixNorm::max_singular : MatrixNorm::min_singular;
    if (std::isinf(order)) return order > 0 ? MatrixNorm::max_row : MatrixNorm::min_row;
  }
  fail(op, "a matrix's order is 'fro', 'nuc', or plus or minus 1, 2 or inf, not ",
       nb::repr(ord).c_str());
}

Tensor norm(In x, nb::handle ord, const std::optional<Axes>& given, bool keepdims) {
  if (ord.is_none()) return vector_norm(x, given, keepdims);
  const Axes axes = normalize_axes("norm", given, x.ndim());
  if (double order = 0; axes.size() == 1 && nb::try_cast(ord, order)) {
    return vector_norm(x, axes, keepdims, order);
  }
  if (axes.size() != 2) {
    fail("norm", "order ", nb::repr(ord).c_str(), " has no meaning over axes ", axes,
         ": one takes a number, and two a matrix norm");
  }
  const Tensor result = matrix_norm(moveaxis(x, axes, {-2, -1}), matrix_order("norm", ord, {}));
  return keepdims ? expand_dims(result, axes) : result;
}

template <class... Tensors>
nb::typed<nb::tuple, Tensors...> tuple_of(const Tensors&... tensors) {
  return nb::make_tuple(tensors...);
}

auto qr_of(In x, std::string_view mode) {
  if (mode != "reduced" && mode != "complete") {
    fail("qr", "the mode must be 'reduced', 'complete' or 'r', not '", mode, "'");
  }
  const auto [q, r] = qr(x, mode == "reduced" ? QrMode::reduced : QrMode::complete);
  return tuple_of(q, r);
}

auto svd_of(In x, bool full_matrices, bool hermitian, std::optional<std::int64_t> rank,
            nb::handle rtol, nb::handle atol) {
  const auto [u, s, vh] = rank || !rtol.is_none() || !atol.is_none()
                              ? truncated_svd(x, rank, Tolerances(rtol, atol).value, hermitian)
                              : svd(x, full_matrices, hermitian);
  return tuple_of(u, s, vh);
}

auto lstsq_of(In a, In b, nb::handle rcond) {
  Tensor triangle;
  const auto [x, residuals, rank, s] = lstsq(a, b, Tolerances(rcond, nb::none()).value, &triangle);
  return tuple_of(x, residuals, rank, s.defined() ? s : triangle, s.defined());
}

auto pair_of(const Eigensystem& system) {
  return tuple_of(system.eigenvalues, system.eigenvectors);
}

Tensor multi_dot_of(const nb::iterable& arrays) {
  std::vector<Tensor> matrices;
  for (const nb::handle item : arrays) matrices.push_back(as_tensor(item));
  return multi_dot(matrices);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ scope = submodule(module, "linalg");
  const nb::exception<LinAlgError> error(scope, "LinAlgError", PyExc_ValueError);
  error.attr("__doc__") =
      "A matrix is singular or not positive definite, or an iteration did not converge.";
  const auto unary = [&](const char* name, Tensor (*function)(In), const char* doc) {
    scope.def(name, function, "x"_a, doc);
  };
  unary("inv", inv, "The inverse.");
  unary("det", det, "The determinant.");
  unary("eigvals", eigvals, "The eigenvalues of a square matrix, as complex numbers.");
  unary("expm", expm, "The matrix exponential.");
  unary("matrix_transpose", matrix_transpose, "A view with the last two axes swapped.");

  const auto hermitian = "hermitian"_a = false;
  const auto rtol = "rtol"_a = nb::none(), atol = "atol"_a = nb::none();
  scope
      .def("svdvals", &svdvals, "x"_a, nb::kw_only(), hermitian, "The singular values, descending.")
      .def("pinv", pinv_of, "x"_a, "rcond"_a = nb::none(), hermitian, nb::kw_only(), rtol, atol,
           "The pseudoinverse, from the singular values above the tolerance. `rcond` is `rtol`.")
      .def("matrix_rank", matrix_rank_of, "x"_a, "tol"_a = nb::none(), hermitian, nb::kw_only(),
           rtol, atol, "How many singular values are above the tolerance. `tol` is `atol`.")
      .def("tensorsolve", &tensorsolve, "a"_a, "b"_a, "axes"_a = nb::none(),
           "The x of tensordot(a, x, x.ndim) == b, once `axes` of a have moved to the end.")
      .def("tensorinv", &tensorinv, "a"_a, "ind"_a = 2,
           "The inverse of a as a matrix whose rows are its first `ind` axes.");

  const auto keepdims = "keepdims"_a = false;
  const auto offset = "offset"_a = 0;
  scope.def("solve", &solve, "x1"_a, "x2"_a, "The x of x1 @ x == x2, for a vector or for columns.")
      .def("solve_triangular", &solve_triangular, "x1"_a, "x2"_a, nb::kw_only(), "upper"_a,
           "unit_diagonal"_a = false, "As `solve`, reading one triangle of x1.")
      .def("cholesky", &cholesky, "x"_a, nb::kw_only(), "upper"_a = false,
           "The L of x == L @ L.mH from the lower triangle, or the U of U.mH @ U from the upper.")
      .def(
          "eigvalsh",
          [](In x, std::string_view uplo) { return eigvalsh(x, is_upper("eigvalsh", uplo)); },
          "x"_a, "UPLO"_a = "L", "The eigenvalues of a Hermitian matrix, ascending.")
      .def("vector_norm", &vector_norm, "x"_a, nb::kw_only(), "axis"_a = nb::none(), keepdims,
           "ord"_a = 2.0, "sum(abs(x)**ord)**(1/ord), with no overflow or underflow on the way.")
      .def(
          "matrix_norm",
          [](In x, bool keep, nb::handle ord) {
            return matrix_norm(x, matrix_order("matrix_norm", ord, {}), keep);
          },
          "x"_a, nb::kw_only(), keepdims, "ord"_a.none() = "fro",
          "The norm of order 'fro', 'nuc', or plus or minus 1, 2 or inf.")
      .def("norm", norm, "x"_a, "ord"_a = nb::none(), "axis"_a = nb::none(), keepdims,
           "NumPy's: a vector norm over one axis, and a matrix norm over two.")
      .def(
          "cond",
          [](In x, nb::handle p) {
            return cond(x, matrix_order("cond", p, MatrixNorm::max_singular));
          },
          "x"_a, "p"_a = nb::none(),
          "The condition number in a matrix norm, by default the 2-norm.")
      .def("matrix_power", &matrix_power, "x"_a, "n"_a, "x to an integer power.")
      .def("multi_dot", multi_dot_of, "arrays"_a, "The product of matrices, in the cheapest order.")
      .def("cross", &cross, "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1, "The cross product.")
      .def("outer", &outer, "x1"_a, "x2"_a, "The matrix of x1[i] * x2[j].")
      .def(
          "diagonal", [](In x, std::int64_t k) { return diagonal(x, k); }, "x"_a, nb::kw_only(),
          offset, "A view of each matrix's diagonal.")
      .def("trace", &trace, "x"_a, nb::kw_only(), offset, "dtype"_a = nb::none(),
           "The sum of each matrix's diagonal.")
      .def("_slogdet",
           [](In x) {
             const Slogdet parts = slogdet(x);
             return tuple_of(parts.sign, parts.logabsdet);
           })
      .def("_qr", qr_of)
      .def("_qr_triangle", [](In x) { return qr(x, QrMode::r).r; })
      .def("_eigh",
           [](In x, std::string_view uplo) { return pair_of(eigh(x, is_upper("eigh", uplo))); })
      .def("_eig", [](In x) { return pair_of(eig(x)); })
      .def("_svd", svd_of, "x"_a, "full_matrices"_a, "hermitian"_a, "rank"_a.none(),
           "rtol"_a.none(), "atol"_a.none())
      .def("_lstsq", lstsq_of, "a"_a, "b"_a, "rcond"_a.none());

  def_both(
      module, tensor, "trace",
      [](In x, std::int64_t k, std::int64_t axis1, std::int64_t axis2, std::optional<DType> dtype) {
        return trace(moveaxis(x, {axis1, axis2}, {-2, -1}), k, dtype);
      },
      offset, "axis1"_a = 0, "axis2"_a = 1, "dtype"_a = nb::none(),
      "NumPy's: the sum of the diagonal of two axes, by default the first two.");
  module.attr("cross") = scope.attr("cross");
}

}  // namespace argand::python
