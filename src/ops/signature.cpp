#include "ops/signature.hpp"

#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"

namespace argand {
namespace {

using engine::Op;
using engine::OpInfo;

[[noreturn]] void fail_kind(const OpInfo& row, DType dtype) {
  const bool orders = (row.op >= Op::less && row.op <= Op::greater_equal) ||
                      (row.op >= Op::maximum && row.op <= Op::fmin);
  if (orders) fail_unordered(row.name, dtype);
  fail<TypeError>(row.name, "it takes ", row.kinds.real ? "real" : "integer", " operands, not ",
                  dtype);
}

/// The narrowest dtype of a kind that the op takes and that holds `dtype`.
DType lift(const OpInfo& row, DType dtype) {
  if (row.kinds.contains(dtype)) return dtype;
  if (!row.kinds.integer && !row.kinds.real && row.kinds.boolean) return DType::bool_;
  if (is_inexact(dtype)) fail_kind(row, dtype);
  return row.kinds.integer ? DType::int8 : DType::float64;
}

/// Whether float32 would turn a component of the number into infinity, 0 or a subnormal.
bool needs_double(const Scalar& number) {
  if (!is_inexact(number.dtype())) return false;
  const auto out_of_range = [](double value) {
    using Limits = std::numeric_limits<float>;
    return std::isfinite(value) && value != 0 &&
           (std::abs(value) > Limits::max() || std::abs(value) < Limits::min());
  };
  if (const auto* real = std::get_if<double>(&number.value())) return out_of_range(*real);
  const auto value = std::get<complex128>(number.value());
  return out_of_range(value.real()) || out_of_range(value.imag());
}

}  // namespace

void fail_unordered(std::string_view op, DType dtype) {
  fail<TypeError>(
      op, dtype,
      " values have no order; use their abs(z), real(z) or angle(z). To sort by modulus, "
      "write take_along_axis(z, argsort(abs(z)), axis=-1)");
}

DType promote_operands(Operands operands) {
  DType dtype = DType::bool_;
  for (const Operand& operand : operands) {
    if (operand.is_tensor()) dtype = promote_types(dtype, operand.tensor().dtype());
  }
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) dtype = promote_types(dtype, operand.scalar());
  }
  return dtype;
}

Signature signature_of(Op op, Operands operands) {
  const OpInfo& row = info(op);
  const Operands values = op == Op::where ? operands.subspan(1) : operands;
  const DType promoted = lift(row, promote_operands(values));
  Signature signature{promoted, compute_type(promoted), result_type(row.result, promoted)};
  for (const Operand& operand : values) {
    if (operand.is_tensor()) continue;
    const Scalar& number = operand.scalar();
    if (is_integer(promoted) && number.overflows(promoted)) {
      if (row.result != engine::ResultRule::boolean) {
        fail<OverflowError>(row.name, "the number ", number, " does not fit ", promoted);
      }
      signature.compute = promote_types(promoted, number.dtype());
    } else if (is_inexact(promoted) && op != Op::nextafter && needs_double(number)) {
      signature.compute = promote_types(promoted, DType::float64);
    }
  }
  return signature;
}

View result_view(std::string_view op, Operands operands, DType dtype) {
  const View* first = nullptr;
  Shape shape;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) continue;
    const View& view = view_of(operand.tensor());
    if (first == nullptr) {
      first = &view;
      shape = view.shape;
    }
    require_same_device(op, first->device(), view.device());
    if (view.shape != shape) shape = broadcast_shapes(op, shape, view.shape);
  }
  View result = new_view(op, shape, dtype, first != nullptr ? first->device() : Device::cpu);
  if (shape.size() < 2) return result;

  const View* model = nullptr;
  for (const Operand& operand : operands) {
    if (!operand.is_tensor()) continue;
    const View& view = view_of(operand.tensor());
    if (view.shape != shape) continue;
    if (is_contiguous(shape, view.strides)) return result;
    if (model == nullptr && !may_self_overlap(shape, view.strides)) model = &view;
  }
  if (model != nullptr) result.strides = dense_strides(shape, memory_order(model->strides));
  return result;
}

}  // namespace argand
