#pragma once

#include <string_view>

#include "argand/tensor.hpp"

// Centred, unscaled FFTs between images and the larger grids in whose middle they lie. The first
// axis of each is a batch, and `grids` is contiguous. `factors` has an image's shape, or is
// undefined for ones. No gradient flows.

namespace argand::fft {

/// Sets `grids` to the transform of `images * factors`, padded with zeros.
void padded_fft(std::string_view op, const Tensor& images, const Tensor& factors,
                const Tensor& grids);

/// Its adjoint, which sets `images` and spoils `grids`.
void cropped_ifft(std::string_view op, const Tensor& grids, const Tensor& factors,
                  const Tensor& images);

}  // namespace argand::fft
