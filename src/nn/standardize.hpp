#pragma once

#include <initializer_list>
#include <string_view>

#include "argand/tensor.hpp"
#include "engine/layers.hpp"

// What all norms share.

namespace argand::nn {

struct NormLayout {
  engine::Groups groups;
  /// Whether a group's statistics are taken over all the samples together, as in batch norm.
  bool across_samples;
  double eps;
};

struct Standardized {
  Tensor values;
  /// These have no gradient. The variance is there only if it was taken across samples.
  Tensor mean, variance;
};

/// (x - mean) / sqrt(variance + eps) * weight + bias, in the shape of `x`. The weight and the bias,
/// if defined, hold a value for each channel of each group.
Standardized standardize(std::string_view op, const Tensor& x, const NormLayout& layout,
                         const Tensor& weight, const Tensor& bias);

/// The floating dtype that those of the tensors that are defined promote to.
DType norm_type(std::initializer_list<const Tensor*> tensors);

/// `x`, which may be undefined, in the precision that `dtype` computes in.
Tensor in_precision(const Tensor& x, DType dtype);

/// Whether means of squares have neither overflowed nor lost digits to underflow.
bool is_safe_spread(const Tensor& spread);

/// Throws unless `tensor`, which the message calls `role`, is undefined or has the shape.
void require_shape(std::string_view op, std::string_view role, const Tensor& tensor,
                   const Shape& shape);

}  // namespace argand::nn
