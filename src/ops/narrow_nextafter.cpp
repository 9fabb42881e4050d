#include "ops/narrow_nextafter.hpp"

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"

namespace argand {

Tensor narrow_nextafter(const Operand& x1, const Operand& x2, DType dtype) {
  const FloatFormat& format = float_format(dtype);
  const auto as_float = [&](const Operand& x) {
    if (x.is_tensor()) return to_dtype(x.tensor().detach(), DType::float32);
    // A number is rounded to the dtype, unless it lies beyond it and so can only be a direction.
    const bool fits = !x.scalar().overflows(dtype);
    const Device device = (x1.is_tensor() ? x1 : x2).tensor().device();
    return to_dtype(full({}, x.scalar(), fits ? dtype : DType::float32, device), DType::float32);
  };
  return fuse([&] {
    const Tensor from = as_float(x1);
    const Tensor toward = as_float(x2);
    const Tensor magnitude = abs(from);
    // Between 9/16 and 9/8 of the gap to either neighbour, so the sum rounds to that neighbour.
    const Tensor step = maximum(magnitude * (0.5625 * format.eps), format.smallest_subnormal);
    const Tensor is_outward = (from == 0) | ((from < toward) ^ (from < 0));
    const Tensor inward = where(isinf(from), format.max, magnitude - step);
    const Tensor next =
        copysign(where(is_outward, magnitude + step, inward), where(from == 0, toward, from));
    return astype(where((from == toward) | isnan(toward), toward, next), dtype);
  });
}

}  // namespace argand
