#include "argand/nufft.hpp"

#include <nanobind/stl/tuple.h>

#include <tuple>

#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

fft::NufftNormal nufft_normal(const fft::NufftPlan& plan, const std::optional<Tensor>& weights) {
  return plan.normal(weights.value_or(Tensor()));
}

// A plan pickles as what it was made from, and prepares its points again.
using PlanState = std::tuple<Tensor, Shape, std::optional<double>>;
using NormalState = std::tuple<fft::NufftPlan, Tensor>;

/// A copy's gradients would go to a tensor that nobody holds.
Tensor constant_to_pickle(const Tensor& x) {
  if (x.requires_grad()) {
    fail<TypeError>("NufftPlan",
                    "it cannot be pickled or copied while its points or weights require a "
                    "gradient; copy those, and make a new plan from them");
  }
  return x;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  using fft::NufftNormal;
  using fft::NufftPlan;
  nb::module_ names = submodule(module, "fft");
  names
      .def("nufft", &fft::nufft, "image"_a, "points"_a, nb::kw_only(), "eps"_a = nb::none(),
           "The sum over n of image[..., n] exp(-i points[j] . n), of shape (..., M).\n\n"
           "`points` has the shape (M, d), in radians, and the image is the last d axes, along "
           "which n runs\nfrom -(N // 2). Each exponential is right to within `eps`: by default "
           "1e-5 for data in single\nprecision and 1e-12 in double.")
      .def("nufft_adjoint", &fft::nufft_adjoint, "values"_a, "points"_a, "shape"_a, nb::kw_only(),
           "eps"_a = nb::none(),
           "The adjoint of `nufft`: the sum over j of values[..., j] exp(i points[j] . n), as "
           "images of `shape`.");

  nb::class_<NufftNormal>(names, "NufftNormal", "What `NufftPlan.normal` returns.")
      .def("__call__", &NufftNormal::operator(), "image"_a)
      .def("__getstate__",
           [](const NufftNormal& normal) {
             return NormalState(normal.plan(), constant_to_pickle(normal.weights()));
           })
      .def("__setstate__", [](NufftNormal* normal, const NormalState& state) {
        new (normal) NufftNormal(std::get<NufftPlan>(state).normal(std::get<Tensor>(state)));
      });

  nb::class_<NufftPlan>(names, "NufftPlan",
                        "`nufft` and its adjoint for images of `shape`, with the points prepared "
                        "only once.")
      .def(nb::init<const Tensor&, const Shape&, std::optional<double>>(), "points"_a, "shape"_a,
           nb::kw_only(), "eps"_a = nb::none())
      .def("__getstate__",
           [](const NufftPlan& plan) {
             return PlanState(constant_to_pickle(plan.points()), plan.shape(), plan.eps());
           })
      .def("__setstate__",
           [](NufftPlan* plan, const PlanState& state) {
             new (plan) NufftPlan(std::make_from_tuple<NufftPlan>(state));
           })
      .def_prop_ro("shape", &NufftPlan::shape, "An image's shape.")
      .def("forward", &NufftPlan::forward, "image"_a, "`nufft` at the plan's points.")
      .def("adjoint", &NufftPlan::adjoint, "values"_a, "`nufft_adjoint` at the plan's points.")
      .def("normal", nufft_normal, "weights"_a = nb::none(),
           "The function `adjoint(weights * forward(image))`, computed as one convolution.\n\n"
           "`weights` is real and of shape (M,), and by default all ones.");
}

}  // namespace argand::python
