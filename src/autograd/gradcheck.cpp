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

constexpr int trials = 2;

double inner_product(const Tensor& a, const Tensor& b) {
  return sum(real(multiply_conj(a, b))).item<double>();
}

class Checker {
 public:
  explicit Checker(const GradcheckOptions& options) : options_(options) {}

  /// The next order is the first derivative of the pullback, by the inputs and the cotangents.
  void check(const TensorFunction& function, const Tensors& inputs, int order) {
    const Pullback pullback(function, inputs);
    Tensors cotangents;
    for (int trial = 0; trial < trials; ++trial) {
      cotangents.clear();
      for (const Tensor& output : pullback.outputs()) cotangents.push_back(noise_like(output));
      const Tensors gradients = pullback(cotangents);
      for (std::size_t input = 0; input < inputs.size(); ++input)
        compare(function, inputs, input, cotangents, gradients[input], order);
    }
    if (order == options_.order) return;
    const auto count = std::ssize(inputs);
    Tensors both = inputs;
    both.insert(both.end(), cotangents.begin(), cotangents.end());
    check(
        [&](const Tensors& x) {
          return Pullback(function, {x.begin(), x.begin() + count})({x.begin() + count, x.end()});
        },
        both, order + 1);
  }

 private:
  /// The phases of a chirp are as good as random here.
  Tensor noise_like(const Tensor& x) {
    const double first = drawn_;
    drawn_ += static_cast<double>(x.size());
    const Tensor k = reshape(arange(first, drawn_, 1.0, DType::float64, x.device()), x.shape());
    return x.is_complex() ? complex(sin(square(k)), sin(0.7 * square(k))) : sin(square(k));
  }

  void compare(const TensorFunction& function, const Tensors& inputs, std::size_t input,
               const Tensors& cotangents, const Tensor& gradient, int order) {
    const Tensor direction = noise_like(inputs[input]);
    const auto moved_by = [&](double step) {
      Tensors moved = inputs;
      moved[input] = inputs[input] + step * direction;
      return function(moved);
    };
    const Tensors ahead = moved_by(options_.step);
    const Tensors behind = moved_by(-options_.step);
    double measured = 0;
    double rounding = 0;
    for (std::size_t i = 0; i < ahead.size(); ++i) {
      if (!is_inexact(ahead[i].dtype())) continue;
      measured += inner_product(ahead[i] - behind[i], cotangents[i]) / (2 * options_.step);
      rounding += 16 * autograd::epsilon_of(DType::float64) *
                  inner_product(abs(ahead[i]), abs(cotangents[i])) / options_.step;
    }
    const double computed = inner_product(gradient, direction);
    const double allowed = options_.atol + options_.rtol * std::abs(measured) + rounding;
    if (!(std::abs(computed - measured) <= allowed) || std::isinf(allowed)) {
      fail<Error>("gradcheck", "a derivative of order ", order, " by input ", input, ", of shape ",
                  inputs[input].shape(), ", is ", computed, ", but finite differences give ",
                  measured);
    }
  }

  GradcheckOptions options_;
  double drawn_ = 1;
};

}  // namespace

void gradcheck(const TensorFunction& function, const Tensors& inputs,
               const GradcheckOptions& options) {
  if (options.order < 1 || !(options.step > 0))
    fail("gradcheck", "the order ", options.order, " and the step ", options.step,
         " must be positive");
  Tensors variables;
  for (const Tensor& x : inputs) {
    if (is_inexact(x.dtype()))
      variables.push_back(
          to_dtype(x.detach(), x.is_complex() ? DType::complex128 : DType::float64));
  }
  if (variables.empty()) fail<TypeError>("gradcheck", "no input is real or complex");
  const auto of_variables = [&](const Tensors& values) {
    Tensors arguments = inputs;
    auto next = values.begin();
    for (Tensor& x : arguments) {
      if (is_inexact(x.dtype())) x = *next++;
    }
    return function(arguments);
  };
  const NoGrad no_grad;
  Checker(options).check(of_variables, variables, 1);
}

}  // namespace argand
