#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"

namespace argand {

DType Tensor::dtype() const { return impl().view.dtype; }
Device Tensor::device() const { return impl().view.device(); }
const Shape& Tensor::shape() const { return impl().view.shape; }
const Strides& Tensor::strides() const { return impl().view.strides; }
bool Tensor::is_contiguous() const { return argand::is_contiguous(shape(), strides()); }
bool Tensor::is_writable() const { return impl().writable; }

std::int64_t Tensor::shape(std::int64_t axis) const {
  return shape()[normalize_axis("shape", axis, ndim())];
}

void Tensor::fail_undefined() {
  fail("Tensor", "it is undefined: default-constructed or moved from");
}

Tensor allocate_tensor(std::string_view op, const Shape& shape, DType dtype, Device device) {
  View view = new_view(op, shape, dtype, device);
  view.storage->allocate();
  return Tensor(std::make_shared<TensorImpl>(std::move(view), true));
}

Tensor wrap_memory(std::string_view op, void* first, DType dtype, const Shape& shape,
                   const Strides& strides, bool writable, std::unique_ptr<MemoryOwner> owner,
                   Device device) {
  if (checked_nbytes(op, shape, dtype) == 0) return allocate_tensor(op, shape, dtype, device);
  if (strides.size() != shape.size()) fail(op, "strides ", strides, " do not match shape ", shape);
  const ByteRange range = byte_range(shape, strides, dtype);
  auto storage = std::make_shared<Storage>(static_cast<std::byte*>(first) + range.begin,
                                           range.end - range.begin, device, std::move(owner));
  return make_tensor({std::move(storage), -range.begin, dtype, shape, strides},
                     writable && !may_self_overlap(shape, strides));
}

void require_writable(std::string_view op, const Tensor& tensor) {
  if (!tensor.is_writable()) {
    fail(op, "the tensor of shape ", tensor.shape(),
         " is read-only, being a broadcast view or read-only memory; write to a copy");
  }
}

}  // namespace argand
