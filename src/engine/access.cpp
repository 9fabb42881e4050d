#include "engine/access.hpp"

#include <algorithm>

#include "argand/backend.hpp"
#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
#include "engine/observer.hpp"
#include "engine/queue.hpp"

namespace argand {
namespace engine {

const View& read(const Tensor& tensor) {
  const View& view = view_of(tensor);
  settle(*view.storage, false);
  return view;
}

const View& write(std::string_view op, const Tensor& tensor) {
  require_writable(op, tensor);
  const View& view = view_of(tensor);
  AccessObserver::report(*view.storage, true);
  settle(*view.storage, true);
  view.storage->count_write();
  return view;
}

Tensor queued_conjugate(const Tensor& tensor) {
  const View& view = view_of(tensor);
  if (view.storage->queued_writes != 1 || !tensor.is_complex()) return {};
  Tensor source;
  inspect_queue([&](std::span<const Step> steps) {
    const auto writer_of = [](const Storage* storage) {
      return [storage](const Step& step) { return step.output.storage == storage; };
    };
    const auto step = std::ranges::find_if(steps, writer_of(view.storage.get()));
    if (step == steps.end() || step->kind != StepKind::apply || step->op != Op::conj) return;
    const Port& input = step->inputs[0];
    if (input.storage == nullptr || input.dtype != view.dtype || step->output.dtype != view.dtype ||
        input.strides != step->output.strides ||
        std::any_of(step, steps.end(), writer_of(input.storage))) {
      return;
    }
    source = make_tensor({input.storage->shared_from_this(), input.offset + view.offset, view.dtype,
                          view.shape, view.strides},
                         false);
  });
  return source;
}

}  // namespace engine

void* Tensor::typed_data(DType expected, bool for_writing, Device device) const {
  if (expected != dtype()) {
    fail<TypeError>("data", "the tensor holds ", dtype(), ", but ", expected, " was asked for");
  }
  return (for_writing ? engine::write("data", *this) : engine::read(*this)).data(device);
}

Scalar Tensor::item() const {
  if (size() != 1) fail("item", "the tensor must have one element, but its shape is ", shape());
  const View& view = engine::read(*this);
  if (view.device() == Device::cpu) return Scalar::load(dtype(), view.data());
  alignas(complex128) engine::Constant element;
  backend_of(view.device()).download(element.data(), view.address(), itemsize(dtype()));
  return Scalar::load(dtype(), element.data());
}

}  // namespace argand
