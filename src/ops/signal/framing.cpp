#include "ops/signal/framing.hpp"

#include <algorithm>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/layout.hpp"
#include "engine/backend.hpp"

namespace argand::signal {

const engine::FrameKernels* frame_kernels_for(const Tensor& x) {
  return x.size() == 0 ? nullptr : engine::optional_backend<engine::FrameKernels>(x.device());
}

Tensor excerpt(const Tensor& x, int axis, std::int64_t first, std::int64_t count) {
  const std::int64_t begin = std::clamp<std::int64_t>(first, 0, x.shape(axis));
  const std::int64_t end = std::clamp<std::int64_t>(first + count, 0, x.shape(axis));
  Tensor inside = slice(x, axis, {begin, end});
  if (end - begin == count) return inside;
  Shape shape = x.shape();
  shape[normalize_axis("excerpt", axis, x.ndim())] = count;
  Tensor result = zeros(shape, x.dtype(), x.device());
  assign(slice(result, axis, {begin - first, end - first}), inside);
  return result;
}

Tensor frames_of(const Tensor& x, int axis, const Framing& framing, std::int64_t count) {
  const Framing inside{framing.length, framing.hop, 0};
  const Tensor padded = excerpt(x, axis, framing.first, (count - 1) * framing.hop + framing.length);
  View view = view_of(padded);
  view.shape.push_back(framing.length);
  view.strides.push_back(view.strides[axis]);
  view.shape[axis] = count;
  view.strides[axis] *= count > 1 ? framing.hop : 1;
  checked_nbytes("frames", view.shape, view.dtype);
  Tensor frames = make_tensor(std::move(view), false);
  if (autograd::records({padded})) {
    autograd::record("frames", {padded}, {frames}, {}, [axis, inside](autograd::Backward& pass) {
      const Tensor sums = overlap_add(swapaxes(pass.grad(), axis, -2), inside, pass.shape(0)[axis]);
      pass.give(0, swapaxes(sums, axis, -1));
    });
  }
  return frames;
}

Tensor overlap_add(const Tensor& frames, const Framing& framing, std::int64_t length) {
  // In rows of one hop, piece k of every frame is added k rows further down.
  const std::int64_t count = frames.shape(-2);
  const std::int64_t hop = count > 1 ? framing.hop : framing.length;
  const std::int64_t pieces = ceil_div(framing.length, hop);
  const Shape batch = batch_of(frames, 2);
  const Tensor rows =
      zeros(with_last(with_last(batch, count + pieces - 1), hop), frames.dtype(), frames.device());
  for (std::int64_t k = 0; k < pieces; ++k) {
    const Tensor piece = slice(frames, -1, {k * hop, (k + 1) * hop});
    slice(slice(rows, -2, {k, k + count}), -1, {0, piece.shape(-1)}) += piece;
  }
  return excerpt(reshape(rows, with_last(batch, rows.shape(-2) * hop)), -1, -framing.first, length);
}

Tensor as_rows(const Tensor& x, Shape batch) {
  const Shape matrix{batch.product(), x.shape(-1)};
  batch.push_back(x.shape(-1));
  return reshape(x.shape() == batch ? x : broadcast_to(x, batch), matrix);
}

}  // namespace argand::signal
