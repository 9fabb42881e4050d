#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "argand/tensor.hpp"
#include "engine/resampling.hpp"

// What the layers over spatial axes share.

namespace argand::nn {

/// A checked input, (batch, channels, ...), and the way back to the caller's form.
class SpatialInput {
 public:
  SpatialInput(std::string_view op, const Tensor& input, int rank);

  /// An option with a value for each axis, none under `least`.
  Dims per_axis(std::string_view name, const Dims& given, std::int64_t least) const;
  /// The shape with other spatial lengths. Throws if there is no memory for it, so that no table is
  /// built for an absurd size.
  Shape resized(const Dims& lengths) const;
  /// For kernels that number a channel's samples in 32 bits.
  void require_short_channels() const;
  /// Without the batch axis if the input had none.
  Tensor restore(const Tensor& result) const;

  std::int64_t length(int axis) const { return batched.shape()[axis + 2]; }

  std::string_view op;
  int rank;
  Tensor batched;

 private:
  bool has_batch_;
};

/// `axis(i)` for each spatial axis of a result of `shape`, or nothing if that is empty.
template <class MakeAxis>
std::vector<engine::Windows> windows_for(const Shape& shape, const MakeAxis& axis) {
  std::vector<engine::Windows> axes;
  for (int i = 2; i < shape.size() && !shape.contains(0); ++i) axes.push_back(axis(i - 2));
  return axes;
}

/// The weighted sums of `Resampler::sum`, with their derivative. `op` must be a literal.
Tensor window_sums(std::string_view op, const Tensor& x, std::vector<engine::Windows> axes,
                   const Shape& shape);

}  // namespace argand::nn
