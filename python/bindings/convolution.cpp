#include "argand/convolution.hpp"

#include <nanobind/stl/variant.h>

#include "arguments.hpp"

namespace argand::python {
namespace {

using ConvFunction = Tensor (*)(const Tensor&, const Tensor&, const Tensor&,
                                const nn::ConvOptions&);
using TransposeFunction = Tensor (*)(const Tensor&, const Tensor&, const Tensor&,
                                     const nn::ConvTransposeOptions&);

void def_conv(nb::module_& module, const char* name, ConvFunction function) {
  module.def(
      name,
      [name, function](const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
                       const Dims& stride, const std::variant<std::string_view, Dims>& padding,
                       const Dims& dilation, std::int64_t groups, std::string_view padding_mode) {
        nn::ConvOptions options{
            stride, Dims{0}, dilation, groups,
            option_from<nn::PaddingMode>(name, padding_mode,
                                         {"zeros", "reflect", "replicate", "circular"})};
        if (const Dims* amounts = std::get_if<Dims>(&padding)) {
          options.padding = *amounts;
        } else if (option_from<bool>(name, std::get<std::string_view>(padding),
                                     {"valid", "same"})) {
          options.padding = nn::SamePadding{};
        }
        return function(input, weight, bias.value_or(Tensor()), options);
      },
      "input"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0,
      "dilation"_a = 1, "groups"_a = 1, nb::kw_only(), "padding_mode"_a = "zeros",
      "Slides filters of shape (outputs, inputs / groups, taps...) over the input. They are "
      "neither "
      "reversed nor conjugated. `padding` may also be 'same' or 'valid'.");
}

void def_conv_transpose(nb::module_& module, const char* name, TransposeFunction function) {
  module.def(
      name,
      [function](const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
                 const Dims& stride, const Dims& padding, const Dims& output_padding,
                 std::int64_t groups, const Dims& dilation) {
        return function(input, weight, bias.value_or(Tensor()),
                        {stride, padding, output_padding, groups, dilation});
      },
      "input"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0,
      "output_padding"_a = 0, "groups"_a = 1, "dilation"_a = 1,
      "The transpose of a convolution, with filters of shape (inputs, outputs / groups, taps...). "
      "With conj(weight), it is the adjoint.");
}

void def_spectral_conv(nb::module_& module, const char* name,
                       Tensor (*function)(const Tensor&, const Tensor&)) {
  module.def(
      name, function, "input"_a, "weight"_a,
      "Mixes the channels at each of the lowest frequencies, and drops the others. `weight` is "
      "(inputs, outputs, modes...), with each axis in the order of fftfreq. Real input gives "
      "real output, and its last axis has the order of rfftfreq.");
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ layers = submodule(module, "nn");
  def_conv(layers, "conv1d", nn::conv1d);
  def_conv(layers, "conv2d", nn::conv2d);
  def_conv(layers, "conv3d", nn::conv3d);
  def_conv_transpose(layers, "conv_transpose1d", nn::conv_transpose1d);
  def_conv_transpose(layers, "conv_transpose2d", nn::conv_transpose2d);
  def_conv_transpose(layers, "conv_transpose3d", nn::conv_transpose3d);
  def_spectral_conv(layers, "spectral_conv1d", nn::spectral_conv1d);
  def_spectral_conv(layers, "spectral_conv2d", nn::spectral_conv2d);
  def_spectral_conv(layers, "spectral_conv3d", nn::spectral_conv3d);
}

}  // namespace argand::python
