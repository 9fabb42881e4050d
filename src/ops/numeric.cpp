#include "argand/numeric.hpp"

#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/matmul.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/apply.hpp"
#include "ops/at_precision.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

using engine::Op;

/// False for no bound, and for a number beyond its end of an integer dtype's range.
bool can_bind(const std::optional<Operand>& bound, DType dtype, bool is_low) {
  if (!bound) return false;
  if (bound->is_tensor() || !is_integer(dtype) || !is_integer(bound->scalar().dtype())) return true;
  return !bound->scalar().overflows(dtype) || (bound->scalar().to<double>() < 0) != is_low;
}

}  // namespace

Tensor clip(const Tensor& x, const std::optional<Operand>& low,
            const std::optional<Operand>& high) {
  const DType dtype = common_type({x, low.value_or(false), high.value_or(false)});
  if (is_complex(dtype)) fail_unordered("clip", dtype);
  const bool has_low = can_bind(low, dtype, true);
  if (!can_bind(high, dtype, false)) return has_low ? maximum(x, *low) : copy(x);
  return has_low ? apply(Op::clip, {x, *low, *high}) : minimum(x, *high);
}

Tensor round(const Tensor& x, int decimals) {
  if (decimals == 0 || (decimals > 0 && !is_inexact(x.dtype()))) return round(x);
  const double scale = std::pow(10.0, std::min(std::abs(static_cast<double>(decimals)), 308.0));
  const auto round_part = [&](const Tensor& part) {
    const Tensor wide = to_dtype(part, DType::float64);
    if (decimals < 0) return to_dtype(round(wide / scale) * scale, part.dtype());
    // A value too large to scale has no digits to lose.
    const Tensor scaled = wide * scale;
    return to_dtype(where(abs(scaled) < 0x1p52, round(scaled) / scale, wide), part.dtype());
  };
  return fuse([&] {
    return x.is_complex() ? complex(round_part(real(x)), round_part(imag(x))) : round_part(x);
  });
}

Tensor lerp(const Operand& start, const Operand& end, const Operand& weight) {
  const DType dtype = floating_type(common_type({start, end, weight}));
  return fuse([&] {
    const Tensor a = at_precision(start, dtype);
    const Tensor b = at_precision(end, dtype);
    // It steps from the nearer end, and by halves, whose difference cannot overflow.
    if (!weight.is_tensor() && !is_complex(weight.scalar().dtype())) {
      const auto w = weight.scalar().to<double>();
      return to_dtype(
          w < 0.5 ? apply(Op::lerp, {a, 2 * w, b}) : apply(Op::lerp, {b, 2 * (1 - w), a}), dtype);
    }
    const Tensor w = at_precision(weight, dtype);
    const Tensor is_early = real(w) < 0.5;
    const Tensor halves = 2 * where(is_early, w, w - 1);
    return to_dtype(where(is_early, a, b) + halves * (0.5 * b - 0.5 * a), dtype);
  });
}

Tensor isclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
  const DType dtype = floating_type(common_type({a, b}));
  return fuse([&] {
    const Tensor x = at_precision(a, dtype).detach();
    const Tensor y = at_precision(b, dtype).detach();
    // The modulus of a finite complex value may overflow, but not that of a small part of it.
    const Tensor close = ((abs(x - y) <= atol + abs(rtol * y)) & isfinite(y)) | (x == y);
    return equal_nan ? close | (isnan(x) & isnan(y)) : close;
  });
}

bool allclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan) {
  return fuse([&] { return all(isclose(a, b, rtol, atol, equal_nan)); }).item<bool>();
}

Tensor nan_to_num(const Tensor& x, double nan, std::optional<double> posinf,
                  std::optional<double> neginf) {
  if (!is_inexact(x.dtype())) return copy(x);
  const FloatFormat& format = float_format(x.dtype());
  const auto repair = [&](const Tensor& part) {
    if (!posinf && !neginf) return apply(Op::nan_to_num, {part, nan, format.max});
    const Tensor bound = where(part > 0, to_tensor(posinf.value_or(format.max), part.dtype()),
                               to_tensor(neginf.value_or(format.lowest), part.dtype()));
    return where(isnan(part), nan, where(isinf(part), bound, part));
  };
  return fuse([&] {
    if (!x.is_complex()) return repair(x);
    const Tensor parts = repair(view_as_real(x));
    return view_as_complex(parts.strides().back() == 1 ? parts : ascontiguousarray(parts));
  });
}

Tensor vdot(const Tensor& a, const Tensor& b) {
  if (a.size() != b.size())
    fail("vdot", "shapes ", a.shape(), " and ", b.shape(), " differ in size");
  return vecdot(ravel(a), ravel(b));
}

Tensor outer(const Tensor& a, const Tensor& b) { return reshape(a, {a.size(), 1}) * ravel(b); }

Tensor kron(const Tensor& a, const Tensor& b) {
  Shape blocks;
  Shape within;
  Shape shape;
  for (int axis = -std::max(a.ndim(), b.ndim()); axis < 0; ++axis) {
    const auto length = [axis](const Tensor& x) { return axis < -x.ndim() ? 1 : x.shape(axis); };
    for (const bool is_block : {true, false}) {
      blocks.push_back(is_block ? length(a) : 1);
      within.push_back(is_block ? 1 : length(b));
    }
    shape.push_back(0);
    if (__builtin_mul_overflow(length(a), length(b), &shape.back())) {
      fail("kron", "the product of shapes ", a.shape(), " and ", b.shape(), " is too large");
    }
  }
  return reshape(reshape(a, blocks) * reshape(b, within), shape);
}

Tensor real_if_close(const Tensor& x, double tol) {
  if (!x.is_complex()) return x;
  const double limit = tol > 1 ? tol * float_format(x.dtype()).eps : tol;
  return fuse([&] { return all(abs(imag(x)) < limit); }).item<bool>() ? real(x) : x;
}

}  // namespace argand
