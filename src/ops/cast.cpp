#include "argand/cast.hpp"

#include <array>

#include "argand/views.hpp"
#include "autograd/aliasing.hpp"
#include "core/tensor_impl.hpp"
#include "engine/step.hpp"
#include "ops/cast_range.hpp"
#include "ops/host_numbers.hpp"
#include "ops/signature.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

/// Rounding counts as the identity.
Tensor converted(std::string_view op, const Tensor& x, View output, bool saturate = false) {
  Tensor result = make_tensor(std::move(output));
  submit_conversion(x, view_of(result), true, saturate);
  if (autograd::records({x}) && is_inexact(result.dtype()))
    autograd::record(op, {x}, {result}, {},
                     [](autograd::Backward& pass) { pass.give(0, pass.grad()); });
  return result;
}

void overwrite(const Tensor& target, const Operand& source) {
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

}  // namespace

Tensor astype(const Tensor& x, DType dtype, const CastOptions& options) {
  if (x.dtype() == dtype && !options.copy && !options.saturate) return x;
  require_keeps_imaginary("astype", x.dtype(), dtype);
  if (options.checked) require_in_range("astype", x, dtype);
  if (options.saturate) {
    if (auto clamped = cast_by_clamping(x, dtype)) return *clamped;
  }
  return converted("astype", x, result_view("astype", std::array{Operand(x)}, dtype),
                   options.saturate);
}

Tensor to_dtype(const Tensor& x, DType dtype) { return astype(x, dtype, {.copy = false}); }

Tensor copy(const Tensor& x) {
  return converted("copy", x, new_view("copy", x.shape(), x.dtype(), x.device()));
}

Tensor ascontiguousarray(const Tensor& x) { return x.is_contiguous() ? x : copy(x); }

void assign(const Tensor& target, const Operand& source) {
  if (source.is_tensor() && source.tensor().ndim() > target.ndim() &&
      source.tensor().shape(0) == 1) {
    return assign(target, select(source.tensor(), 0, 0));
  }
  if (target.device() != Device::cpu && is_host_number(source))
    return assign(target, to_device(source.tensor(), target.device()));
  require_assignable("assign", target, source);
  if (autograd::records({target, source}) && is_inexact(target.dtype())) {
    autograd::record_write("assign", target, source, [&] { overwrite(target, source); });
  } else {
    overwrite(target, source);
  }
}

}  // namespace argand
