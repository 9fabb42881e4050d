#include "ops/cast_range.hpp"

#include <cmath>
#include <utility>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"

namespace argand {

void require_in_range(std::string_view op, const Tensor& x, DType dtype) {
  if (x.size() == 0 || promote_types(x.dtype(), dtype) == dtype) return;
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
