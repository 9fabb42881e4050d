#include "argand/cast.hpp"

#include <array>

#include "argand/views.hpp"
#include "core/tensor_impl.hpp"
#include "engine/step.hpp"
#include "ops/cast_range.hpp"
#include "ops/signature.hpp"
#include "ops/write.hpp"

namespace argand {

Tensor astype(const Tensor& x, DType dtype, const CastOptions& options) {
  if (x.dtype() == dtype && !options.copy) return x;
  require_keeps_imaginary("astype", x.dtype(), dtype);
  if (options.checked) require_in_range("astype", x, dtype);
  Tensor result = make_tensor(result_view("astype", std::array{Operand(x)}, dtype));
  submit_conversion(x, view_of(result), true, options.saturate);
  return result;
}

Tensor to_dtype(const Tensor& x, DType dtype) { return astype(x, dtype, {.copy = false}); }

Tensor copy(const Tensor& x) {
  Tensor result = make_tensor(new_view("copy", x.shape(), x.dtype(), x.device()));
  submit_conversion(x, view_of(result), true);
  return result;
}

Tensor ascontiguousarray(const Tensor& x) { return x.is_contiguous() ? x : copy(x); }

void assign(const Tensor& target, const Operand& source) {
  if (source.is_tensor() && source.tensor().ndim() > target.ndim() &&
      source.tensor().shape(0) == 1) {
    return assign(target, select(source.tensor(), 0, 0));
  }
  require_assignable("assign", target, source);
  if (!source.is_tensor()) {
    require_fits("assign", source.scalar(), target.dtype());
    return submit_conversion(source, view_of(target), false);
  }
  const Tensor& values = source.tensor();
  require_keeps_imaginary("assign", values.dtype(), target.dtype());
  if (same_elements(target, values)) return;
  const bool may_fail = values.dtype() != target.dtype() && engine::refuses_nan(target.dtype());
  if (may_fail || overlaps_out_of_step(target, values)) {
    return submit_conversion(astype(values, target.dtype()), view_of(target), false);
  }
  submit_conversion(values, view_of(target), false);
}

}  // namespace argand
