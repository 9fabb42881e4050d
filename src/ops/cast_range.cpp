#include "ops/cast_range.hpp"

#include <cmath>
#include <utility>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/type_info.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

/// A bound that the dtype of `x` cannot hold is one that no value passes.
Tensor clamp_between(Tensor x, const Scalar& least, const Scalar& greatest) {
  if (!least.overflows(x.dtype())) x = maximum(x, least);
  return greatest.overflows(x.dtype()) ? x : minimum(x, greatest);
}

}  // namespace

std::optional<Tensor> cast_by_clamping(const Tensor& x, DType dtype) {
  if (is_integer(dtype) && is_integer(x.dtype())) {
    const IntegerInfo range = iinfo(dtype);
    return fuse([&] { return astype(clamp_between(x, range.min, range.max), dtype); });
  }
  const bool is_encoded = is_narrow(dtype) && real_type(dtype) != real_type(x.dtype());
  if (!is_inexact(dtype) || is_encoded || !float_format(dtype).has_infinity) return std::nullopt;
  const FloatFormat& format = float_format(dtype);
  const auto clamp = [&](const Tensor& part) {
    return clamp_between(part, format.lowest, format.max);
  };
  return fuse([&] {
    const Tensor y = to_dtype(x, dtype);
    return y.is_complex() ? complex(clamp(real(y)), clamp(imag(y))) : clamp(y);
  });
}

void require_in_range(std::string_view op, const Tensor& x, DType dtype) {
  const bool holds_all = promote_types(x.dtype(), dtype) == dtype && !Scalar(0).overflows(dtype);
  if (holds_all || x.size() == 0) return;
  if (x.is_complex() && !is_complex(dtype) && any(imag(x)).item<bool>()) {
    fail<OverflowError>(op, "a value has an imaginary part, which ", dtype, " cannot hold");
  }
  const Tensor parts = x.is_complex() ? view_as_real(x.detach()) : x.detach();

  // Rounding keeps order, so only the extremes can overflow. Returns whether they are finite.
  const auto check_extremes = [&](const auto& make_values) {
    const auto [least, greatest] = fuse([&] {
      const Tensor values = make_values();
      return std::pair(min(values), max(values));
    });
    bool are_finite = true;
    for (const Scalar& value : {least.item(), greatest.item()}) {
      if (value.overflows(dtype))
        fail<OverflowError>(op, "the value ", value, " overflows ", dtype);
      are_finite = are_finite && std::isfinite(value.to<double>());
    }
    return are_finite;
  };
  // A NaN or an infinity that `dtype` can hold hides the other values. Every dtype holds 1.
  if (check_extremes([&] { return Tensor(parts); })) return;
  if (check_extremes([&] { return where(isnan(parts), 1, parts); })) return;
  check_extremes([&] { return where(isfinite(parts), parts, 1); });
}

}  // namespace argand
