#include "argand/elementwise.hpp"

#include <array>
#include <optional>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
#include "engine/step.hpp"
#include "ops/apply.hpp"
#include "ops/composed_rows.hpp"
#include "ops/elementwise_derivatives.hpp"
#include "ops/host_numbers.hpp"
#include "ops/narrow_nextafter.hpp"
#include "ops/signature.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

using engine::Op;

/// A number is compared with 16-bit floats at their precision, as in NumPy, so that `x == 0.1` can
/// hold. Arithmetic keeps more of it.
Scalar as_operand(const Scalar& number, const Signature& signature) {
  const DType part = real_type(signature.promoted);
  if (signature.result != DType::bool_ || !is_narrow(part) || itemsize(part) != 2) return number;
  engine::Constant element;
  number.store(signature.promoted, element.data());
  return Scalar::load(signature.promoted, element.data());
}

void submit(Op op, Operands operands, const Signature& signature, const View& output, bool is_new) {
  engine::Step step(engine::StepKind::apply, output.shape);
  step.op = op;
  step.compute = signature.compute;
  step.result = signature.result;
  for (const Operand& operand : operands) {
    if (operand.is_tensor()) {
      step.add_input(view_of(operand.tensor()));
    } else {
      step.add_input(as_operand(operand.scalar(), signature));
    }
  }
  step.set_output(output, is_new);
  engine::submit(step);
}

/// Powers that are quicker, and no less accurate, as other ops.
std::optional<Tensor> simple_power(const Operand& base, const Operand& exponent, DType dtype) {
  if (exponent.is_tensor()) {
    if (is_integer(dtype) && any(less(exponent, 0)).item<bool>())
      fail("pow", "an integer to a negative power is not an integer; convert it to a float");
    return std::nullopt;
  }
  const Scalar& n = exponent.scalar();
  if (is_integer(dtype) && n.to<double>() < 0) {
    fail("pow", "an integer to the negative power ", n,
         " is not an integer; convert it to a float");
  }
  if (!base.is_tensor() || base.tensor().dtype() != dtype || is_narrow(dtype)) return std::nullopt;
  const Tensor& x = base.tensor();
  if (n == 2) return square(x);
  if (n == 1) return positive(x);
  if (n == -1) return reciprocal(x);
  if (n == 3) return fuse([&] { return square(x) * x; });
  if (n == 4) return fuse([&] { return square(square(x)); });
  if (n == 0.5 && is_complex(dtype)) return sqrt(x);
  return std::nullopt;
}

/// Compares a signed integer with a uint64 exactly, which their common float64 cannot.
std::optional<Tensor> compare_across_signs(Op op, Operands operands, DType compute) {
  const auto dtype = [](const Operand& x) {
    return x.is_tensor() ? x.tensor().dtype() : x.scalar().dtype();
  };
  if (compute != DType::float64 || operands.size() != 2 || !is_integer(dtype(operands[0])) ||
      !is_integer(dtype(operands[1]))) {
    return std::nullopt;
  }
  return fuse([&] {
    const auto as_unsigned = [](const Operand& x) {
      return to_dtype(x.is_tensor() ? x.tensor() : full({}, x.scalar()), DType::uint64);
    };
    const bool first_is_signed = dtype(operands[0]) != DType::uint64;
    const Tensor if_negative = first_is_signed ? apply(op, {-1, 0}) : apply(op, {0, -1});
    return where(less(operands[first_is_signed ? 0 : 1], 0), if_negative,
                 apply(op, {as_unsigned(operands[0]), as_unsigned(operands[1])}));
  });
}

/// Bool, then integers, then reals, then complex numbers.
int kind_rank(DType dtype) {
  return is_inexact(dtype) ? 2 + static_cast<int>(is_complex(dtype))
                           : static_cast<int>(is_integer(dtype));
}

void require_kind_fits(Op op, DType result, const Tensor& target) {
  if (kind_rank(result) > kind_rank(target.dtype())) {
    fail<TypeError>(info(op).name, "a ", result, " result cannot be written in place to a ",
                    target.dtype(), " tensor; write x = x op y instead");
  }
}

