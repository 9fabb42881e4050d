#include "ops/derivative_forms.hpp"

#include <limits>
#include <numbers>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/views.hpp"

namespace argand::derivative {

Tensor wirtinger(const Tensor& g, const std::optional<Operand>& dz,
                 const std::optional<Operand>& dz_conj) {
  if (!dz_conj) return multiply_conj(g, dz.value());
  const Tensor conjugate_part = multiply_conj(*dz_conj, g);
  return dz ? multiply_conj(g, *dz) + conjugate_part : conjugate_part;
}

Tensor wirtinger_over(const Tensor& g, const Operand& divisor) {
  if (divisor.is_tensor())
    return g / (divisor.tensor().is_complex() ? conj(divisor) : divisor.tensor());
  const Scalar& number = divisor.scalar();
  return g / (number.is_complex() ? Scalar(std::conj(number.to<complex128>())) : number);
}

Tensor as_divisor(const Tensor& x) {
  return where(x == 0, std::numeric_limits<double>::infinity(), x);
}

Tensor times_i(const Tensor& z) { return complex(-imag(z), real(z)); }

Tensor sech(const Tensor& x) {
  // Beyond this its square is 0, and an infinite cosh would make the next derivative NaN.
  const double limit = real_type(x.dtype()) == DType::float64 ? 700 : 80;
  return reciprocal(cosh(where(abs(real(x.detach())) > limit, limit, x)));
}

Tensor root_one_minus_square(const Tensor& x) { return sqrt(1 - x) * sqrt(1 + x); }

Tensor root_one_plus_square(const Tensor& x) {
  return x.is_complex() ? root_one_minus_square(times_i(x)) : hypot(1, x);
}

Tensor sinc_slope(const Tensor& x) {
  using std::numbers::pi;
  // Near 0 the closed form cancels. Each form is kept away from the other's values, where it
  // would put NaN in the next derivative.
  const Tensor is_small = abs(x.detach()) < 1 / pi;
  const Tensor t = pi * where(is_small, x, 0);
  const Tensor t2 = square(t);
  constexpr int terms = 10;
  Tensor series = ones({}, real_type(x.dtype()), x.device());
  for (int k = terms - 1; k >= 1; --k) series = 1 - series * t2 * (1.0 / (2 * k * (2 * k + 3)));

  const Tensor far = where(is_small, 1, x);
  const Tensor within_period = far - 2 * round(real(far.detach()) / 2);
  return where(is_small, (-pi / 3) * t * series, (cos(pi * within_period) - sinc(far)) / far);
}

Tensor pow_base_slope(const Tensor& base, const Operand& exponent) {
  // The power 0 is constant, also at 0.
  if (exponent.is_tensor()) {
    const Tensor& n = exponent.tensor();
    return n * pow(base, where((n == 0) & (base == 0), 1, n - 1));
  }
  const Scalar& n = exponent.scalar();
  if (n == 0) return zeros({}, base.dtype(), base.device());
  return n * pow(base, n.is_complex() ? Scalar(n.to<complex128>() - 1.0) : n.to<double>() - 1);
}

Tensor pow_exponent_slope(const Operand& base, const Tensor& exponent, DType dtype) {
  const Tensor away_from_zero = where(equal(base, 0), 1, base);
  const Tensor logarithm =
      log(to_dtype(away_from_zero, promote_types(away_from_zero.dtype(), dtype)));
  return pow(base, exponent) * to_dtype(logarithm, dtype);
}

Tensor exp_share(const Operand& x1, const Operand& x2) {
  return sigmoid(where(isinf(x1) & equal(x1, x2), 0, subtract(x1, x2)));
}

Tensor share_if_greater(const Tensor& g, const Operand& x1, const Operand& x2) {
  return where(less(x1, x2), 0, where(equal(x1, x2), 0.5 * g, g));
}

}  // namespace argand::derivative
