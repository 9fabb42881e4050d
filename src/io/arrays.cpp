#include "argand/io_arrays.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "io/decode.hpp"
#include "io/json.hpp"
#include "io/shared_owner.hpp"

namespace argand {
namespace {

constexpr std::string_view op = "ArrayView";

Shape checked_shape(std::int64_t count, DType dtype, const std::optional<Shape>& shape) {
  if (!shape) return {count};
  if (checked_nbytes(op, *shape, dtype) != count * itemsize(dtype)) {
    fail(op, count, " values do not fill shape ", *shape);
  }
  return *shape;
}

Tensor borrow(const void* first, DType dtype, const Shape& shape, const Strides& strides) {
  return wrap_memory(op, const_cast<void*>(first), dtype, shape, strides, false,
                     std::make_unique<io::SharedOwner>(nullptr, true));
}

}  // namespace

ArrayView::ArrayView(const void* first, DType dtype, const Shape& shape, const Strides& strides)
    : tensor_(borrow(first, dtype, shape, strides)) {}

ArrayView::ArrayView(DType dtype, const void* first, std::int64_t count,
                     const std::optional<Shape>& shape) {
  const Shape lengths = checked_shape(count, dtype, shape);
  tensor_ = borrow(first, dtype, lengths, contiguous_strides(lengths));
}

ArrayView::ArrayView(const std::vector<bool>& values, const std::optional<Shape>& shape)
    : tensor_(allocate_tensor(op, checked_shape(std::ssize(values), DType::bool_, shape),
                              DType::bool_)) {
  std::copy(values.begin(), values.end(), view_of(tensor_).as<bool>());
}

void save_array(const std::filesystem::path& path, const ArrayView& array,
                const SaveOptions& options) {
  save(path, array.tensor(), options);
}

void save_arrays(const std::filesystem::path& path, const std::map<std::string, ArrayView>& arrays,
                 const SaveOptions& options) {
  TensorMap tensors;
  for (const auto& [name, array] : arrays) tensors.emplace(name, array.tensor());
  save(path, tensors, options);
}

const TensorInfo& detail::typed_info(const Reader& reader, std::optional<std::string_view> name,
                                     DType dtype) {
  const TensorInfo& tensor = reader.info(name);
  if (tensor.dtype != dtype) {
    fail<TypeError>(reader.contents().name(), "expected ", dtype, ", but tensor ",
                    io::cited(tensor.name), " is ", tensor.dtype);
  }
  return tensor;
}

void detail::read_dense(const Reader& reader, const TensorInfo& tensor, void* first,
                        bool column_major) {
  io::read_into(reader.contents().find(tensor.name), static_cast<std::byte*>(first), column_major);
}

void detail::fail_shape(const Reader& reader, const TensorInfo& tensor, std::string_view target) {
  fail(reader.contents().name(), "tensor ", io::cited(tensor.name), " of shape ", tensor.shape,
       " does not fit ", target);
}

}  // namespace argand
