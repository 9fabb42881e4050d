#include "argand/creation.hpp"

#include "argand/cast.hpp"
#include "argand/grids.hpp"
#include "arguments.hpp"
#include "order.hpp"

namespace argand::python {

namespace {

using MaybeDType = std::optional<DType>;
using MaybeShape = const std::optional<Shape>&;
using MaybeDevice = std::optional<Device>;

Tensor filled(const Shape& shape, Operand value, MaybeDType dtype, MaybeDevice device) {
  if (!value.is_tensor()) return full(shape, value.scalar(), dtype, device.value_or(Device::cpu));
  Tensor result = empty(shape, dtype.value_or(value.tensor().dtype()),
                        device.value_or(value.tensor().device()));
  assign(result, to_device(value.tensor(), result.device()));
  return result;
}

Tensor laid_out(Tensor made, const Order& order) {
  if (is_column_major("order", order)) made = in_order("order", made, "F", false);
  return made;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto dtype_arg = "dtype"_a = nb::none();
  const auto device_arg = "device"_a = nb::none();
  const auto order_arg = "order"_a = nb::none();
  const auto shape_arg = "shape"_a = nb::none();

  const auto bind_pair = [&](const char* name, const char* like_name,
                             Tensor (*make)(const Shape&, DType, Device), const char* doc) {
    module.def(
        name,
        [make](const Shape& shape, MaybeDType dtype, const Order& order, MaybeDevice device) {
          return laid_out(make(shape, dtype.value_or(DType::float64), device.value_or(Device::cpu)),
                          order);
        },
        "shape"_a, dtype_arg, order_arg, nb::kw_only(), device_arg, doc);
    module.def(
        like_name,
        [make](const Tensor& x, MaybeDType dtype, MaybeShape shape, MaybeDevice device) {
          return make(shape ? *shape : x.shape(), dtype.value_or(x.dtype()),
                      device.value_or(x.device()));
        },
        "x"_a, dtype_arg, nb::kw_only(), shape_arg, device_arg, doc);
  };
  bind_pair("empty", "empty_like", empty, "A tensor whose values are unspecified.");
  bind_pair("zeros", "zeros_like", zeros, "A tensor of zeros.");
  bind_pair("ones", "ones_like", ones, "A tensor of ones.");

  module.def(
      "full",
      [](const Shape& shape, Operand value, MaybeDType dtype, const Order& order,
         MaybeDevice device) { return laid_out(filled(shape, value, dtype, device), order); },
      "shape"_a, "fill_value"_a, dtype_arg, order_arg, nb::kw_only(), device_arg,
      "A tensor of one value.");
  module.def(
      "full_like",
      [](const Tensor& x, Operand value, MaybeDType dtype, MaybeShape shape, MaybeDevice device) {
        return filled(shape ? *shape : x.shape(), value, dtype.value_or(x.dtype()),
                      device.value_or(x.device()));
      },
      "x"_a, "fill_value"_a, dtype_arg, nb::kw_only(), shape_arg, device_arg,
      "A tensor of one value.");
  module.def(
      "arange",
      [](const Scalar& start, const std::optional<Scalar>& stop, const Scalar& step,
         MaybeDType dtype, MaybeDevice device) {
        return arange(stop ? start : 0, stop.value_or(start), step, dtype,
                      device.value_or(Device::cpu));
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, dtype_arg, nb::kw_only(), device_arg,
      "start, start + step, ... short of stop. With one argument, from 0 short of it.");
  module.def(
      "linspace",
      [](Operand start, Operand stop, std::int64_t count, bool endpoint, MaybeDType dtype,
         MaybeDevice device) {
        return linspace_between(start, stop, count, endpoint, dtype, device.value_or(Device::cpu));
      },
      "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true, nb::kw_only(), dtype_arg, device_arg,
      "Evenly spaced values. The ends may be complex, or tensors.");
  module.def(
      "logspace",
      [](Operand start, Operand stop, std::int64_t count, bool endpoint, Operand base,
         MaybeDType dtype, MaybeDevice device) {
        return logspace(start, stop, count, endpoint, base, dtype, device.value_or(Device::cpu));
      },
      "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true, "base"_a = 10.0, dtype_arg,
      nb::kw_only(), device_arg,
      "The base to the powers of a `linspace`. The ends may be complex.");
  const auto bind_eye = [&](const char* rows_name, const char* columns_name, const char* doc) {
    module.def(
        "eye",
        [](std::int64_t rows, std::optional<std::int64_t> columns, nb::handle k, MaybeDType dtype,
           MaybeDevice device) {
          return eye(rows, columns, as_position(k), dtype.value_or(DType::float64),
                     device.value_or(Device::cpu));
        },
        nb::arg(rows_name), nb::arg(columns_name) = nb::none(), "k"_a = 0, dtype_arg, nb::kw_only(),
        device_arg, doc);
  };
  bind_eye("n_rows", "n_cols", "Ones on diagonal k, and zeros elsewhere.");
  bind_eye("N", "M", "The same, under NumPy's names.");
}

}  // namespace argand::python
