#pragma once

#include <cstdint>
#include <string_view>

#include "argand/random.hpp"
#include "argand/tensor.hpp"

// Initial weights, written in place and outside the gradient graph. The variance of a complex
// weight is its mean squared modulus, so each part gets half of it. A weight's axes are its
// outputs, its inputs, and then those of a convolution's kernel.

namespace argand::nn::init {

using random::default_generator;
using random::Generator;

/// The factor that keeps a signal's variance through the nonlinearity of this name. `slope` is
/// that of "leaky_relu".
double calculate_gain(std::string_view nonlinearity, double slope = 0.01);

/// One value everywhere.
void constant_(const Tensor& weight, const Scalar& value);
/// Each part is uniform between the two ends.
void uniform_(const Tensor& weight, double low = 0, double high = 1,
              Generator& generator = default_generator());
/// Circular if complex.
void normal_(const Tensor& weight, const Scalar& mean = 0, double deviation = 1,
             Generator& generator = default_generator());
/// The identity matrix.
void eye_(const Tensor& weight);

/// The variance is 2 gain^2 / (fan_in + fan_out).
void xavier_uniform_(const Tensor& weight, double gain = 1,
                     Generator& generator = default_generator());
void xavier_normal_(const Tensor& weight, double gain = 1,
                    Generator& generator = default_generator());

enum class Fan : std::uint8_t { in, out };

/// The square root of 2.
inline constexpr double relu_gain = 1.4142135623730951;

/// The variance is gain^2 / fan.
void kaiming_uniform_(const Tensor& weight, double gain = relu_gain, Fan fan = Fan::in,
                      Generator& generator = default_generator());
void kaiming_normal_(const Tensor& weight, double gain = relu_gain, Fan fan = Fan::in,
                     Generator& generator = default_generator());

/// A Haar-distributed matrix with orthonormal rows or columns, whichever are fewer, times `gain`.
/// It is unitary if complex. Axes after the first are flattened.
void orthogonal_(const Tensor& weight, double gain = 1, Generator& generator = default_generator());

/// How linear layers and convolutions start: both uniform, with variance 1 / (3 fan_in).
void default_(const Tensor& weight, const Tensor& bias = {},
              Generator& generator = default_generator());

}  // namespace argand::nn::init
