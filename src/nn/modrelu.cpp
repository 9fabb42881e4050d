#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/nn.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "nn/layer_kernels.hpp"
#include "ops/composite.hpp"
#include "ops/derivative_forms.hpp"
#include "ops/linalg/product.hpp"

namespace argand::nn {
namespace {

/// `z` as lines along the axes on which the bias varies, if the kernels can take the two.
std::optional<engine::Lines> lines_along_bias(const Tensor& z, const Tensor& bias) {
  if (kernels_for(z) == nullptr || !z.is_complex() || bias.dtype() != real_type(z.dtype()) ||
      bias.device() != z.device() || !broadcasts_to(bias.shape(), z.shape())) {
    return std::nullopt;
  }
  engine::Lines lines{1, 1, 1};
  for (int back = 1; lines.length < bias.size(); ++back) {
    const bool is_before = lines.length == 1 && bias.shape(-back) == 1;
    if (!is_before && bias.shape(-back) != z.shape(-back)) return std::nullopt;
    (is_before ? lines.inner : lines.length) *= z.shape(-back);
  }
  lines.outer = z.size() / (lines.length * lines.inner);
  return lines;
}

Tensor modrelu_values(const Tensor& z, const Tensor& bias) {
  if (const std::optional<engine::Lines> lines = lines_along_bias(z, bias)) {
    Tensor y = allocate_tensor("modrelu", z.shape(), z.dtype(), z.device());
    kernels_for(z)->modrelu(*KernelInput(z), *lines, *KernelInput(bias), view_of(y));
    return y;
  }
  const Fuse scope;
  const Tensor wide = widened(z);
  return to_dtype(sign(wide) * maximum(abs(wide) + bias, 0), floating_type(common_type({z, bias})));
}

/// Along z the gradient passes whole, and across it the gradient scales as the modulus did.
void modrelu_rule(autograd::Backward& pass) {
  const Tensor z = widened(pass.saved(0)), bias = widened(pass.saved(1));
  const Tensor g = widened(pass.grad());
  const std::optional<engine::Lines> lines = lines_along_bias(z, bias);
  if (lines && !autograd::records({z, bias, g})) {
    Tensor dz = allocate_tensor("modrelu", z.shape(), z.dtype(), z.device());
    Tensor radial = allocate_tensor("modrelu", z.shape(), bias.dtype(), z.device());
    kernels_for(z)->modrelu_gradient(*KernelInput(z), *KernelInput(g), *lines, *KernelInput(bias),
                                     view_of(dz), view_of(radial));
    pass.give(0, std::move(dz));
    return pass.give(1, std::move(radial));
  }
  const Tensor modulus = abs(z), unit = sign(z);
  const Tensor kept = relu(modulus + bias);
  const Tensor along = real(multiply_conj(g, unit));
  const Tensor radial = where(kept == 0, 0, along);
  const Tensor dz = radial * unit + kept / derivative::as_divisor(modulus) * (g - along * unit);
  pass.give(0, where((modulus == 0) & (bias == 0), g, dz));
  pass.give(1, radial);
}

Tensor bias_along(const Tensor& bias, const Tensor& z, std::int64_t axis) {
  const int along = normalize_axis("modrelu", axis, z.ndim());
  if (bias.ndim() != 1 || (bias.size() != 1 && bias.size() != z.shape(along))) {
    fail("modrelu", "a bias of shape ", bias.shape(), " does not lie along axis ", axis,
         " of shape ", z.shape());
  }
  Shape shape = Shape::filled(z.ndim() - along, 1);
  shape[0] = bias.size();
  return shape.size() == 1 ? bias : reshape(bias, shape);
}

}  // namespace

Tensor modrelu(const Tensor& z, const Operand& bias, std::optional<std::int64_t> axis) {
  if (bias.is_tensor() ? bias.tensor().is_complex() : bias.scalar().is_complex())
    fail<TypeError>("modrelu", "the bias is added to the modulus, so it must be real");
  Tensor shift = bias.is_tensor()
                     ? bias.tensor()
                     : full({}, bias.scalar(), real_type(floating_type(z.dtype())), z.device());
  if (axis && shift.ndim() > 0) shift = bias_along(shift, z, *axis);
  broadcast_shapes("modrelu", z.shape(), shift.shape());
  Tensor y = unrecorded([&] { return modrelu_values(z, shift); });
  if (autograd::records({z, shift}))
    autograd::record("modrelu", {z, shift}, {y}, {z, shift}, modrelu_rule);
  return y;
}

}  // namespace argand::nn
