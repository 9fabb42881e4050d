#include "engine/step.hpp"

namespace argand::engine {

Step::Step(StepKind step_kind, const Shape& loop_shape)
    : kind(step_kind), loop_shape_(&loop_shape) {
  for (const std::int64_t length : loop_shape) {
    if (length != 1) shape.push_back(length);
  }
}

void Step::add_input(const View& view) { set_port(inputs[arity++], view); }

void Step::add_input(const Scalar& number) {
  inputs[arity].dtype = number.dtype();
  numbers[arity++] = number;
}

void Step::set_output(const View& view, bool is_new) {
  for (int i = 0; i < arity; ++i) {
    if (inputs[i].storage == nullptr) continue;
    require_same_device("elementwise op", inputs[i].storage->device(), view.device());
  }
  set_port(output, view);
  output_is_new = is_new;
}

View Step::view(const Port& port) const {
  return {port.storage->shared_from_this(), port.offset, port.dtype, shape, port.strides};
}

void Step::set_port(Port& port, const View& view) const {
  port.storage = view.storage.get();
  port.offset = view.offset;
  port.dtype = view.dtype;
  const int lead = loop_shape_->size() - view.shape.size();
  for (int axis = 0; axis < loop_shape_->size(); ++axis) {
    if ((*loop_shape_)[axis] == 1) continue;
    const bool broadcast = axis < lead || view.shape[axis - lead] == 1;
    port.strides.push_back(broadcast ? 0 : view.strides[axis - lead]);
  }
}

}  // namespace argand::engine
