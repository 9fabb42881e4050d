#pragma once

#include <cstdint>
#include <utility>

#include "argand/tensor.hpp"

namespace argand::nn {

/// The two passes over the values that a norm and its gradient are made of. Each goes by a kernel
/// where it can, and otherwise by tensor ops.
///
/// `x` has shape (samples, groups, channels, points). Factors broadcast to it, and vary neither
/// along the points nor, if `across_samples`, along the samples. u is (x - mean) scale.
struct Channels {
  /// Of g and of g conj(u), over the axes along which factors do not vary.
  std::pair<Tensor, Tensor> sums(const Tensor& g) const;
  /// a u + b + c g, where the last two may be undefined.
  Tensor map(const Tensor& a, const Tensor& b, const Tensor& g = {}, const Tensor& c = {}) const;

  Tensor x;
  bool across_samples;
  Tensor mean, scale;
};

/// The mean of (x - center)^2 over the samples and the points of a real `x`.
Tensor channel_variance(const Tensor& x, const Tensor& center);

/// Into how many runs to split a sum over rows: enough for the threads, and each short enough to
/// add in order.
std::int64_t summing_parts(std::int64_t rows);

}  // namespace argand::nn
