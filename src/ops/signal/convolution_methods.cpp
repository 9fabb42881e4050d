#include "ops/signal/convolution_methods.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fft.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "ops/composite.hpp"
#include "ops/signal/framing.hpp"

namespace argand::signal {
namespace {

bool is_all_finite(const Tensor& x) {
  return !is_inexact(x.dtype()) || fuse([&] { return all(isfinite(x)); }).item<bool>();
}

/// Calls `kernel(signals, weights, out)` along the last axis of `x`, with a row of `weights` for
/// each of its own.
template <class Kernel>
Tensor along_rows(const Tensor& x, const Tensor& weights, DType dtype, std::int64_t count,
                  Kernel kernel) {
  const Shape batch = broadcast_shapes("convolve", batch_of(x), batch_of(weights));
  Tensor out = allocate_tensor("convolve", with_last(batch, count), dtype, x.device());
  kernel(engine::read(dense(as_rows(x, batch), x.dtype())), engine::read(as_rows(weights, batch)),
         view_of(as_rows(out, batch)));
  return out;
}

/// Swaps `axis` with the last.
Tensor swapped_last(const Tensor& x, std::int64_t axis) {
  return axis == x.ndim() - 1 ? x : swapaxes(x, axis, -1);
}

/// The frames whose products with the reversed `taps` sum to the results along the `i`th axis.
Framing tap_framing(const Tensor& taps, const Extent& extent, int i) {
  const std::int64_t length = taps.shape(extent.axes[i]);
  return {length, 1, extent.first[i] - (length - 1)};
}

Tensor sum_of_frames(const Tensor& x, const Tensor& taps, const Extent& extent,
                     bool taps_are_finite) {
  Tensor frames = x;
  Tensor present = taps_are_finite ? Tensor() : ones_like(x, DType::bool_);
  Tensor weights = flip(taps, extent.axes);
  Axes summed;
  for (int i = 0; i < extent.axes.size(); ++i) {
    const auto axis = static_cast<int>(extent.axes[i]);
    const Framing framing = tap_framing(taps, extent, i);
    summed.push_back(frames.ndim());
    frames = frames_of(frames, axis, framing, extent.count[i]);
    if (present.defined()) present = frames_of(present, axis, framing, extent.count[i]);
    weights = swapaxes(expand_dims(weights, {-1}), axis, -1);
  }
  return fuse([&] {
    // The zeros beyond the ends must not meet an infinity.
    const Tensor products =
        present.defined() ? where(present, frames * weights, 0) : frames * weights;
    return x.dtype() == DType::bool_ ? any(products, summed)
                                     : sum(products, summed, false, products.dtype());
  });
}

/// The kernel fills its lanes with results, so it needs enough of them.
bool suits_weighing(const Tensor& x, const Tensor& taps, const Extent& extent) {
  return extent.axes.size() == 1 && is_inexact(x.dtype()) && frame_kernels_for(x) != nullptr &&
         (extent.count[0] >= 16 || taps.size() < 256);
}

Tensor directly(const Tensor& x, const Tensor& taps, const Extent& extent) {
  if (!suits_weighing(x, taps, extent)) return sum_of_frames(x, taps, extent, is_all_finite(taps));
  const std::int64_t axis = extent.axes[0];
  bool taps_are_finite = true;
  const Tensor result = along_rows(
      swapped_last(x, axis), flip(swapped_last(taps, axis), Axes{-1}),
      promote_types(x.dtype(), taps.dtype()), extent.count[0], [&](const auto&... views) {
        taps_are_finite = frame_kernels_for(x)->weigh(tap_framing(taps, extent, 0), views...);
      });
  return taps_are_finite ? swapped_last(result, axis) : sum_of_frames(x, taps, extent, false);
}

/// Overlap-save: a block's circular convolution is right but for its first few samples.
Tensor in_blocks(const Tensor& x, const Tensor& taps, const Extent& extent, std::int64_t block) {
  const std::int64_t axis = extent.axes[0];
  const bool is_real = !x.is_complex() && !taps.is_complex();
  const Tensor response = (is_real ? fft::rfft : fft::fft)(swapaxes(taps, axis, -1), {.n = block});
  const Tensor rows = to_dtype(swapaxes(x, axis, -1), is_real ? x.dtype() : response.dtype());
  const Framing framing{block, block - taps.shape(axis) + 1, tap_framing(taps, extent, 0).first};
  const auto filter = [&](const auto&... views) {
    frame_kernels_for(x)->filter(framing, views...);
  };
  return swapped_last(
      along_rows(rows, dense(response, response.dtype()), rows.dtype(), extent.count[0], filter),
      axis);
}

Tensor by_transforms(const Tensor& x, const Tensor& taps, const Extent& extent) {
  if (extent.axes.size() == 1 && frame_kernels_for(x) != nullptr) {
    // Longer blocks waste less on the overlap, but past this they leave the cache.
    const auto length =
        static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(taps.shape(extent.axes[0])));
    const std::int64_t block =
        std::max(std::clamp<std::int64_t>(8 * length, 256, 4096), 4 * length);
    if (extent.count[0] >= 3 * block) return in_blocks(x, taps, extent, block);
  }
  const bool is_real = !x.is_complex() && !taps.is_complex();
  Shape lengths;
  for (int i = 0; i < extent.axes.size(); ++i) {
    // What wraps around may land only on results that are not wanted.
    const std::int64_t full = x.shape(extent.axes[i]) + taps.shape(extent.axes[i]) - 1;
    const std::int64_t least = std::max(full - extent.first[i], extent.first[i] + extent.count[i]);
    lengths.push_back(fft::next_fast_len(least, is_real && i == extent.axes.size() - 1));
  }
  const fft::OptionsN options{.s = lengths, .axes = extent.axes};
  const auto forward = is_real ? fft::rfftn : fft::fftn;
  Tensor result = fuse([&] {
    const Tensor product = forward(x, options) * forward(taps, options);
    return (is_real ? fft::irfftn : fft::ifftn)(product, options);
  });
  for (int i = 0; i < extent.axes.size(); ++i)
    result = excerpt(result, static_cast<int>(extent.axes[i]), extent.first[i], extent.count[i]);
  return result;
}

double size_along(const Tensor& x, const Axes& axes) {
  double size = 1;
  for (const std::int64_t axis : axes) size *= static_cast<double>(x.shape(axis));
  return size;
}

bool transforms_are_quicker(const Tensor& x, const Tensor& taps, const Extent& extent) {
  // Costs are in the kernel's products. Without it, one takes several times as long.
  constexpr double per_transformed_sample = 48;
  const double per_product =
      (suits_weighing(x, taps, extent) ? 1 : 8) * (taps.is_complex() ? 2 : 1);
  const double tap_count = size_along(taps, extent.axes);
  return per_product * tap_count * static_cast<double>(extent.count.product()) >
         per_transformed_sample * (size_along(x, extent.axes) + tap_count);
}

}  // namespace

Tensor convolve_by(Method method, const Tensor& a, const Tensor& b, const Extent& extent) {
  const bool b_is_longer = size_along(b, extent.axes) > size_along(a, extent.axes);
  const Tensor& x = b_is_longer ? b : a;
  const Tensor& taps = b_is_longer ? a : b;
  const bool transforms =
      method == Method::fft ||
      (method == Method::automatic && is_inexact(x.dtype()) &&
       transforms_are_quicker(x, taps, extent) && is_all_finite(x) && is_all_finite(taps));
  return transforms ? by_transforms(x, taps, extent) : directly(x, taps, extent);
}

}  // namespace argand::signal
