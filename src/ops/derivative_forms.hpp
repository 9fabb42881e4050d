#pragma once

#include <optional>

#include "argand/tensor.hpp"

// The pieces that elementwise derivatives are written with. `g` is the gradient of an op's result.

namespace argand::derivative {

/// The Wirtinger rule: the gradient of z, given df/dz and df/dconj(z). One left out is 0.
Tensor wirtinger(const Tensor& g, const std::optional<Operand>& dz,
                 const std::optional<Operand>& dz_conj = {});

/// `wirtinger(g, 1 / divisor)`, without the reciprocal, which may overflow.
Tensor wirtinger_over(const Tensor& g, const Operand& divisor);

/// `x` with infinity for 0, so that a quotient by it is 0 there, and so are its derivatives.
Tensor as_divisor(const Tensor& x);

/// i z, exactly, keeping the signs of zeros.
Tensor times_i(const Tensor& z);

/// 1 / cosh(x). Its square is 1 - tanh(x)^2, without the cancellation.
Tensor sech(const Tensor& x);

/// sqrt(1 - x^2) and sqrt(1 + x^2), with the cuts of asin and asinh, and without overflow.
Tensor root_one_minus_square(const Tensor& x);
Tensor root_one_plus_square(const Tensor& x);

Tensor sinc_slope(const Tensor& x);

/// The derivatives of `pow` by its base and by its exponent. `dtype` is the power's.
Tensor pow_base_slope(const Tensor& base, const Operand& exponent);
Tensor pow_exponent_slope(const Operand& base, const Tensor& exponent, DType dtype);

/// exp(x1) / (exp(x1) + exp(x2)).
Tensor exp_share(const Operand& x1, const Operand& x2);

/// `g`, but half of it where `x1` equals `x2`, and 0 where it is less.
Tensor share_if_greater(const Tensor& g, const Operand& x1, const Operand& x2);

}  // namespace argand::derivative
