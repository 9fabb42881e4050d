#include <cmath>

#include "argand/autograd.hpp"
#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/precision.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

constexpr complex128 i_unit(0, 1);

/// For each input, the gradient of `real(conj(unit) * element)` for every element of one output.
Tensors gradients_of_elements(const Pullback& pullback, const Tensors& inputs, std::size_t output,
                              const Scalar& unit) {
  const Tensor& y = pullback.outputs()[output];
  Tensors blocks;
  for (const Tensor& x : inputs)
    blocks.push_back(zeros({y.size(), x.size()}, x.dtype(), x.device()));
  const bool varies = y.is_complex() || (is_inexact(y.dtype()) && !unit.is_complex());
  Tensors cotangents(pullback.outputs().size());
  for (std::int64_t element = 0; varies && element < y.size(); ++element) {
    cotangents[output] = zeros_like(y);
    assign(select(reshape(cotangents[output], {y.size()}), 0, element), unit);
    const Tensors gradients = pullback(cotangents);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      assign(select(blocks[i], 0, element), reshape(gradients[i], {inputs[i].size()}));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Shape shape = y.shape();
    for (const std::int64_t length : inputs[i].shape()) shape.push_back(length);
    blocks[i] = reshape(blocks[i], shape);
  }
  return blocks;
}

/// df/dz and df/dconj(z), from the gradients of the real and the imaginary part of f.
std::pair<Tensor, Tensor> wirtinger_pair(const Tensor& of_real, const Tensor& of_imag) {
  return {conj(of_real - i_unit * of_imag) / 2, (of_real + i_unit * of_imag) / 2};
}

Tensor holomorphic_derivative(const Tensor& of_real, const Tensor& of_imag) {
  const auto [dz, dz_conj] = wirtinger_pair(of_real, of_imag);
  if (dz.size() == 0) return dz;
  const auto largest = [](const Tensor& x) { return max(abs(x.detach())).item<double>(); };
  if (largest(dz_conj) > 256 * autograd::epsilon_of(dz.dtype()) * largest(dz)) {
    fail("jacobian", "the function is not holomorphic: df/dconj(z) reaches ", largest(dz_conj),
         ", so no one complex matrix describes it; use wirtinger, or view_as_real");
  }
  return dz;
}

}  // namespace

std::pair<Blocks, Blocks> wirtinger(const TensorFunction& function, const Tensors& inputs) {
  const Pullback pullback(function, inputs);
  std::pair<Blocks, Blocks> result;
  for (std::size_t output = 0; output < pullback.outputs().size(); ++output) {
    Tensors first = gradients_of_elements(pullback, inputs, output, 1);
    Tensors second = gradients_of_elements(pullback, inputs, output, i_unit);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      std::tie(first[i], second[i]) = wirtinger_pair(first[i], second[i]);
    result.first.push_back(std::move(first));
    result.second.push_back(std::move(second));
  }
  return result;
}

Blocks jacobian(const TensorFunction& function, const Tensors& inputs) {
  const Pullback pullback(function, inputs);
  Blocks result;
  for (std::size_t output = 0; output < pullback.outputs().size(); ++output) {
    Tensors& row = result.emplace_back(gradients_of_elements(pullback, inputs, output, 1));
    if (!pullback.outputs()[output].is_complex()) continue;
    const Tensors of_imag = gradients_of_elements(pullback, inputs, output, i_unit);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      row[i] = inputs[i].is_complex() ? holomorphic_derivative(row[i], of_imag[i])
                                      : complex(row[i], of_imag[i]);
    }
  }
  return result;
}

}  // namespace argand