Tensor compute(Op op, Operands operands, const Signature& signature) {
  if (op == Op::nextafter && is_narrow(signature.result)) {
    const NoGrad no_grad;
    return narrow_nextafter(operands[0], operands[1], signature.result);
  }
  Tensor result = make_tensor(result_view(info(op).name, operands, signature.result));
  submit(op, operands, signature, view_of(result), true);
  return result;
}

/// `target = op(target, x)` as two recorded steps. The first may save its operands, so it gets
/// copies of those that the second overwrites. Fusion drops the copies that are not saved.
void record_in_place(Op op, const Tensor& target, const Operand& x) {
  const Fuse scope;
  if (op == Op::add || op == Op::subtract) return assign(target, apply(op, {target, x}));
  const bool shares_memory =
      x.is_tensor() && view_of(x.tensor()).storage == view_of(target).storage;
  const Tensor other = shares_memory ? copy(x.tensor()) : Tensor();
  assign(target, apply(op, {copy(target), shares_memory ? other : x}));
}

}  // namespace

Tensor apply(Op op, Operands operands) {
  if (const auto device = device_for_host_numbers(operands)) [[unlikely]]
    return apply_on(*device, op, operands);
  const Signature signature = signature_of(op, operands);
  if (op == Op::pow) {
    if (auto result = simple_power(operands[0], operands[1], signature.result)) return *result;
  } else if (has_composed_form(op)) {
    if (Tensor result = compose_if_needed(op, operands, signature.result); result.defined())
      return result;
  } else if (signature.result == DType::bool_) {
    if (auto result = compare_across_signs(op, operands, signature.compute)) return *result;
  }
  Tensor result = compute(op, operands, signature);
  if (autograd::records(operands)) record_elementwise(op, operands, result);
  return result;
}

void apply_into(Op op, Operands operands, const Tensor& target) {
  const Fuse scope;
  const Tensor result = apply(op, operands);
  require_assignable(info(op).name, target, result);
  require_kind_fits(op, result.dtype(), target);
  assign(target, result);
}

void apply_in_place(Op op, const Tensor& target, const Operand& x) {
  const std::string_view name = info(op).name;
  const std::array<Operand, 2> operands{target, x};
  if (is_host_number(x) && target.device() != Device::cpu) [[unlikely]]
    return apply_in_place(op, target, to_device(x.tensor(), target.device()));
  const Signature signature = signature_of(op, operands);
  require_assignable(name, target, x);
  require_kind_fits(op, signature.result, target);
  if (autograd::records({target, x})) {
    record_in_place(op, target, x);
  } else if (op == Op::pow || overlaps_out_of_step(target, x) ||
             engine::refuses_nan(target.dtype())) {
    assign(target, apply(op, {target, x}));
  } else {
    submit(op, operands, signature, view_of(target), false);
  }
}

#define ARGAND_ROW(name, ...) \
  Tensor name(const Operand& x) { return apply(Op::name, {x}); }
ARGAND_UNARY_OPS(ARGAND_ROW)
#undef ARGAND_ROW

#define ARGAND_ROW(name, ...) \
  Tensor name(const Operand& x1, const Operand& x2) { return apply(Op::name, {x1, x2}); }
ARGAND_BINARY_OPS(ARGAND_ROW)
#undef ARGAND_ROW

Tensor where(const Operand& condition, const Operand& x1, const Operand& x2) {
  return apply(Op::where, {condition, x1, x2});
}

#define ARGAND_IN_PLACE(symbol, op)                                       \
  const Tensor& operator symbol(const Tensor& target, const Operand& x) { \
    apply_in_place(Op::op, target, x);                                    \
    return target;                                                        \
  }
ARGAND_IN_PLACE(+=, add)
ARGAND_IN_PLACE(-=, subtract)
ARGAND_IN_PLACE(*=, multiply)
ARGAND_IN_PLACE(/=, divide)
#undef ARGAND_IN_PLACE

}  // namespace argand
