#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "argand/dtype.hpp"
#include "argand/shape.hpp"
#include "core/device.hpp"
#include "core/storage.hpp"

namespace argand {

[[noreturn, gnu::cold]] void fail_out_of_reach(Device holder, Device user);

/// Where a tensor's elements lie. It is all that a back end sees of a tensor.
struct View {
  std::shared_ptr<Storage> storage;
  std::int64_t offset = 0;  ///< Bytes from the storage's start to the first element.
  DType dtype = DType::float32;
  Shape shape;
  Strides strides;

  /// The first element, for code that runs on `user`. Throws if the elements are elsewhere, so that
  /// no kernel can follow another device's pointer.
  std::byte* data(Device user = Device::cpu) const {
    if (user != device()) [[unlikely]]
      fail_out_of_reach(device(), user);
    return address();
  }
  template <class T>
  T* as(Device user = Device::cpu) const {
    return reinterpret_cast<T*>(data(user));
  }
  /// The first element, wherever it is: to compare or to hand on.
  std::byte* address() const { return storage->data() + offset; }
  Device device() const { return storage->device(); }
};

/// A row-major view of new storage, not yet allocated. Throws, naming `op`, for an invalid shape.
View new_view(std::string_view op, const Shape& shape, DType dtype, Device device);

/// The bytes that a layout reaches, measured from its first element.
struct ByteRange {
  std::int64_t begin;
  std::int64_t end;
};
ByteRange byte_range(const Shape& shape, const Strides& strides, DType dtype);

/// False only if the views share no byte.
bool may_overlap(const View& a, const View& b);

/// The real (0) or imaginary (1) parts of a complex view.
View part_view(const View& view, int part);

}  // namespace argand
