#pragma once

#include "argand/tensor.hpp"

// Complex values as points of the plane, for shape (samples, channels, points). Whatever belongs to
// a channel has shape (channels, 1).

namespace argand::nn {

/// The mean, and the means of the products of the real (r) and imaginary (i) deviations from it.
struct PlaneMoments {
  Tensor mean, rr, ii, ri;
};

PlaneMoments plane_moments(const Tensor& z);

/// A real 2x2 matrix, given by the complex numbers that it takes 1 and i to.
struct PlaneMap {
  Tensor operator()(const Tensor& z) const;

  Tensor one, i;
};

/// The inverse square root of the covariance plus eps times the identity, in double precision.
PlaneMap whitening_map(const PlaneMoments& moments, double eps);

/// map(z - mean) + bias, all of one dtype. The bias may be undefined.
Tensor map_deviations(const Tensor& z, const Tensor& mean, const PlaneMap& map, const Tensor& bias);

}  // namespace argand::nn
