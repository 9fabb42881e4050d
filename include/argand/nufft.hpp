#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "argand/tensor.hpp"

// Fourier transforms between an image and scattered frequencies.
//
// `points` is real, of shape (M, d) with d from 1 to 3, in radians, and may lie anywhere. An image
// is the last d axes of a tensor, and the others are a batch. Along an axis of length N, the
// position n runs from -(N / 2). Results are complex128 for data in double precision and for
// integers, and otherwise complex64, whatever the dtype of the points.
//
// Each factor exp(-i points[j] . n) is right to within `eps`, which by default is 1e-5 for
// complex64 results and 1e-12 for complex128. Below 1e-7 and 1e-14 it is an error.

namespace argand::fft {

/// The sum over n of image[..., n] exp(-i points[j] . n), of shape (..., M).
Tensor nufft(const Tensor& image, const Tensor& points, std::optional<double> eps = {});

/// Its adjoint: the sum over j of values[..., j] exp(i points[j] . n), of shape (..., shape...).
Tensor nufft_adjoint(const Tensor& values, const Tensor& points, const Shape& shape,
                     std::optional<double> eps = {});

class NufftNormal;

/// Both transforms, for points that are prepared only once. It keeps the points as they were when
/// it was made. Copies share their memory, and any number of threads may use one.
class NufftPlan {
 public:
  NufftPlan(const Tensor& points, const Shape& shape, std::optional<double> eps = {});

  const Shape& shape() const;
  std::optional<double> eps() const;
  /// The caller's points if a gradient is to reach them, and otherwise a copy of the plan's.
  Tensor points() const;

  /// As `nufft`.
  Tensor forward(const Tensor& image) const;
  /// As `nufft_adjoint`.
  Tensor adjoint(const Tensor& values) const;
  /// The operator `adjoint(weights * forward(image))`. `weights` is real and of shape (M,), and by
  /// default all ones.
  NufftNormal normal(const Tensor& weights = {}) const;

  struct State;

 private:
  friend NufftNormal;

  std::shared_ptr<const State> state_;
  Tensor points_;
};

/// A plan's normal operator. It is a convolution, so that a call costs two FFTs of twice the
/// image's lengths, however many points there are.
class NufftNormal {
 public:
  Tensor operator()(const Tensor& image) const;

  const NufftPlan& plan() const { return plan_; }
  /// As `NufftPlan::points` gives the points.
  Tensor weights() const;

  struct State;

 private:
  friend NufftPlan;
  NufftNormal(NufftPlan plan, std::shared_ptr<const State> state, Tensor weights)
      : plan_(std::move(plan)), state_(std::move(state)), weights_(std::move(weights)) {}

  NufftPlan plan_;
  std::shared_ptr<const State> state_;
  Tensor weights_;
};

}  // namespace argand::fft
