#include "argand/cast.hpp"

#include "arguments.hpp"
#include "order.hpp"

namespace argand::python {

ARGAND_BINDINGS(module, tensor) {
  const auto convert = [](const Tensor& x, DType dtype, bool copy, bool saturate, bool checked,
                          std::optional<Device> device, const Order& order) {
    Tensor converted = astype(x, dtype, {copy, saturate, checked});
    if (device) converted = to_device(converted, *device);
    return order ? in_order("astype", converted, *order, false) : converted;
  };
  const auto bind_astype = [&](auto& scope, auto... self) {
    scope.def(
        "astype", convert, self..., "dtype"_a, nb::kw_only(), "copy"_a = true, "saturate"_a = false,
        "checked"_a = false, "device"_a = nb::none(), "order"_a = nb::none(),
        "Converts each value, rounding once. Complex to real is an error: use `real` or `abs`.\n\n"
        "Values beyond the dtype's range are clamped to it with `saturate`. With `checked`, "
        "any that does not fit raises OverflowError.");
  };
  bind_astype(module, "x"_a);
  bind_astype(tensor);
  def_both(
      module, tensor, "copy",
      [](const Tensor& x, const Order& order) {
        return order ? in_order("copy", x, *order, true) : copy(x);
      },
      "order"_a = nb::none(), "A copy, which is row-major unless given another order.");
  module.def(
      "ascontiguousarray",
      [](nb::handle x, std::optional<DType> dtype) {
        return same_or_new(x, ascontiguousarray(as_tensor(x, dtype)));
      },
      "x"_a, "dtype"_a = nb::none(), "x itself if it is contiguous, and otherwise a copy.");
}

}  // namespace argand::python
