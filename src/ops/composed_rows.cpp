#include "ops/composed_rows.hpp"

#include <cmath>
#include <numbers>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "autograd/record.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

using engine::Op;

Device device_among(Operands operands) {
  for (const Operand& x : operands) {
    if (x.is_tensor() && x.tensor().device() != Device::cpu) return x.tensor().device();
  }
  return Device::cpu;
}

Tensor composed_cbrt(const Tensor& x) {
  const Tensor root = copysign(pow(abs(x), 1.0 / 3), x);
  // A third is not a float, so one step of Newton's method restores the last digits.
  const Tensor rough = root.detach();
  const Tensor step = (x.detach() / square(rough) - rough) / 3;
  return root + where(isfinite(step), step, -0.0);
}

Tensor composed_fmod(const Tensor& a, const Tensor& b) {
  // With one sign the remainder is exact.
  if (is_inexact(a.dtype())) return remainder(a, where(signbit(a) == less(b, 0), b, -b));
  const Tensor floored = remainder(a, b);
  return where((floored != 0) & (less(a, 0) != less(b, 0)), floored - b, floored);
}

Tensor composed_nan_to_num(const Tensor& x, const Operand& replacement, double limit) {
  const Tensor limited = std::isinf(limit) ? x : where(isinf(x), copysign(limit, x.detach()), x);
  return where(isnan(x), replacement, limited);
}

Tensor composed_row(Op op, Operands x, DType dtype) {
  const auto wide = [&](int i) { return to_tensor(x[i], compute_type(dtype), device_among(x)); };
  switch (op) {
    case Op::cbrt:
      return composed_cbrt(wide(0));
    case Op::exp2:
      return pow(2.0, x[0]);
    case Op::deg2rad:
      return multiply(x[0], std::numbers::pi / 180);
    case Op::rad2deg:
      return multiply(x[0], 180 / std::numbers::pi);
    case Op::fmod:
      return composed_fmod(wide(0), wide(1));
    case Op::heaviside:
      return where(equal(x[0], 0), x[1], maximum(sign(x[0]), 0));
    case Op::fmax:
      return where(greater_equal(x[0], x[1]) | isnan(x[1]), x[0], x[1]);
    case Op::fmin:
      return where(less_equal(x[0], x[1]) | isnan(x[1]), x[0], x[1]);
    case Op::clip:
      return minimum(maximum(x[0], x[1]), x[2]);
    case Op::nan_to_num:
      return composed_nan_to_num(x[0].tensor(), x[1], x[2].scalar().to<double>());
    case Op::lerp:
      return x[0] + x[1] * (multiply(0.5, x[2]) - multiply(0.5, x[0]));
    default:
      return {};
  }
}

}  // namespace

Tensor compose_if_needed(Op op, Operands operands, DType dtype) {
  const Device device = device_among(operands);
  const bool is_built_in = device == Device::cpu || device == Device::cuda;
  if (is_built_in && !(is_shortcut(op) && autograd::records(operands))) return {};
  return fuse([&] { return to_dtype(composed_row(op, operands, dtype), dtype); });
}

}  // namespace argand
