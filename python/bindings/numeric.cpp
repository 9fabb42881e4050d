#include "argand/numeric.hpp"

#include <numbers>

#include "argand/nan_reductions.hpp"
#include "argand/scans.hpp"
#include "argand/statistics.hpp"
#include "arguments.hpp"

namespace argand::python {
namespace {

/// `ddof` is NumPy's name for `correction`.
template <Tensor (*function)(const Tensor&, const std::optional<Axes>&, bool, double)>
Tensor spread(const Tensor& x, const std::optional<Axes>& axes, double correction, double ddof,
              bool keepdims) {
  if (correction != 0 && ddof != 0) throw nb::value_error("give correction or ddof, not both");
  return function(x, axes, keepdims, correction + ddof);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto axis = "axis"_a = nb::none();
  const auto dtype = "dtype"_a = nb::none();
  const auto keepdims = "keepdims"_a = false;

  const auto bind_spread = [&](const char* name, decltype(&spread<var>) function, const char* doc) {
    def_both(module, tensor, name, function, axis, nb::kw_only(), "correction"_a = 0.0,
             "ddof"_a = 0.0, keepdims, doc);
  };
  bind_spread("var", spread<var>, "The mean squared distance from the mean. It is real.");
  bind_spread("std", spread<argand::std>, "The square root of `var`.");
  constexpr const char* skips_nan = "The function named after 'nan', leaving NaNs out.";
  for (const auto& [name, function] :
       {std::pair("nanvar", &spread<nanvar>), {"nanstd", &spread<nanstd>}})
    module.def(name, function, "x"_a, axis, nb::kw_only(), "correction"_a = 0.0, "ddof"_a = 0.0,
               keepdims, skips_nan);
  for (const auto& [name, function] : {std::pair("nansum", &nansum),
                                       {"nanprod", &nanprod},
                                       {"nanmean", &nanmean},
                                       {"nanmax", &nanmax},
                                       {"nanmin", &nanmin},
                                       {"nanmedian", &nanmedian}}) {
    module.def(name, function, "x"_a, axis, nb::kw_only(), keepdims, skips_nan);
  }
  module.def("nancumsum", &nancumsum, "x"_a, axis, dtype, skips_nan)
      .def("nancumprod", &nancumprod, "x"_a, axis, dtype, skips_nan)
      .def("median", &median, "x"_a, axis, nb::kw_only(), keepdims,
           "The middle value, or the mean of the middle two. NaN if any value is.")
      .def("logsumexp", &logsumexp, "x"_a, axis, nb::kw_only(), keepdims,
           "log(sum(exp(x))), without overflow.");

  const auto bind_scan = [&](const char* name, decltype(&cumulative_sum) function,
                             const char* flat_name, decltype(&cumsum) flat_function,
                             const char* doc) {
    module.def(name, function, "x"_a, axis, dtype, "include_initial"_a = false, doc);
    def_both(module, tensor, flat_name, flat_function, axis, dtype, doc);
  };
  bind_scan("cumulative_sum", cumulative_sum, "cumsum", cumsum,
            "Running sums, whose error does not grow with the length.");
  bind_scan("cumulative_prod", cumulative_prod, "cumprod", cumprod, "Running products.");

  const auto rtol = "rtol"_a = 1e-5;
  const auto atol = "atol"_a = 1e-8;
  const auto equal_nan = "equal_nan"_a = false;
  tensor.def("clip", &clip, "min"_a = nb::none(), "max"_a = nb::none(),
             "Limits values to a range.");
  module
      .def("diff", &diff, "x"_a, "n"_a = 1, "axis"_a = -1, "prepend"_a = nb::none(),
           "append"_a = nb::none(), "Differences between neighbours, taken n times.")
      .def("unwrap", &unwrap, "p"_a, "discont"_a = nb::none(), "axis"_a = -1, nb::kw_only(),
           "period"_a = 2 * std::numbers::pi,
           "Adds whole periods to phases, so that neighbours are close.")
      .def("lerp", &lerp, "start"_a, "end"_a, "weight"_a,
           "start + weight * (end - start), reaching each end exactly.")
      .def("isclose", &isclose, "a"_a, "b"_a, rtol, atol, equal_nan,
           "Whether |a - b| <= atol + rtol |b|.")
      .def("allclose", &allclose, "a"_a, "b"_a, rtol, atol, equal_nan,
           "Whether `isclose` holds everywhere.")
      .def("nan_to_num", &nan_to_num, "x"_a, nb::kw_only(), "nan"_a = 0.0, "posinf"_a = nb::none(),
           "neginf"_a = nb::none(), "Replaces NaN and the infinities in each part.")
      .def("real_if_close", &real_if_close, "a"_a, "tol"_a = 100.0,
           "The real part if no imaginary part reaches `tol` epsilons, and otherwise `a`.")
      .def("vdot", &vdot, "a"_a, "b"_a, "sum(conj(a) * b), with both flattened.")
      .def("outer", &outer, "a"_a, "b"_a, "The matrix of a[i] * b[j], with both flattened.")
      .def("kron", &kron, "a"_a, "b"_a, "The Kronecker product.");
}

}  // namespace argand::python
