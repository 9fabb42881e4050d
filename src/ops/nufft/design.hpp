#pragma once

#include <cstdint>
#include <string_view>

#include "argand/tensor.hpp"
#include "engine/nufft.hpp"

namespace argand::fft {

/// A grid and a Kaiser-Bessel window that together reach an accuracy.
struct NufftDesign {
  engine::NufftProblem problem;
  double beta;
};

/// The cheapest design for so many points. It computes in `dtype`, or wider if it must.
NufftDesign design_nufft(std::string_view op, const Shape& shape, std::int64_t points, double eps,
                         DType dtype);

/// The real factors, of an image's shape, that undo the window's taper.
Tensor taper_correction(const NufftDesign& design, const Shape& shape, Device device);

/// The least even length from `target` on that suits both the FFT and whole vectors.
std::int64_t fast_grid_length(std::int64_t target);

}  // namespace argand::fft
