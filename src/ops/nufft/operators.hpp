#pragma once

#include <memory>
#include <string_view>

#include "argand/tensor.hpp"
#include "engine/nufft.hpp"

// The transforms in one precision, for checked arguments that are not empty and have one batch
// axis. `dtype` is that of the results. No gradient flows.

namespace argand::fft {

class GriddedTransform {
 public:
  /// `points` is as `NufftKernels::prepare` wants it.
  GriddedTransform(std::string_view op, const Tensor& points, const Shape& shape, double eps,
                   DType dtype);

  Tensor forward(std::string_view op, const Tensor& images) const;
  Tensor adjoint(std::string_view op, const Tensor& values) const;

 private:
  double work_per_image() const;

  Shape shape_;
  Shape grid_;
  std::int64_t points_;
  DType dtype_;
  DType working_dtype_;
  Tensor correction_;
  std::unique_ptr<const engine::Gridder> gridder_;
};

/// The normal operator, embedded in a circulant one.
class ToeplitzOperator {
 public:
  ToeplitzOperator(std::string_view op, const Tensor& points, const Tensor& weights,
                   const Shape& shape, double eps, DType dtype);

  Tensor apply(std::string_view op, const Tensor& images) const;

 private:
  DType dtype_;
  Tensor spectrum_;
};

}  // namespace argand::fft
