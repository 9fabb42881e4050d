#include "argand/sorting.hpp"

#include <nanobind/stl/vector.h>

#include "argand/cast.hpp"
#include "argand/manipulation.hpp"
#include "argand/nan_reductions.hpp"
#include "argand/searching.hpp"
#include "arguments.hpp"

namespace argand::python {
namespace {

using Kind = std::optional<std::string_view>;

/// Every sort is stable, so `stable` and NumPy's `kind` change nothing.
template <Tensor (*function)(const Tensor&, std::int64_t, bool)>
Tensor sort_by(const Tensor& x, std::optional<std::int64_t> axis, Kind /*kind*/, bool descending,
               std::optional<bool> /*stable*/) {
  return function(axis ? x : ravel(x), axis.value_or(0), descending);
}

void sort_in_place(const Tensor& x, std::int64_t axis, Kind /*kind*/, bool descending,
                   std::optional<bool> /*stable*/) {
  assign(x, sort(x, axis, descending));
}

Tensor search(const Tensor& sorted, Operand values, std::string_view side,
              const std::optional<Tensor>& sorter) {
  return searchsorted(sorted, values, option_from<Side>("searchsorted", side, {"left", "right"}),
                      sorter);
}

TensorTuple unique_parts(const Tensor& x, bool indices, bool inverse, bool counts, bool equal_nan,
                         std::optional<std::int64_t> axis) {
  const Unique found = unique(x, {indices, inverse, counts, equal_nan, axis});
  std::vector<Tensor> parts{found.values, found.indices, found.inverse_indices, found.counts};
  std::erase_if(parts, [](const Tensor& part) { return !part.defined(); });
  return tuple_of(parts);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto no_axis = "axis"_a = nb::none();
  const auto last_axis = "axis"_a.none() = -1;
  const auto keepdims = "keepdims"_a = false;
  const auto kind = "kind"_a = nb::none();
  const auto descending = "descending"_a = false;
  const auto stable = "stable"_a.none() = true;

  module.def("sort", sort_by<sort>, "x"_a, last_axis, kind, nb::kw_only(), descending, stable,
             "A sorted copy. It is always stable, and NaN comes last in either direction.");
  tensor.def("sort", sort_in_place, "axis"_a = -1, kind, nb::kw_only(), descending, stable,
             "Sorts in place.");
  def_both(module, tensor, "argsort", sort_by<argsort>, last_axis, kind, nb::kw_only(), descending,
           stable, "The positions that `sort` takes its values from.");
  def_both(module, tensor, "argmax", &argmax, no_axis, nb::kw_only(), keepdims,
           "The position of the first NaN, or else of the first greatest value.");
  def_both(module, tensor, "argmin", &argmin, no_axis, nb::kw_only(), keepdims,
           "The position of the first NaN, or else of the first least value.");
  def_both(
      module, tensor, "nonzero", [](const Tensor& x) { return tuple_of(nonzero(x)); },
      "The coordinates of the non-zero elements, as one vector for each axis.");
  def_both(module, tensor, "searchsorted", search, "values"_a, "side"_a = "left",
           "sorter"_a = nb::none(),
           "Where each value would be inserted to keep a vector ascending.");
  module
      .def("nanargmax", &nanargmax, "x"_a, no_axis, nb::kw_only(), keepdims,
           "`argmax`, leaving NaNs out.")
      .def("nanargmin", &nanargmin, "x"_a, no_axis, nb::kw_only(), keepdims,
           "`argmin`, leaving NaNs out.")
      .def("count_nonzero", &count_nonzero, "x"_a, no_axis, nb::kw_only(), keepdims,
           "How many values are non-zero.")
      .def("isin", &isin, "x1"_a, "x2"_a, nb::kw_only(), "invert"_a = false,
           "Whether each element of x1 equals any of x2.")
      .def("_partition", &partition)
      .def("_argpartition", &argpartition)
      .def("unique_values", &unique_values, "x"_a,
           "The distinct values, ascending. Each NaN is distinct.")
      .def("_unique", unique_parts, "x"_a, "indices"_a = false, "inverse"_a = false,
           "counts"_a = false, "equal_nan"_a = false, no_axis)
      .def(
          "lexsort",
          [](const Sequence& keys, std::int64_t axis) { return lexsort(tensors_from(keys), axis); },
          "keys"_a, "axis"_a = -1,
          "The positions that sort the last key, with ties going to the keys before it in turn.")
      .def("sort_complex", &sort_complex, "a"_a,
           "A complex copy, sorted by real and then imaginary part.");
}

}  // namespace argand::python
