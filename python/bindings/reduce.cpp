#include "argand/reduce.hpp"

#include "bindings.hpp"

namespace argand::python {

ARGAND_BINDINGS(module, tensor) {
  const auto bind_reduction = [&](const char* name, auto function, const char* doc, auto... more) {
    const auto axis = "axis"_a = nb::none();
    const auto keepdims = "keepdims"_a = false;
    module.def(name, function, "x"_a, axis, nb::kw_only(), keepdims, more..., doc);
    tensor.def(name, function, axis, nb::kw_only(), keepdims, more..., doc);
  };
  const auto dtype = "dtype"_a = nb::none();
  bind_reduction("sum", &sum, "A pairwise sum. Narrow floats accumulate in float32.", dtype);
  bind_reduction("prod", &prod, "The product.", dtype);
  bind_reduction("mean", &mean, "The arithmetic mean.");
  bind_reduction("max", &max, "The greatest value, or NaN if any is.");
  bind_reduction("min", &min, "The least value, or NaN if any is.");
  bind_reduction("any", &any, "Whether any value is non-zero.");
  bind_reduction("all", &all, "Whether every value is non-zero.");
}

}  // namespace argand::python
