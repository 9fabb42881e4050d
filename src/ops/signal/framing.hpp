#pragma once

#include <cstdint>

#include "argand/tensor.hpp"
#include "engine/frames.hpp"

// Cutting signals into frames and adding them up again, along the last axis unless one is given.

namespace argand::signal {

using engine::Framing;

/// The kernels of the device that `x` is on, or null if it has none or `x` is empty.
const engine::FrameKernels* frame_kernels_for(const Tensor& x);

/// The positions from `first` on along an axis, with zeros where `x` has none. A view if it has
/// all.
Tensor excerpt(const Tensor& x, int axis, std::int64_t first, std::int64_t count);

/// Read-only: `axis` counts the frames, and a new last axis runs along each.
Tensor frames_of(const Tensor& x, int axis, const Framing& framing, std::int64_t count);

/// The adjoint of `frames_of` along the last axis, for a signal of `length`.
Tensor overlap_add(const Tensor& frames, const Framing& framing, std::int64_t length);

/// `x` as a matrix with the same last axis, whose rows are those of its broadcast to `batch`.
Tensor as_rows(const Tensor& x, Shape batch);

inline Shape with_last(Shape shape, std::int64_t length) {
  shape.push_back(length);
  return shape;
}

/// The shape of all but the last `count` axes.
inline Shape batch_of(const Tensor& x, int count = 1) {
  return {x.shape().begin(), x.shape().end() - count};
}

}  // namespace argand::signal
