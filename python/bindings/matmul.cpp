#include "argand/matmul.hpp"

#include <string_view>
#include <vector>

#include "argand/cast.hpp"
#include "argand/matmul_quantized.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

using Self = const Tensor&;
using Weights = const QuantizedTensor&;

Tensor tensordot_over(Self x1, Self x2, nb::handle axes) {
  if (std::int64_t count = 0; nb::try_cast(axes, count)) return tensordot(x1, x2, count);
  Axes first;
  Axes second;
  if (PySequence_Check(axes.ptr()) == 0 || nb::len(axes) != 2 || !load(axes[0], true, first) ||
      !load(axes[1], true, second)) {
    fail<TypeError>("tensordot", "axes must be a count, or a pair of sequences of axes");
  }
  return tensordot(x1, x2, first, second);
}

Dims label_list(nb::handle sequence) {
  Dims labels;
  for (const nb::handle item : sequence) {
    std::int64_t label = einsum_ellipsis;
    if (!item.is(nb::ellipsis()) && (!nb::try_cast(item, label) || label < 0)) {
      fail<TypeError>("einsum", "a label is a non-negative integer or ..., not ",
                      nb::repr(item).c_str());
    }
    if (labels.size() > max_rank) fail("einsum", "a term has more than ", max_rank, " labels");
    labels.push_back(label);
  }
  return labels;
}

/// The order is always optimised, so NumPy's `optimize` is taken and has no effect.
Tensor einsum_of(const nb::args& args, nb::handle /*optimize*/) {
  std::vector<Tensor> operands;
  if (!args.empty() && PyUnicode_Check(args[0].ptr())) {
    Py_ssize_t size = 0;
    const char* equation = PyUnicode_AsUTF8AndSize(args[0].ptr(), &size);
    if (equation == nullptr) throw nb::python_error();
    for (std::size_t i = 1; i < args.size(); ++i) operands.push_back(as_tensor(args[i]));
    return einsum(std::string_view(equation, size), operands);
  }
  std::vector<Dims> labels;
  for (std::size_t i = 0; i + 1 < args.size(); i += 2) {
    operands.push_back(as_tensor(args[i]));
    labels.push_back(label_list(args[i + 1]));
  }
  if (args.size() < 2 || args.size() % 2 == 0) return einsum(operands, labels);
  return einsum(operands, labels, label_list(args[args.size() - 1]));
}

Self matmul_in_place(Self x1, Self x2) {
  // The derivative keeps the old values, which the write must not change.
  const Tensor result = matmul(x1.requires_grad() || x2.requires_grad() ? copy(x1) : x1, x2);
  if (result.shape() != x1.shape()) {
    fail("matmul", "a product of shape ", result.shape(), " cannot replace a tensor of shape ",
         x1.shape());
  }
  if (is_inexact(result.dtype()) && !is_inexact(x1.dtype())) {
    fail<TypeError>("matmul", "a product of ", result.dtype(), " cannot be written to ",
                    x1.dtype());
  }
  assign(x1, result);
  return x1;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  constexpr auto matmul_of = nb::overload_cast<Self, Self>(&matmul);
  constexpr auto times_weights = nb::overload_cast<Self, Weights, bool>(&matmul);
  constexpr auto weights_times = nb::overload_cast<Weights, Self>(&matmul);
  for (nb::module_ scope : {module, submodule(module, "linalg")}) {
    scope
        .def("matmul", matmul_of, "x1"_a, "x2"_a,
             "The product of the matrices in the last two axes. The others broadcast.")
        .def("matmul", times_weights, "x1"_a, "x2"_a, nb::kw_only(), "transpose"_a = false,
             "With quantised weights on the right, or with their transpose.")
        .def("matmul", weights_times, "x1"_a, "x2"_a, "With quantised weights on the left.")
        .def("vecdot", &vecdot, "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1,
             "The sum of conj(x1) * x2 along an axis.")
        .def("tensordot", &tensordot_over, "x1"_a, "x2"_a, "axes"_a = 2,
             "Sums products over the last `axes` axes of x1 and the first of x2, or over a pair of "
             "sequences of axes.");
  }
  module
      .def("dot", &dot, "x1"_a, "x2"_a,
           "Sums products over the last axis of x1, and the second last or only axis of x2.")
      .def("einsum", &einsum_of, "operands"_a, "optimize"_a = true,
           "Einstein summation: einsum('ij,jk->ik', a, b), or einsum(a, [0, 1], b, [1, 2], [0, "
           "2]).");
  tensor.def("__matmul__", matmul_of, nb::is_operator())
      .def(
          "__rmatmul__", [](Self x2, Self x1) { return matmul(x1, x2); }, nb::is_operator())
      .def(
          "__matmul__", [](Self x, Weights weights) { return matmul(x, weights); },
          nb::is_operator())
      .def(
          "__rmatmul__", [](Self x, Weights weights) { return matmul(weights, x); },
          nb::is_operator())
      .def("__imatmul__", &matmul_in_place, nb::is_operator(), nb::rv_policy::none)
      .def("dot", &dot, "other"_a);
}

}  // namespace argand::python
