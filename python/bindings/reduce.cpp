#include "argand/reduce.hpp"

#include "argand/elementwise.hpp"
#include "arguments.hpp"
#include "core/fail.hpp"
#include "ops/composite.hpp"

namespace argand::python {
namespace {

using MaybeAxes = const std::optional<Axes>&;
using Initial = const std::optional<Operand>&;

/// NumPy's `initial`, which is one more term of each result, in the result's dtype.
Tensor first_term(const Operand& initial, const Tensor& result) {
  if (initial.is_tensor() && initial.tensor().ndim() > 0)
    fail("initial", "it must be one value, not shape ", initial.tensor().shape());
  return to_tensor(initial, result.dtype(), result.device());
}

template <auto reduce, auto combine>
Tensor total(const Tensor& x, MaybeAxes axes, bool keepdims, std::optional<DType> dtype,
             Initial initial) {
  Tensor result = reduce(x, axes, keepdims, dtype);
  return initial ? combine(first_term(*initial, result), result) : result;
}

template <auto reduce, auto combine>
Tensor extreme(const Tensor& x, MaybeAxes axes, bool keepdims, Initial initial) {
  if (!initial) return reduce(x, axes, keepdims);
  const Tensor first = first_term(*initial, x);
  return combine(
      first, x.size() > 0 ? reduce(x, axes, keepdims) : first + sum(x, axes, keepdims, x.dtype()));
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto bind_reduction = [&](const char* name, auto function, const char* doc, auto... more) {
    const auto axis = "axis"_a = nb::none();
    const auto keepdims = "keepdims"_a = false;
    module.def(name, function, "x"_a, axis, nb::kw_only(), keepdims, more..., doc);
    tensor.def(name, function, axis, nb::kw_only(), keepdims, more..., doc);
  };
  const auto dtype = "dtype"_a = nb::none();
  const auto initial = "initial"_a = nb::none();
  bind_reduction("sum", &total<sum, add>, "A pairwise sum. Narrow floats accumulate in float32.",
                 dtype, initial);
  bind_reduction("prod", &total<prod, multiply>, "The product.", dtype, initial);
  bind_reduction("mean", &mean, "The arithmetic mean.");
  bind_reduction("max", &extreme<max, maximum>, "The greatest value, or NaN if any is.", initial);
  bind_reduction("min", &extreme<min, minimum>, "The least value, or NaN if any is.", initial);
  bind_reduction("any", &any, "Whether any value is non-zero.");
  bind_reduction("all", &all, "Whether every value is non-zero.");
}

}  // namespace argand::python
