#include <cmath>

#include "argand/autograd.hpp"
#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/linalg.hpp"
#include "argand/nn_init.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"

namespace argand::nn::init {
namespace {

/// The dtype to draw in. A narrow weight is then rounded only once.
DType drawn_type(std::string_view op, const Tensor& weight) {
  if (!is_inexact(weight.dtype()))
    fail<TypeError>(op, "the weight must be real or complex, but is ", weight.dtype());
  return compute_type(weight.dtype());
}

void require_matrix(std::string_view op, const Tensor& weight) {
  if (weight.ndim() < 2)
    fail(op, "the weight needs an axis of outputs and one of inputs, not shape ", weight.shape());
}

double fan_of(std::string_view op, const Tensor& weight, Fan fan) {
  require_matrix(op, weight);
  Shape others = weight.shape();
  others.erase(fan == Fan::in ? 0 : 1);
  return static_cast<double>(others.product());
}

double xavier_variance(std::string_view op, const Tensor& weight, double gain) {
  return 2 * gain * gain / (fan_of(op, weight, Fan::in) + fan_of(op, weight, Fan::out));
}

void fill_uniform(const Tensor& weight, double variance, Generator& generator) {
  // A fan of 0 gives an infinite variance, and leaves at most a bias to fill.
  const double bound =
      std::isinf(variance) ? 0 : std::sqrt(3 * variance / (weight.is_complex() ? 2 : 1));
  uniform_(weight, -bound, bound, generator);
}

void fill_normal(const Tensor& weight, double variance, Generator& generator) {
  if (weight.size() > 0) normal_(weight, 0, std::sqrt(variance), generator);
}

}  // namespace

double calculate_gain(std::string_view nonlinearity, double slope) {
  for (const char* name : {"linear", "conv1d", "conv2d", "conv3d", "conv_transpose1d",
                           "conv_transpose2d", "conv_transpose3d", "sigmoid", "modrelu"}) {
    if (nonlinearity == name) return 1;
  }
  if (nonlinearity == "relu" || nonlinearity == "crelu") return relu_gain;
  if (nonlinearity == "leaky_relu") return std::sqrt(2 / (1 + slope * slope));
  if (nonlinearity == "zrelu") return 2;
  if (nonlinearity == "cardioid") return std::sqrt(8.0 / 3);
  if (nonlinearity == "tanh") return 5.0 / 3;
  if (nonlinearity == "selu") return 0.75;
  fail("calculate_gain", "no gain is known for '", nonlinearity, "'");
}

void constant_(const Tensor& weight, const Scalar& value) {
  const NoGrad no_grad;
  assign(weight, value);
}

void uniform_(const Tensor& weight, double low, double high, Generator& generator) {
  const DType dtype = drawn_type("uniform_", weight);
  if (!(low <= high)) fail("uniform_", "the low end ", low, " is not below the high end ", high);
  const auto corner = [&](double end) {
    return weight.is_complex() ? Scalar(complex128(end, end)) : Scalar(end);
  };
  const NoGrad no_grad;
  assign(weight,
         generator.uniform(corner(low), corner(high), weight.shape(), dtype, weight.device()));
}

void normal_(const Tensor& weight, const Scalar& mean, double deviation, Generator& generator) {
  const DType dtype = drawn_type("normal_", weight);
  const NoGrad no_grad;
  assign(weight, generator.normal(mean, deviation, weight.shape(), dtype, weight.device()));
}

void eye_(const Tensor& weight) {
  if (weight.ndim() != 2)
    fail("eye_", "the weight must be a matrix, not of shape ", weight.shape());
  const NoGrad no_grad;
  assign(weight, 0);
  assign(diagonal(weight), 1);
}

void xavier_uniform_(const Tensor& weight, double gain, Generator& generator) {
  fill_uniform(weight, xavier_variance("xavier_uniform_", weight, gain), generator);
}

void xavier_normal_(const Tensor& weight, double gain, Generator& generator) {
  fill_normal(weight, xavier_variance("xavier_normal_", weight, gain), generator);
}

void kaiming_uniform_(const Tensor& weight, double gain, Fan fan, Generator& generator) {
  fill_uniform(weight, gain * gain / fan_of("kaiming_uniform_", weight, fan), generator);
}

void kaiming_normal_(const Tensor& weight, double gain, Fan fan, Generator& generator) {
  fill_normal(weight, gain * gain / fan_of("kaiming_normal_", weight, fan), generator);
}

void orthogonal_(const Tensor& weight, double gain, Generator& generator) {
  require_matrix("orthogonal_", weight);
  const DType dtype = drawn_type("orthogonal_", weight);
  if (weight.size() == 0) return;
  const std::int64_t rows = weight.shape(0);
  const std::int64_t columns = weight.size() / rows;
  const NoGrad no_grad;
  const auto [q, r] = linalg::qr(generator.standard_normal(
      {std::max(rows, columns), std::min(rows, columns)}, dtype, weight.device()));
  // The factorisation's own choice of phases would bias the distribution.
  const Tensor tall = q * (gain * sign(diagonal(r)));
  assign(weight, reshape(rows < columns ? matrix_transpose(tall) : tall, weight.shape()));
}

void default_(const Tensor& weight, const Tensor& bias, Generator& generator) {
  const double variance = 1 / (3 * fan_of("default_", weight, Fan::in));
  fill_uniform(weight, variance, generator);
  if (bias.defined()) fill_uniform(bias, variance, generator);
}

}  // namespace argand::nn::init
