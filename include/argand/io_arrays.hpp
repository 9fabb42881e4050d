#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "argand/io.hpp"

// Saving and loading plain C++ arrays, in any format of <argand/io.hpp>.

namespace argand {

/// Values in row-major order, and their shape.
template <Element T>
struct Array {
  std::vector<T> values;
  Shape shape;
};

/// Specialise this with `static ArrayView view(const T&)` to let `T` be saved.
template <class T>
struct ArrayTraits;

/// Borrowed elements to save. It must not outlive them.
class ArrayView {
 public:
  /// Any layout: `first` is the element at index 0, and `strides` are in elements.
  ArrayView(const void* first, DType dtype, const Shape& shape, const Strides& strides);

  /// A vector, span or array in row-major order. It has one axis unless given a shape.
  template <std::ranges::contiguous_range Range>
    requires Element<std::ranges::range_value_t<Range>> &&
             (!requires { sizeof(ArrayTraits<Range>); })
  ArrayView(const Range& values, const std::optional<Shape>& shape = {})
      : ArrayView(dtype_of<std::ranges::range_value_t<Range>>, std::ranges::data(values),
                  std::ranges::ssize(values), shape) {}

  /// This one is copied, since it has no array of `bool` to borrow.
  ArrayView(const std::vector<bool>& values, const std::optional<Shape>& shape = {});

  template <Element T>
  ArrayView(const Array<T>& array) : ArrayView(array.values, array.shape) {}

  template <class T>
    requires requires(const T& array) { ArrayTraits<T>::view(array); }
  ArrayView(const T& array) : ArrayView(ArrayTraits<T>::view(array)) {}

  /// For Argand's own layers.
  const Tensor& tensor() const { return tensor_; }

 private:
  ArrayView(DType dtype, const void* first, std::int64_t count, const std::optional<Shape>& shape);

  Tensor tensor_;
};

/// As `save`, for one array or for several by name.
void save_array(const std::filesystem::path& path, const ArrayView& array,
                const SaveOptions& options = {});
void save_arrays(const std::filesystem::path& path, const std::map<std::string, ArrayView>& arrays,
                 const SaveOptions& options = {});

namespace detail {
/// Throws `TypeError`, naming both dtypes, unless the tensor is of `dtype`.
const TensorInfo& typed_info(const Reader& reader, std::optional<std::string_view> name,
                             DType dtype);
/// Fills dense memory that has room for the tensor.
void read_dense(const Reader& reader, const TensorInfo& tensor, void* first, bool column_major);
/// Throws `ValueError`, saying that the tensor's shape does not fit `target`.
[[noreturn]] void fail_shape(const Reader& reader, const TensorInfo& tensor,
                             std::string_view target);
}  // namespace detail

/// The named tensor, or else the file's only one. Throws `TypeError` unless its elements are `T`.
template <Element T>
Array<T> load_array(const Reader& reader, std::optional<std::string_view> name = {}) {
  const TensorInfo& tensor = detail::typed_info(reader, name, dtype_of<T>);
  std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> values(tensor.shape.product());
  detail::read_dense(reader, tensor, values.data(), false);
  if constexpr (std::is_same_v<T, bool>) {
    return {{values.begin(), values.end()}, tensor.shape};
  } else {
    return {std::move(values), tensor.shape};
  }
}

/// The same from a path.
template <Element T>
Array<T> load_array(const std::filesystem::path& path, std::optional<std::string_view> name = {}) {
  return load_array<T>(Reader(path), name);
}

/// Every tensor. Throws `TypeError` unless the elements of each are `T`.
template <Element T>
std::map<std::string, Array<T>> load_arrays(const std::filesystem::path& path) {
  const Reader reader(path);
  std::map<std::string, Array<T>> arrays;
  for (const TensorInfo& tensor : reader.tensors()) {
    arrays.emplace(tensor.name, load_array<T>(reader, tensor.name));
  }
  return arrays;
}

}  // namespace argand
