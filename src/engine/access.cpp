#include "engine/access.hpp"

#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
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
  settle(*view.storage, true);
  ++view.storage->version;
  return view;
}

}  // namespace engine

void* Tensor::typed_data(DType expected, bool for_writing) const {
  if (expected != dtype()) {
    fail<TypeError>("data", "the tensor holds ", dtype(), ", but ", expected, " was asked for");
  }
  return (for_writing ? engine::write("data", *this) : engine::read(*this)).data();
}

Scalar Tensor::item() const {
  if (size() != 1) fail("item", "the tensor must have one element, but its shape is ", shape());
  return Scalar::load(dtype(), engine::read(*this).data());
}

}  // namespace argand
