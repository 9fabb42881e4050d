#include "ops/write.hpp"

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/step.hpp"

namespace argand {

void submit_conversion(const Operand& source, const View& output, bool is_new, bool saturate) {
  engine::Step step(engine::StepKind::convert, output.shape);
  step.compute = output.dtype;
  step.saturate = saturate;
  if (source.is_tensor()) {
    step.add_input(view_of(source.tensor()));
  } else {
    step.add_input(source.scalar());
  }
  step.set_output(output, is_new);
  engine::submit(step);
}

void require_keeps_imaginary(std::string_view op, DType from, DType to) {
  if (is_complex(from) && !is_complex(to) && to != DType::bool_) {
    fail<TypeError>(op, "converting ", from, " to ", to,
                    " would lose the imaginary part; take real(z) or abs(z) first");
  }
}

void require_fits(std::string_view op, const Scalar& number, DType dtype) {
  require_keeps_imaginary(op, number.dtype(), dtype);
  if (is_integer(dtype) && number.overflows(dtype)) {
    fail<OverflowError>(op, "the number ", number, " does not fit ", dtype);
  }
}

void require_assignable(std::string_view op, const Tensor& target, const Operand& source) {
  require_writable(op, target);
  if (source.is_tensor()) require_same_device(op, target.device(), source.tensor().device());
  if (source.is_tensor() && !broadcasts_to(source.tensor().shape(), target.shape())) {
    fail(op, "shape ", source.tensor().shape(), " does not broadcast to the target's shape ",
         target.shape());
  }
}

bool same_elements(const Tensor& a, const Tensor& b) {
  const View& x = view_of(a);
  const View& y = view_of(b);
  return x.storage == y.storage && x.offset == y.offset && x.dtype == y.dtype &&
         x.shape == y.shape && x.strides == y.strides;
}

bool overlaps_out_of_step(const Tensor& target, const Operand& source) {
  return source.is_tensor() && may_overlap(view_of(target), view_of(source.tensor())) &&
         !same_elements(target, source.tensor());
}

}  // namespace argand
