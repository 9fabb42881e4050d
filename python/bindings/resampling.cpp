#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "argand/interpolation.hpp"
#include "argand/pooling.hpp"
#include "arguments.hpp"

namespace argand::python {
namespace {

/// One length, or one for each axis with None for the input's.
using OutputSize = std::variant<std::int64_t, std::vector<std::optional<std::int64_t>>>;

Dims output_lengths(const OutputSize& size, const Tensor& input) {
  if (const auto* length = std::get_if<std::int64_t>(&size)) return {*length};
  Dims lengths;
  const auto& given = std::get<1>(size);
  for (const auto& length : given) {
    lengths.push_back(length ? *length : input.shape(lengths.size() - std::ssize(given)));
  }
  return lengths;
}

/// The values alone, or both. The stubs cannot tell which an argument chooses.
nb::any with_indices(const Tensor& values, const Tensor& indices) {
  return nb::borrow<nb::any>(indices.defined() ? nb::object(tuple_of({values, indices}))
                                               : nb::cast(values));
}

void def_pooling(nb::module_& module, int rank) {
  const auto named = [&](const char* stem) { return text_of(stem, rank, 'd'); };
  module.def(
      named("avg_pool").c_str(),
      [rank](const Tensor& input, const Dims& kernel_size, const std::optional<Dims>& stride,
             const Dims& padding, bool ceil_mode, bool count_include_pad,
             std::optional<std::int64_t> divisor) {
        return nn::avg_pool(
            rank, input, kernel_size,
            {stride.value_or(Dims()), padding, ceil_mode, count_include_pad, divisor});
      },
      "input"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, "ceil_mode"_a = false,
      "count_include_pad"_a = true, "divisor_override"_a = nb::none(), "The mean of each window.");
  module.def(
      named("adaptive_avg_pool").c_str(),
      [rank](const Tensor& input, const OutputSize& size) {
        return nn::adaptive_avg_pool(rank, input, output_lengths(size, input));
      },
      "input"_a, "output_size"_a, "The means of as many windows as `output_size` asks for.");
  module.def(
      named("max_pool").c_str(),
      [rank](const Tensor& input, const Dims& kernel_size, const std::optional<Dims>& stride,
             const Dims& padding, const Dims& dilation, bool ceil_mode, bool return_indices) {
        Tensor indices;
        const Tensor values = nn::max_pool(rank, input, kernel_size,
                                           {stride.value_or(Dims()), padding, dilation, ceil_mode},
                                           return_indices ? &indices : nullptr);
        return with_indices(values, indices);
      },
      "input"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, "dilation"_a = 1,
      "ceil_mode"_a = false, "return_indices"_a = false,
      "The largest value in each window, or the complex one of largest modulus.");
  module.def(
      named("adaptive_max_pool").c_str(),
      [rank](const Tensor& input, const OutputSize& size, bool return_indices) {
        Tensor indices;
        const Tensor values = nn::adaptive_max_pool(rank, input, output_lengths(size, input),
                                                    return_indices ? &indices : nullptr);
        return with_indices(values, indices);
      },
      "input"_a, "output_size"_a, "return_indices"_a = false,
      "The largest values, by modulus if complex, of as many windows as `output_size` asks for.");
}

/// PyTorch's names tie a filter to a rank. Here each works for any.
nn::Interpolation interpolation_named(std::string_view op, std::string_view name) {
  using enum nn::Interpolation;
  constexpr std::array modes{nearest, nearest_exact, linear, linear, linear, cubic, area};
  return modes.at(option_from<int>(
      op, name,
      {"nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic", "area"}));
}

Tensor interpolate_binding(
    const Tensor& input, const std::optional<Dims>& size,
    const std::optional<std::variant<double, std::vector<double>>>& scale_factor,
    std::string_view mode, std::optional<bool> align_corners,
    std::optional<bool> recompute_scale_factor, bool antialias) {
  std::vector<double> factors;
  if (scale_factor) {
    factors = scale_factor->index() == 0 ? std::vector{std::get<0>(*scale_factor)}
                                         : std::get<1>(*scale_factor);
  }
  return nn::interpolate(input,
                         {size.value_or(Dims()), factors, interpolation_named("interpolate", mode),
                          align_corners, recompute_scale_factor.value_or(false), antialias});
}

Tensor grid_sample_binding(const Tensor& input, const Tensor& grid, std::string_view mode,
                           std::string_view padding_mode, std::optional<bool> align_corners) {
  return nn::grid_sample(
      input, grid,
      {interpolation_named("grid_sample", mode),
       option_from<nn::GridPadding>("grid_sample", padding_mode, {"zeros", "border", "reflection"}),
       align_corners.value_or(false)});
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ layers = submodule(module, "nn");
  for (int rank = 1; rank <= 3; ++rank) def_pooling(layers, rank);
  layers.def("interpolate", interpolate_binding, "input"_a, "size"_a = nb::none(),
             "scale_factor"_a = nb::none(), "mode"_a = "nearest", "align_corners"_a = nb::none(),
             "recompute_scale_factor"_a = nb::none(), "antialias"_a = false,
             "Resizes the spatial axes of (batch, channels, ...), to `size` or by `scale_factor`.");
  layers.def(
      "grid_sample", grid_sample_binding, "input"_a, "grid"_a, "mode"_a = "bilinear",
      "padding_mode"_a = "zeros", "align_corners"_a = nb::none(),
      "The input at the points of `grid`, which is (batch, points..., coordinates). The first "
      "coordinate runs along the input's last axis, from -1 to 1.");
}

}  // namespace argand::python
