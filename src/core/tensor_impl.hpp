#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "argand/tensor.hpp"
#include "core/view.hpp"

namespace argand {

namespace autograd {

struct Node;
struct Origin;

/// A place in the gradient graph: one output of a node.
struct Edge {
  explicit operator bool() const { return node != nullptr; }
  bool operator==(const Edge&) const = default;

  std::shared_ptr<Node> node;
  int output = 0;
};

/// Where a tensor's values came from. Read it through `edge_of`, which knows when it is stale.
struct History {
  Edge edge;
  /// When the edge was set: the storage's version, or for a view, its base's node's sequence.
  std::uint64_t stamp = 0;
  /// How to compute the values again, if that is cheap.
  std::shared_ptr<Origin> origin;
};

}  // namespace autograd

struct TensorImpl {
  TensorImpl(View&& elements, bool is_writable) : view(std::move(elements)), writable(is_writable) {
    ++view.storage->tensors;
  }
  TensorImpl(const TensorImpl&) = delete;
  TensorImpl& operator=(const TensorImpl&) = delete;
  ~TensorImpl() { --view.storage->tensors; }

  bool requires_grad() const {
    return (base != nullptr ? base->history : history).edge.node != nullptr;
  }

  const View view;
  const bool writable;
  /// For a view, the tensor that is no view and whose elements it shows.
  std::shared_ptr<TensorImpl> base;
  autograd::History history;
};

/// The tensor's layout. To reach its elements, go through `engine::read` or `engine::write`.
inline const View& view_of(const Tensor& tensor) { return tensor.impl().view; }

inline Tensor make_tensor(View view, bool writable = true) {
  return Tensor(std::make_shared<TensorImpl>(std::move(view), writable));
}

/// A row-major tensor whose memory is allocated, uninitialised and ready to write through
/// `view_of`.
Tensor allocate_tensor(std::string_view op, const Shape& shape, DType dtype,
                       Device device = Device::cpu);

/// A tensor over memory that `owner` keeps alive. `first` is the element at index 0. It is
/// read-only if its elements may overlap each other.
Tensor wrap_memory(std::string_view op, void* first, DType dtype, const Shape& shape,
                   const Strides& strides, bool writable, std::unique_ptr<MemoryOwner> owner,
                   Device device = Device::cpu);

/// Throws, naming `op`, if `tensor` is read-only.
void require_writable(std::string_view op, const Tensor& tensor);

}  // namespace argand
