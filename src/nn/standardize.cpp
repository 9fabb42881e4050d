#include "nn/standardize.hpp"

#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "nn/channels.hpp"
#include "nn/layer_kernels.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/product.hpp"

namespace argand::nn {
namespace {

Tensor grouped(const Tensor& x, const engine::Groups& groups) {
  return reshape(x, {groups.samples, groups.groups, groups.channels, groups.points});
}

Tensor by_channel(const Tensor& x, const engine::Groups& groups) {
  return reshape(x, {groups.groups, groups.channels, 1});
}

Axes reduced_axes(const NormLayout& layout) { return {layout.across_samples ? 0 : 2, 3}; }

/// With the four axes of `grouped`. `scale` is 1 / sqrt(variance + eps).
struct Statistics {
  Tensor mean, variance, scale;
};

Tensor deviations_of(const Tensor& x, const Statistics& found, const NormLayout& layout) {
  return layout.groups.centers ? x - found.mean : x;
}

/// The values by channel, as a group's statistics and a channel's weight both hold for them.
Channels channels_of(const Tensor& x, const Statistics& found, const NormLayout& layout) {
  const Tensor zero = layout.groups.centers ? Tensor() : zeros({}, x.dtype(), x.device());
  return {x, layout.across_samples, layout.groups.centers ? found.mean : zero, found.scale};
}

Statistics statistics_of(const Tensor& x, const NormLayout& layout) {
  const Axes axes = reduced_axes(layout);
  Statistics found;
  if (layout.groups.centers) found.mean = mean(x, axes, true);
  found.variance = layout.across_samples ? channel_variance(x, found.mean)
                                         : mean(abs2(deviations_of(x, found, layout)), axes, true);
  const Tensor spread = found.variance + layout.eps;
  if (is_safe_spread(spread)) {
    found.scale = 1 / sqrt(spread);
    return found;
  }
  const Tensor deviations = deviations_of(x, found, layout);
  const double root_eps = std::sqrt(layout.eps);
  const Tensor unit = maximum(max(abs(deviations.detach()), axes, true), root_eps);
  const Tensor ratio = mean(abs2(deviations / unit), axes, true);
  found.variance = ratio * unit * unit;
  found.scale = 1 / sqrt(ratio + square(root_eps / unit)) / unit;
  return found;
}

/// Undefined if the kernels cannot do it.
Tensor standardize_by_kernel(std::string_view op, const Tensor& x, const NormLayout& layout,
                             const Tensor& weight, const Tensor& bias, Statistics& found) {
  const engine::LayerKernels* kernels = kernels_for(x);
  if (kernels == nullptr || layout.across_samples) return {};
  const Shape shape{layout.groups.samples, layout.groups.groups, 1, 1};
  found.mean = allocate_tensor(op, shape, x.dtype(), x.device());
  found.scale = allocate_tensor(op, shape, real_type(x.dtype()), x.device());
  const Tensor y = allocate_tensor(op, x.shape(), x.dtype(), x.device());
  const bool is_accurate = kernels->standardize(
      *KernelInput(x), layout.groups, layout.eps, KernelInput(weight).get(),
      KernelInput(bias).get(), {view_of(found.mean), view_of(found.scale)}, view_of(y));
  return is_accurate ? y : Tensor();
}

Tensor standardize_by_ops(const Tensor& x, const NormLayout& layout, const Tensor& weight,
                          const Tensor& bias, Statistics& found) {
  const Fuse scope;
  const Tensor values = grouped(x, layout.groups);
  found = statistics_of(values, layout);
  const auto factor = [&](const Tensor& given, int otherwise) {
    return given.defined() ? by_channel(given, layout.groups)
                           : full({}, otherwise, found.scale.dtype(), x.device());
  };
  return reshape(channels_of(values, found, layout).map(factor(weight, 1), factor(bias, 0)),
                 x.shape());
}

void pull_back_by_kernel(autograd::Backward& pass, const Tensor& x, const Tensor& weight,
                         const Statistics& found, const engine::Groups& groups) {
  Tensor dx = allocate_tensor("norm", x.shape(), x.dtype(), x.device());
  const std::int64_t parts = summing_parts(groups.samples);
  const Tensor sums =
      weight.defined() ? allocate_tensor("norm", {parts, 2, groups.channels}, x.dtype(), x.device())
                       : Tensor();
  kernels_for(x)->standardize_gradient(
      *KernelInput(x), *KernelInput(pass.grad()), groups, KernelInput(weight).get(),
      {engine::read(found.mean), engine::read(found.scale)}, view_of(dx), KernelInput(sums).get());
  pass.give(0, std::move(dx));
  for (const int input : {1, 2}) {
    if (pass.needs(input))
      pass.give(input, reshape(sum(select(sums, 1, input - 1), Axes{0}), pass.shape(input)));
  }
}

/// Two passes over the values: one for each channel's sums, and one for the gradient.
void pull_back_by_ops(autograd::Backward& pass, const Tensor& x, const Tensor& weight,
                      const Statistics& found, const NormLayout& layout) {
  const engine::Groups& groups = layout.groups;
  const Tensor g = grouped(pass.grad(), groups);
  const Channels channels = channels_of(x, found, layout);
  const auto [plain, aligned] = channels.sums(g);
  if (pass.needs(1)) pass.give(1, reshape(sum(aligned, Axes{0}), pass.shape(1)));
  if (pass.needs(2)) pass.give(2, reshape(sum(plain, Axes{0}), pass.shape(2)));
  if (!pass.needs(0)) return;

  const Tensor gain = weight.defined() ? found.scale * by_channel(weight, groups) : found.scale;
  const std::int64_t terms = groups.points * (layout.across_samples ? groups.samples : 1);
  const auto group_mean = [&](const Tensor& sums) {
    return mean(sums * gain, Axes{2}, true) / -terms;
  };
  const Tensor drift = groups.centers ? group_mean(plain) : zeros_like(gain);
  pass.give(0, reshape(channels.map(group_mean(real(aligned)), drift, g, gain), pass.shape(0)));
}

void standardize_rule(autograd::Backward& pass, const NormLayout& layout, bool by_kernel) {
  const engine::Groups& groups = layout.groups;
  const Tensor x = pass.saved(0), weight = pass.saved(1);
  const Statistics saved{pass.saved(2), {}, pass.saved(3)};
  const bool suits_kernel =
      weight.defined() ? groups.groups == 1 && groups.points == 1 : !pass.needs(2);
  if (by_kernel && suits_kernel && !autograd::records({x, weight, pass.grad()}))
    return pull_back_by_kernel(pass, x, weight, saved, groups);
  const Tensor values = grouped(x, groups);
  // For a higher order, the statistics too must depend on x.
  pull_back_by_ops(pass, values, weight,
                   autograd::records({x}) ? statistics_of(values, layout) : saved, layout);
}

/// For tensors of one precision, which are all real unless there is only `x`.
Standardized standardize_alike(std::string_view op, const Tensor& x, const NormLayout& layout,
                               const Tensor& weight, const Tensor& bias) {
  Statistics found;
  bool by_kernel = false;
  const Tensor y = unrecorded([&] {
    const Tensor quick = standardize_by_kernel(op, x, layout, weight, bias, found);
    by_kernel = quick.defined();
    return by_kernel ? quick : standardize_by_ops(x, layout, weight, bias, found);
  });
  if (autograd::records({x, weight, bias})) {
    autograd::record(op, {x, weight, bias}, {y}, {x, weight, found.mean, found.scale},
                     [=](autograd::Backward& pass) { standardize_rule(pass, layout, by_kernel); });
  }
  return {y, found.mean, found.variance};
}

}  // namespace

Standardized standardize(std::string_view op, const Tensor& x, const NormLayout& layout,
                         const Tensor& weight, const Tensor& bias) {
  if (!(layout.eps >= 0)) fail(op, "eps must be at least 0, but is ", layout.eps);
  const DType dtype = norm_type({&x, &weight, &bias});
  const Tensor values = in_precision(x, dtype);
  const Tensor gain = in_precision(weight, dtype), shift = in_precision(bias, dtype);
  if (!is_complex(dtype) && x.size() > 0) {
    Standardized result = standardize_alike(op, values, layout, gain, shift);
    result.values = to_dtype(result.values, dtype);
    return result;
  }
  Standardized result =
      x.size() > 0 ? standardize_alike(op, values, layout, {}, {}) : Standardized{+values, {}, {}};
  result.values = fuse([&] {
    Tensor y = grouped(std::exchange(result.values, {}), layout.groups);
    if (gain.defined()) y = y * by_channel(gain, layout.groups);
    if (shift.defined()) y = y + by_channel(shift, layout.groups);
    return reshape(to_dtype(y, dtype), x.shape());
  });
  return result;
}

DType norm_type(std::initializer_list<const Tensor*> tensors) {
  DType dtype = DType::bool_;
  for (const Tensor* tensor : tensors) {
    if (tensor->defined()) dtype = promote_types(dtype, tensor->dtype());
  }
  return floating_type(dtype);
}

Tensor in_precision(const Tensor& x, DType dtype) {
  return x.defined() ? to_precision(x, compute_type(dtype)) : x;
}

bool is_safe_spread(const Tensor& spread) {
  const FloatFormat& format = float_format(spread.dtype());
  return all((spread > format.smallest_normal / format.eps) & isfinite(spread)).item<bool>();
}

void require_shape(std::string_view op, std::string_view role, const Tensor& tensor,
                   const Shape& shape) {
  if (tensor.defined() && tensor.shape() != shape)
    fail(op, role, " must have shape ", shape, ", not ", tensor.shape());
}

}  // namespace argand::nn
