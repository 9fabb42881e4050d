#include "argand/random.hpp"

#include <nanobind/stl/pair.h>

#include <utility>

#include "argand/cast.hpp"
#include "argand/indexing.hpp"
#include "bindings.hpp"

namespace argand::python {
namespace {

using random::Generator;
using Size = const std::optional<Shape>&;
using MaybeDType = std::optional<DType>;
using MaybeDevice = std::optional<Device>;
using StatePair = std::pair<std::uint64_t, std::uint64_t>;

template <Tensor (Generator::*draw)(const Shape&, DType, Device)>
Tensor standard(Generator& generator, Size size, MaybeDType dtype, MaybeDevice device) {
  return (generator.*draw)(size.value_or(Shape{}), dtype.value_or(DType::float64),
                           device.value_or(Device::cpu));
}

template <Tensor (Generator::*draw)(const Operand&, const Operand&, Size, MaybeDType, Device)>
Tensor scaled(Generator& generator, Operand a, Operand b, Size size, MaybeDType dtype,
              MaybeDevice device) {
  return (generator.*draw)(a, b, size, dtype, device.value_or(Device::cpu));
}

Tensor integers(Generator& generator, const Scalar& low, const std::optional<Scalar>& high,
                Size size, MaybeDType dtype, bool endpoint, MaybeDevice device) {
  return generator.integers(high ? low : 0, high.value_or(low), size.value_or(Shape{}),
                            dtype.value_or(DType::int64), endpoint, device.value_or(Device::cpu));
}

/// The number that stands for `arange` of it, if `population` is one.
std::optional<std::int64_t> count_in(const Operand& population) {
  if (population.is_tensor() && population.tensor().ndim() > 0) return std::nullopt;
  const Scalar number = population.is_tensor() ? population.tensor().item() : population.scalar();
  if (!is_integer(number.dtype()))
    throw nb::type_error("expected an integer, or a tensor with an axis");
  return number.to<std::int64_t>();
}

Tensor permutation(Generator& generator, Operand x, std::int64_t axis) {
  const std::optional<std::int64_t> count = count_in(x);
  return count ? generator.permutation(*count) : generator.permutation(x.tensor(), axis);
}

Tensor choice(Generator& generator, Operand a, Size size, bool replace,
              const std::optional<Tensor>& weights, std::int64_t axis) {
  const std::optional<std::int64_t> count = count_in(a);
  const Tensor picks = generator.choice(count ? *count : a.tensor().shape(axis),
                                        size.value_or(Shape{}), replace, weights);
  return count ? picks : take(a.tensor(), picks, axis);
}

StatePair state_of(const Generator& generator) {
  const random::State state = generator.state();
  return {state.seed, state.counter};
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto size = "size"_a = nb::none();
  const auto dtype = "dtype"_a = nb::none();
  const auto device = "device"_a = nb::none();
  nb::class_<Generator>(module, "Generator",
                        "Counter-based random numbers, the same for any number of threads.")
      .def(
          "__init__",
          [](Generator* self, std::optional<std::uint64_t> seed) {
            seed ? new (self) Generator(*seed) : new (self) Generator;
          },
          "seed"_a = nb::none(),
          "The seed is from 0 to 2**64 - 1. Without one, the system gives one.")
      .def_prop_rw(
          "state", state_of,
          [](Generator& self, StatePair state) { self.set_state({state.first, state.second}); },
          "The seed and the position in its stream. Assign to it to draw the same numbers again.")
      .def("__getstate__", state_of)
      .def("__setstate__",
           [](Generator& self, StatePair state) {
             (new (&self) Generator(0))->set_state({state.first, state.second});
           })
      .def("random", standard<&Generator::random>, size, dtype, nb::kw_only(), device,
           "Uniform in [0, 1), as is each part of a complex value.")
      .def("standard_normal", standard<&Generator::standard_normal>, size, dtype, nb::kw_only(),
           device,
           "Mean 0 and variance 1. Complex values are circular, so each part has variance 1/2.")
      .def("uniform", scaled<&Generator::uniform>, "low"_a = 0.0, "high"_a = 1.0, size, dtype,
           nb::kw_only(), device,
           "Uniform between two ends, or over the rectangle between two complex corners.")
      .def("normal", scaled<&Generator::normal>, "loc"_a = 0.0, "scale"_a = 1.0, size, dtype,
           nb::kw_only(), device, "loc + scale * standard_normal().")
      .def("integers", integers, "low"_a, "high"_a = nb::none(), size, dtype, "endpoint"_a = false,
           nb::kw_only(), device,
           "Exactly uniform from low up to high. With one bound, from 0 up to it.")
      .def("permutation", permutation, "x"_a, "axis"_a = 0,
           "The slices of a tensor, or the integers below x, in random order.")
      .def(
          "shuffle",
          [](Generator& self, const Tensor& x, std::int64_t axis) {
            assign(x, self.permutation(x, axis));
          },
          "x"_a.noconvert(), "axis"_a = 0, "Puts the slices of a tensor in random order, in place.")
      .def("choice", choice, "a"_a, size, "replace"_a = true, "p"_a = nb::none(), "axis"_a = 0,
           "Slices of a tensor, or integers below a, drawn in proportion to the weights p.");
  module.def("default_generator", random::default_generator, nb::rv_policy::reference,
             "The generator behind the functions of `argand.random`.");
}

}  // namespace argand::python
