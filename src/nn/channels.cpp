#include "nn/channels.hpp"

#include <algorithm>

#include "argand/autograd.hpp"
#include "argand/elementwise.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "nn/layer_kernels.hpp"

namespace argand::nn {
namespace {

/// Below this many values, laying out the factors takes longer than the kernels save.
constexpr std::int64_t worth_a_table = 1 << 15;

Shape factor_shape(const Channels& channels) {
  const Shape& shape = channels.x.shape();
  return {channels.across_samples ? 1 : shape[0], shape[1], shape[2], 1};
}

engine::Lines lines_of(const Channels& channels) {
  const Tensor& x = channels.x;
  return {channels.across_samples ? x.shape(0) : 1, factor_shape(channels).product(), x.shape(3)};
}

/// Null unless the kernels suit, and no derivative of the pass is wanted.
const engine::LayerKernels* channel_kernels(const Channels& channels) {
  const Tensor& x = channels.x;
  const bool has_own_factors = !channels.across_samples && x.shape(3) == 1;
  const bool suits = !x.is_complex() && x.size() >= worth_a_table && !has_own_factors;
  return suits && !is_grad_enabled() ? kernels_for(x) : nullptr;
}

Tensor factor_table(const Channels& channels, std::initializer_list<const Tensor*> factors) {
  Shape shape = factor_shape(channels);
  shape.insert(0, std::ssize(factors));
  Tensor table = allocate_tensor("norm", shape, channels.x.dtype(), channels.x.device());
  for (std::int64_t row = 0; const Tensor* factor : factors) {
    if (factor->defined()) assign(select(table, 0, row++), *factor);
  }
  return table;
}

std::pair<Tensor, Tensor> sums_by_kernel(const Channels& channels, const Tensor& g) {
  const Tensor& x = channels.x;
  const engine::Lines lines = lines_of(channels);
  const Tensor parts =
      allocate_tensor("norm", {summing_parts(lines.outer), 2, lines.length}, x.dtype(), x.device());
  kernels_for(x)->channel_sums(
      *KernelInput(x), KernelInput(g).get(), lines,
      *KernelInput(factor_table(channels, {&channels.mean, &channels.scale})), view_of(parts));
  const Tensor totals = sum(parts, Axes{0});
  return {reshape(select(totals, 0, 0), factor_shape(channels)),
          reshape(select(totals, 0, 1), factor_shape(channels))};
}

}  // namespace

std::pair<Tensor, Tensor> Channels::sums(const Tensor& g) const {
  if (channel_kernels(*this) != nullptr) return sums_by_kernel(*this, g);
  const Axes axes = across_samples ? Axes{0, 3} : Axes{3};
  return {sum(g, axes, true), sum(multiply_conj(g, (x - mean) * scale), axes, true)};
}

Tensor Channels::map(const Tensor& a, const Tensor& b, const Tensor& g, const Tensor& c) const {
  if (const engine::LayerKernels* kernels = channel_kernels(*this)) {
    Tensor y = allocate_tensor("norm", x.shape(), x.dtype(), x.device());
    kernels->channel_map(*KernelInput(x), KernelInput(g).get(), lines_of(*this),
                         *KernelInput(factor_table(*this, {&mean, &scale, &a, &b, &c})),
                         view_of(y));
    return y;
  }
  const Tensor y = (x - mean) * scale * a + b;
  return g.defined() ? y + g * c : y;
}

Tensor channel_variance(const Tensor& x, const Tensor& center) {
  Channels channels{x, true, center, {}};
  if (channel_kernels(channels) == nullptr) return mean(square(x - center), Axes{0, 3}, true);
  channels.scale = ones_like(center);
  return sums_by_kernel(channels, {}).second / (x.shape(0) * x.shape(3));
}

std::int64_t summing_parts(std::int64_t rows) {
  return ceil_div(rows, std::clamp<std::int64_t>(rows / 8, 1, 64));
}

}  // namespace argand::nn
