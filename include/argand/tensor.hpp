#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <type_traits>

#include "argand/device.hpp"
#include "argand/dtype.hpp"
#include "argand/scalar.hpp"
#include "argand/shape.hpp"

namespace argand {

struct TensorImpl;

/// A handle to a strided, mutable array. Copying a `Tensor` shares its elements; `copy` copies
/// them.
class Tensor {
 public:
  /// No tensor. Using it is an error, except to assign to it or to ask `defined()`.
  Tensor() = default;
  /// For Argand's own layers.
  explicit Tensor(std::shared_ptr<TensorImpl> impl) : impl_(std::move(impl)) {}

  bool defined() const { return impl_ != nullptr; }

  DType dtype() const;
  Device device() const;
  const Shape& shape() const;
  const Strides& strides() const;
  /// The length of one axis, which may be negative.
  std::int64_t shape(std::int64_t axis) const;
  int ndim() const { return shape().size(); }
  std::int64_t size() const { return shape().product(); }
  std::int64_t nbytes() const { return size() * itemsize(dtype()); }
  bool is_complex() const { return argand::is_complex(dtype()); }
  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const;
  /// False for broadcast views and for memory that its owner lent read-only.
  bool is_writable() const;

  /// The first element; the others follow by `strides()`. `T` must match the dtype, and be `const`
  /// for a read-only tensor. Inside a `Fuse` scope, ask again after each op on the tensor. It must
  /// be on `device`, in whose memory the address lies.
  template <Element T>
  T* data(Device device = Device::cpu) const {
    return static_cast<T*>(typed_data(dtype_of<T>, !std::is_const_v<T>, device));
  }

  /// The value of a tensor with one element.
  Scalar item() const;

  /// The value of a tensor with one element, as `T`. Throws `OverflowError` if `T` cannot hold it.
  template <Element T>
  T item() const {
    return item().to<T>();
  }

  /// Whether gradients flow to or through this tensor. See <argand/autograd.hpp>.
  bool requires_grad() const;
  /// Asks `backward` to accumulate this tensor's gradient in `grad()`.
  const Tensor& requires_grad_(bool required = true) const;
  /// The accumulated gradient, undefined if there is none.
  Tensor grad() const;
  /// Replaces the accumulated gradient. An undefined tensor clears it.
  void set_grad(const Tensor& gradient) const;
  /// Accumulates gradients in the tensors that this one came from. A real scalar needs no
  /// cotangent.
  void backward(const Tensor& cotangent = {}, bool retain_graph = false) const;
  /// A view of the same elements through which no gradient flows.
  Tensor detach() const;

  /// For Argand's own layers and bindings.
  TensorImpl& impl() const {
    if (!defined()) fail_undefined();
    return *impl_;
  }
  /// For Argand's own layers.
  const std::shared_ptr<TensorImpl>& shared_impl() const { return impl_; }

 private:
  void* typed_data(DType expected, bool for_writing, Device device) const;
  [[noreturn]] static void fail_undefined();

  std::shared_ptr<TensorImpl> impl_;
};

/// An argument that is a tensor or a weak number. It borrows the tensor, so do not keep it.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  template <std::convertible_to<Scalar> T>
  Operand(const T& number) : scalar_(number) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar scalar_;
};

/// The values in aligned columns, with the middle of a large tensor left out.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace argand
