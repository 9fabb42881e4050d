#include "argand/cast.hpp"

#include "bindings.hpp"

namespace argand::python {

ARGAND_BINDINGS(module, tensor) {
  const auto convert = [](const Tensor& x, DType dtype, bool copy, bool saturate, bool checked,
                          std::optional<Device> device) {
    const Tensor converted = astype(x, dtype, {copy, saturate, checked});
    return device ? to_device(converted, *device) : converted;
  };
  const auto bind_astype = [&](auto& scope, auto... self) {
    scope.def(
        "astype", convert, self..., "dtype"_a, nb::kw_only(), "copy"_a = true, "saturate"_a = false,
        "checked"_a = false, "device"_a = nb::none(),
        "Converts each value, rounding once. Complex to real is an error: use `real` or `abs`.\n\n"
        "Values beyond the dtype's range are clamped to it with `saturate`. With `checked`, "
        "any that does not fit raises OverflowError.");
  };
  bind_astype(module, "x"_a);
  bind_astype(tensor);
  module.def("copy", &copy, "x"_a, "A row-major copy.");
  module.def("ascontiguousarray", &ascontiguousarray, "x"_a,
             "x itself if it is contiguous, and otherwise a copy.");
  tensor.def("copy", &copy, "A row-major copy.");
}

}  // namespace argand::python
