#include <nanobind/stl/pair.h>

#include "argand/calculus.hpp"
#include "argand/histogram.hpp"
#include "argand/polynomial.hpp"
#include "argand/statistics.hpp"
#include "arguments.hpp"

// Names with an underscore get NumPy's looser arguments and results in _numpy_analysis.py.

namespace argand::python {
namespace {

using OptionalTensor = const std::optional<Tensor>&;

Tensor quantile_by_name(const Tensor& x, Operand q, const std::optional<Axes>& axes,
                        std::string_view method, bool keepdims, bool skips_nan) {
  const auto chosen = option_from<QuantileMethod>(
      "quantile", method,
      {"linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf",
       "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased",
       "normal_unbiased"});
  return (skips_nan ? nanquantile : quantile)(x, q, axes, keepdims, chosen);
}

TensorTuple average_and_weight(const Tensor& x, OptionalTensor weights,
                               const std::optional<Axes>& axes, bool keepdims) {
  const Average result = average(x, weights, axes, keepdims);
  return tuple_of({result.value, result.weight});
}

Tensor edges_of_bins(const Tensor& x, std::int64_t count, std::string_view rule,
                     const BinRange& range) {
  if (rule.empty()) return histogram_bin_edges(x, count, range);
  return histogram_bin_edges(
      x,
      option_from<BinRule>("histogram", rule, {"auto", "fd", "scott", "rice", "sturges", "sqrt"}),
      range);
}

Tensor histogram_of(const Sequence& coordinates, const Sequence& edges, OptionalTensor weights,
                    bool density) {
  return histogram(tensors_from(coordinates), tensors_from(edges), weights, density);
}

Tensor interpolated(const Tensor& x, const Tensor& xp, const Tensor& fp,
                    std::optional<Operand> left, std::optional<Operand> right,
                    std::optional<double> period) {
  return interp(x, xp, fp, {left, right, period});
}

nb::tuple fitted_polynomial(const Tensor& x, const Tensor& y, std::int64_t degree,
                            std::optional<double> rcond, OptionalTensor weights,
                            std::string_view covariance) {
  const PolynomialFit fit =
      polyfit(x, y, degree, rcond, weights,
              option_from<FitCovariance>("polyfit", covariance, {"none", "scaled", "unscaled"}));
  return nb::make_tuple(fit.coefficients, fit.residuals, fit.rank, fit.singular_values, fit.rcond,
                        fit.covariance.defined() ? nb::cast(fit.covariance) : nb::none());
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto weights = "weights"_a = nb::none();
  module
      .def("_quantile", quantile_by_name, "a"_a, "q"_a, "axis"_a.none(), "method"_a, "keepdims"_a,
           "skips_nan"_a)
      .def("_average", average_and_weight, "a"_a, "weights"_a.none(), "axis"_a.none(), "keepdims"_a)
      .def("_cov", &cov, "m"_a, "correction"_a, "fweights"_a.none(), "aweights"_a.none())
      .def("_corrcoef", &corrcoef)
      .def("_bin_edges", edges_of_bins, "a"_a, "count"_a, "rule"_a, "range"_a.none())
      .def("_histogram", histogram_of, "coordinates"_a, "edges"_a, "weights"_a.none(), "density"_a)
      .def("_gradient", &gradient)
      .def("_polyfit", fitted_polynomial, "x"_a, "y"_a, "deg"_a, "rcond"_a.none(), "w"_a.none(),
           "cov"_a)
      .def("_polyint", &polyint)
      .def("bincount", &bincount, "x"_a, weights, "minlength"_a = 0,
           "How often each of 0, 1, 2, ... occurs, or the sum of its weights.")
      .def("digitize", &digitize, "x"_a, "bins"_a, "right"_a = false,
           "The bin of each value, where 0 is before the first edge.")
      .def("trapezoid", &trapezoid, "y"_a, "x"_a = nb::none(), "dx"_a = 1.0, "axis"_a = -1,
           "The integral by the trapezoidal rule, over positions x or else in steps of dx.")
      .def("interp", interpolated, "x"_a, "xp"_a, "fp"_a, "left"_a = nb::none(),
           "right"_a = nb::none(), "period"_a = nb::none(),
           "The straight lines through the values fp at the rising positions xp, evaluated at x.")
      .def("polyval", &polyval, "p"_a, "x"_a,
           "The values of a polynomial, whose highest power comes first.")
      .def("polyder", &polyder, "p"_a, "m"_a = 1, "A polynomial's derivative of order m.")
      .def("roots", &roots, "p"_a, "A polynomial's roots. They are real if it and all of them are.")
      .def("poly", &poly, "seq_of_zeros"_a,
           "The monic polynomial with a vector's roots, or a matrix's eigenvalues.")
      .def("vander", &vander, "x"_a, "N"_a = nb::none(), "increasing"_a = false,
           "Each value's powers below N, as a row.");
}

}  // namespace argand::python
