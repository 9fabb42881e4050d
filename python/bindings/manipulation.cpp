#include "argand/manipulation.hpp"

#include <cmath>

#include "argand/assembly.hpp"
#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/grids.hpp"
#include "argand/views.hpp"
#include "arguments.hpp"
#include "ops/alias.hpp"
#include "order.hpp"

namespace argand::python {
namespace {

Tensor concat_items(const Sequence& arrays, std::optional<std::int64_t> axis,
                    std::optional<DType> dtype) {
  std::vector<Tensor> tensors = tensors_from(arrays, dtype);
  if (!axis) {
    for (Tensor& x : tensors) x = ravel(x);
  }
  return concat(tensors, axis.value_or(0));
}

Tensor lined_up(std::string_view op, const Tensor& x, const Order& order) {
  return order ? permute_dims(x, axes_in_order(op, x, *order)) : x;
}

/// A copy is read-only, since a write to it would be lost.
Tensor flat_elements(const Tensor& x) {
  Tensor flat = ravel(x);
  if (view_of(flat).storage == view_of(x).storage) return flat;
  return alias(flat, View(view_of(flat)), false);
}

Shape broadcast_all(const nb::args& items) {
  std::vector<Shape> shapes;
  for (const nb::handle item : items) {
    if (!load(item, true, shapes.emplace_back())) {
      fail<TypeError>("broadcast_shapes", nb::repr(item).c_str(), " is not a shape");
    }
  }
  return broadcast_shapes(shapes);
}

Tensor pad_by_pairs(const Tensor& x, const Tensor& widths, std::string_view mode_name,
                    Operand constant_values, Operand end_values,
                    const std::optional<Tensor>& stat_length, std::string_view reflect_type) {
  auto mode = option_from<PadMode>("pad", mode_name,
                                   {"constant", "edge", "reflect", "symmetric", "wrap",
                                    "linear_ramp", "maximum", "minimum", "mean", "median"});
  if (option_from<bool>("pad", reflect_type, {"even", "odd"})) {
    if (mode != PadMode::reflect && mode != PadMode::symmetric)
      fail("pad", "mode '", mode_name, "' has no reflect_type");
    mode = mode == PadMode::reflect ? PadMode::reflect_odd : PadMode::symmetric_odd;
  }
  if (!is_integer(widths.dtype()))
    fail<TypeError>("pad", "widths must be integers, not ", widths.dtype());
  const Tensor pairs = broadcast_to(widths, {x.ndim(), 2});
  Dims before;
  Dims after;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    before.push_back(index(pairs, {axis, 0}).item<std::int64_t>());
    after.push_back(index(pairs, {axis, 1}).item<std::int64_t>());
  }
  return pad(x, before, after, mode, mode == PadMode::constant ? constant_values : end_values,
             stat_length);
}

TensorTuple grid_of(const nb::args& arrays, std::string_view indexing, bool sparse) {
  return tuple_of(meshgrid(tensors_from(arrays),
                           option_from<GridIndexing>("meshgrid", indexing, {"xy", "ij"}), sparse));
}

/// `linspace` when it is given NumPy's `retstep`.
nb::object spaced_with_step(Operand start, Operand stop, std::int64_t count, bool endpoint,
                            bool retstep, std::optional<DType> dtype,
                            std::optional<Device> device) {
  const Tensor values =
      linspace_between(start, stop, count, endpoint, dtype, device.value_or(Device::cpu));
  if (!retstep) return nb::cast(values);
  const std::int64_t steps = endpoint ? count - 1 : count;
  return nb::make_tuple(values, subtract(stop, multiply(start, 1.0)) /
                                    (steps > 0 ? static_cast<double>(steps) : NAN));
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto dtype_arg = "dtype"_a = nb::none();
  const auto order = "order"_a = nb::none();
  module
      .def("concat", concat_items, "arrays"_a, "axis"_a.none() = 0, nb::kw_only(), dtype_arg,
           "Joins tensors along an axis that they have. With no axis, they are flattened.")
      .def(
          "stack",
          [](const Sequence& arrays, std::int64_t axis, std::optional<DType> dtype) {
            return stack(tensors_from(arrays, dtype), axis);
          },
          "arrays"_a, "axis"_a = 0, nb::kw_only(), dtype_arg,
          "Joins tensors of one shape along a new axis.")
      .def(
          "unstack", [](const Tensor& x, std::int64_t axis) { return tuple_of(unstack(x, axis)); },
          "x"_a, "axis"_a = 0, "A view for each position along an axis.")
      .def("tile", &tile, "x"_a, "repetitions"_a,
           "Copies of x, so many along each of the last axes.")
      .def("tile", &tile, "A"_a, "reps"_a, "The same, under NumPy's names.")
      .def("roll", &roll, "x"_a, "shift"_a, "axis"_a = nb::none(),
           "Shifts elements, wrapping around. With no axis, they shift in row-major order.")
      .def("pad", pad_by_pairs, "x"_a, "pad_width"_a, "mode"_a = "constant", nb::kw_only(),
           "constant_values"_a = 0, "end_values"_a = 0, "stat_length"_a = nb::none(),
           "reflect_type"_a = "even",
           "Extends each axis at both ends. Widths and values broadcast to a pair for each axis.")
      .def("broadcast_shapes", broadcast_all, "The shape that the given ones broadcast to.")
      .def(
          "broadcast_arrays",
          [](const nb::args& arrays) { return tuple_of(broadcast_arrays(tensors_from(arrays))); },
          "Views of one shape.")
      .def("meshgrid", grid_of, "arrays"_a, "indexing"_a = "xy", "sparse"_a = false,
           "The coordinates of each point of a grid. With 'xy', the first two axes are swapped.")
      .def("linspace", spaced_with_step, "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true,
           "retstep"_a = false, nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(),
           "With `retstep`, the values and their spacing.")
      .def(
          "geomspace",
          [](Operand start, Operand stop, std::int64_t count, bool endpoint,
             std::optional<DType> dtype, std::optional<Device> device) {
            return geomspace(start, stop, count, endpoint, dtype, device.value_or(Device::cpu));
          },
          "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true, "dtype"_a = nb::none(),
          nb::kw_only(), "device"_a = nb::none(),
          "Values with a constant ratio. Complex ends are joined by a spiral.")
      .def("_tri", &tri)
      .def("diag", &diag, "x"_a, "k"_a = 0,
           "The matrix with a vector on diagonal k, or that diagonal of a matrix.")
      .def("tril", &tril, "x"_a, "k"_a = 0, "A copy of each matrix with zeros above diagonal k.")
      .def("triu", &triu, "x"_a, "k"_a = 0, "A copy of each matrix with zeros below diagonal k.");
  def_both(module, tensor, "repeat", &repeat, "repeats"_a, "axis"_a = nb::none(),
           "Repeats each slice along an axis. With no axis, x is flattened.");
  def_both(
      module, tensor, "ravel",
      [](const Tensor& x, const Order& in) { return ravel(lined_up("ravel", x, in)); }, order,
      "The elements in row-major order, unless given another: a view where there is one.");
  tensor.def_prop_rw(
      "flat", flat_elements,
      [](const Tensor& x, Operand values) {
        values.is_tensor() ? assign(x, resize(values.tensor(), x.shape())) : assign(x, values);
      },
      "The elements in row-major order: a view, or where there is none, a read-only copy.");
  tensor.def(
      "flatten",
      [](const Tensor& x, const Order& in) { return ravel(copy(lined_up("flatten", x, in))); },
      order, "A copy of the elements in row-major order, unless given another.");
}

}  // namespace argand::python
