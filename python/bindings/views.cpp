#include "argand/views.hpp"

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "arguments.hpp"
#include "order.hpp"

namespace argand::python {
namespace {

/// A method takes `(2, 3)` or `2, 3`.
Dims dims_from(const nb::args& args) {
  Dims dims;
  if (!load(args.size() == 1 ? nb::handle(args[0]) : nb::handle(args), true, dims)) {
    throw nb::type_error("expected integers, or one sequence of them");
  }
  return dims;
}

Tensor transpose(const Tensor& x, const std::optional<Axes>& axes) {
  return axes ? permute_dims(x, *axes) : reversed_axes(x);
}

Tensor reshape_in_order(const Tensor& x, const Shape& shape, const Order& order,
                        std::optional<bool> copy) {
  if (!is_column_major("reshape", order)) return reshape(x, shape, copy);
  Shape reversed = shape;
  std::reverse(reversed.begin(), reversed.end());
  return reversed_axes(reshape(reversed_axes(x), reversed, copy));
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  using Self = const Tensor&;
  const auto all_axes = "axis"_a = nb::none();
  const auto order = "order"_a = nb::none();
  module
      .def("reshape", reshape_in_order, "x"_a, "shape"_a, order, nb::kw_only(),
           "copy"_a = nb::none(),
           "The same elements in another shape, one length of which may be -1. A view where "
           "possible.")
      .def("expand_dims", &expand_dims, "x"_a, "axis"_a = 0, "A view with new axes of length 1.")
      .def("squeeze", &squeeze, "x"_a, all_axes,
           "A view without the given axes of length 1, or without all of them.")
      .def("permute_dims", &permute_dims, "x"_a, "axes"_a,
           "A view with the axes in the given order.")
      .def("transpose", transpose, "x"_a, "axes"_a = nb::none(),
           "A view with the axes in the given order, or reversed.")
      .def("moveaxis", &moveaxis, "x"_a, "source"_a, "destination"_a,
           "A view with some axes moved.")
      .def("swapaxes", &swapaxes, "x"_a, "axis1"_a, "axis2"_a, "A view with two axes swapped.")
      .def("matrix_transpose", &matrix_transpose, "x"_a, "A view with the last two axes swapped.")
      .def("flip", &flip, "x"_a, all_axes, "A view reversed along the given axes, or all of them.")
      .def("diagonal", &diagonal, "x"_a, "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1,
           "A view of the diagonal of two axes, as its last axis.")
      .def("broadcast_to", &broadcast_to, "x"_a, "shape"_a,
           "A view, read-only if it repeats elements.")
      .def("real", &real, "x"_a, "A writable view of the real parts.")
      .def("imag", &imag, "x"_a,
           "A writable view of the imaginary parts; for a real tensor, read-only zeros.")
      .def("view_as_real", &view_as_real, "x"_a,
           "A real view of a complex tensor, with a last axis of length 2.")
      .def("view_as_complex", &view_as_complex, "x"_a, "The inverse of `view_as_real`.")
      .def("view", &view, "x"_a, "dtype"_a, "The same bytes as another dtype.");

  tensor.def_prop_rw("real", &real, [](Self x, Operand value) { assign(real(x), value); })
      .def_prop_rw("imag", &imag, [](Self x, Operand value) { assign(imag(x), value); })
      .def_prop_ro("T", reversed_axes, "A view with the axes reversed.")
      .def_prop_ro("mT", &matrix_transpose, "A view with the last two axes swapped.")
      .def_prop_ro(
          "H", [](Self x) { return conj(reversed_axes(x)); },
          "The conjugate of `T`, as a new tensor.")
      .def_prop_ro(
          "mH", [](Self x) { return conj(matrix_transpose(x)); },
          "The conjugate of `mT`, as a new tensor.")
      .def("diagonal", &diagonal, "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1)
      .def(
          "reshape",
          [](Self x, const nb::args& shape, const Order& in, std::optional<bool> copy) {
            return reshape_in_order(x, dims_from(shape), in, copy);
          },
          "shape"_a, order, "copy"_a = nb::none())
      .def("transpose",
           [](Self x, const nb::args& axes) {
             return axes.empty() ? reversed_axes(x) : permute_dims(x, dims_from(axes));
           })
      .def("squeeze", &squeeze, all_axes)
      .def("swapaxes", &swapaxes, "axis1"_a, "axis2"_a)
      .def(
          "view",
          [](Self x, std::optional<DType> dtype) { return dtype ? view(x, *dtype) : index(x, {}); },
          "dtype"_a = nb::none(), "The same bytes as another dtype.");
}

}  // namespace argand::python
