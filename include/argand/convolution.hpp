#pragma once

#include <cstdint>
#include <variant>

#include "argand/tensor.hpp"

// Convolutions as in PyTorch: the filter is neither reversed nor conjugated. The input is (batch,
// channels, ...) or has no batch axis. Real and complex operands mix, and a bias may be undefined.
// Each `Dims` has a value for each spatial axis, or one for all.

namespace argand::nn {

enum class PaddingMode : std::uint8_t { zeros, reflect, replicate, circular };

/// As much padding as keeps the input's size. An odd one out goes at the far end.
struct SamePadding {};

struct ConvOptions {
  Dims stride = {1};
  std::variant<Dims, SamePadding> padding = Dims{0};
  Dims dilation = {1};
  std::int64_t groups = 1;
  PaddingMode padding_mode = PaddingMode::zeros;
};

/// `weight` is (outputs, inputs / groups, taps...).
Tensor conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});
Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});
Tensor conv3d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});

struct ConvTransposeOptions {
  Dims stride = {1};
  Dims padding = {0};
  /// Lengthens the far end, to choose among the sizes that the convolution maps to the input's.
  Dims output_padding = {0};
  std::int64_t groups = 1;
  Dims dilation = {1};
};

/// `weight` is (inputs, outputs / groups, taps...). With `conj(weight)`, it is the adjoint of the
/// convolution.
Tensor conv_transpose1d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});
Tensor conv_transpose3d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
                        const ConvTransposeOptions& options = {});

/// The layer of a Fourier neural operator: it mixes the channels at each of the lowest frequencies,
/// and drops the others. `weight` is (inputs, outputs, modes...), with each axis in the order of
/// `fftfreq`. Real input gives real output, and its last axis has the order of `rfftfreq`.
Tensor spectral_conv1d(const Tensor& input, const Tensor& weight);
Tensor spectral_conv2d(const Tensor& input, const Tensor& weight);
Tensor spectral_conv3d(const Tensor& input, const Tensor& weight);

}  // namespace argand::nn
