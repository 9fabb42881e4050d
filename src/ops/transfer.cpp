#include "argand/backend.hpp"
#include "argand/cast.hpp"
#include "autograd/record.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"

namespace argand {
namespace {

/// Whether the elements fill a range of memory, in some order of the axes.
bool has_no_gaps(const Tensor& x) {
  return x.is_contiguous() || x.strides() == dense_strides(x.shape(), memory_order(x.strides()));
}

/// One of the two devices is the CPU.
Tensor transferred(const Tensor& x, Device device) {
  const Tensor dense = has_no_gaps(x) ? x : copy(x);
  View to = new_view("to_device", x.shape(), x.dtype(), device);
  if (!dense.is_contiguous()) to.strides = dense.strides();
  to.storage->allocate();
  const View& from = engine::read(dense);
  if (x.size() == 0) return make_tensor(std::move(to));
  if (device == Device::cpu) {
    backend_of(from.device()).download(to.data(), from.address(), x.nbytes());
  } else {
    backend_of(device).upload(to.address(), from.data(), x.nbytes());
  }
  return make_tensor(std::move(to));
}

}  // namespace

Tensor to_device(const Tensor& x, Device device) {
  const Device origin = x.device();
  if (origin == device) return x;
  if (origin != Device::cpu && device != Device::cpu)
    return to_device(to_device(x, Device::cpu), device);
  Tensor result = transferred(x.detach(), device);
  if (autograd::records({x})) {
    autograd::record("to_device", {x}, {result}, {}, [origin](autograd::Backward& pass) {
      pass.give(0, to_device(pass.grad(), origin));
    });
  }
  return result;
}

}  // namespace argand
