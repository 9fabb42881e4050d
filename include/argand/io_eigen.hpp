#pragma once

#include <Eigen/Core>
#include <concepts>

#include "argand/io_arrays.hpp"

// Lets `save_array` and `save_arrays` take Eigen's matrices, arrays, maps, blocks and tensors in
// any storage order, and loads them. Only programs that include this header need Eigen.

namespace argand {
namespace detail {

template <class Scalar>
consteval DType eigen_dtype() {
  using Plain = std::remove_const_t<Scalar>;
  if constexpr (std::same_as<Plain, Eigen::half>) {
    return DType::float16;
  } else if constexpr (std::same_as<Plain, Eigen::bfloat16>) {
    return DType::bfloat16;
  } else {
    return dtype_of<Plain>;
  }
}

/// A matrix or array whose elements are in memory. Call `eval()` on other expressions.
template <class T>
concept EigenMatrix = requires(const T& matrix) {
  matrix.derived();
  requires(T::Flags & Eigen::DirectAccessBit) != 0;
};

/// A tensor or tensor map of Eigen's Tensor module, which need not be included before this.
template <class T>
concept EigenTensor = requires(const T& tensor) {
  T::NumIndices;
  T::Layout;
  tensor.data();
};

template <EigenTensor T>
inline constexpr bool is_column_major = static_cast<int>(T::Layout) == Eigen::ColMajor;

}  // namespace detail

/// A type that is a vector at compile time has one axis, and any other two.
template <detail::EigenMatrix T>
struct ArrayTraits<T> {
  static ArrayView view(const T& matrix) {
    constexpr DType dtype = detail::eigen_dtype<typename T::Scalar>();
    if constexpr (T::IsVectorAtCompileTime) {
      return {matrix.data(), dtype, {matrix.size()}, Strides{matrix.innerStride()}};
    } else {
      return {matrix.data(),
              dtype,
              {matrix.rows(), matrix.cols()},
              Strides{matrix.rowStride(), matrix.colStride()}};
    }
  }
};

template <detail::EigenTensor T>
struct ArrayTraits<T> {
  static ArrayView view(const T& tensor) {
    constexpr int rank = T::NumIndices;
    Shape shape = Shape::filled(rank, 0);
    Strides strides = shape;
    std::int64_t step = 1;
    for (int i = 0; i < rank; ++i) {
      const int axis = detail::is_column_major<T> ? i : rank - 1 - i;
      shape[axis] = tensor.dimension(axis);
      strides[axis] = step;
      step *= shape[axis];
    }
    return {tensor.data(), detail::eigen_dtype<typename T::Scalar>(), shape, strides};
  }
};

/// The named tensor, or else the file's only one, as an `Eigen::Matrix` or `Eigen::Array`. Throws
/// `TypeError` for another dtype, and `ValueError` for a shape that `T` cannot have.
template <detail::EigenMatrix T>
T load_eigen(const Reader& reader, std::optional<std::string_view> name = {}) {
  const TensorInfo& tensor =
      detail::typed_info(reader, name, detail::eigen_dtype<typename T::Scalar>());
  Shape shape = tensor.shape;
  if (shape.size() == 1) shape.insert(T::RowsAtCompileTime == 1 ? 0 : 1, 1);
  const auto fits = [](std::int64_t length, int fixed, int most) {
    return fixed == Eigen::Dynamic ? most == Eigen::Dynamic || length <= most : length == fixed;
  };
  if (shape.size() != 2 || !fits(shape[0], T::RowsAtCompileTime, T::MaxRowsAtCompileTime) ||
      !fits(shape[1], T::ColsAtCompileTime, T::MaxColsAtCompileTime)) {
    const auto text = [](int n) { return n == Eigen::Dynamic ? "any" : std::to_string(n); };
    detail::fail_shape(reader, tensor,
                       "an Eigen matrix of " + text(T::MaxRowsAtCompileTime) + " by " +
                           text(T::MaxColsAtCompileTime));
  }
  T matrix;
  matrix.resize(shape[0], shape[1]);
  detail::read_dense(reader, tensor, matrix.data(), !T::IsRowMajor);
  return matrix;
}

/// The same, as an `Eigen::Tensor` of the file's rank.
template <detail::EigenTensor T>
T load_eigen(const Reader& reader, std::optional<std::string_view> name = {}) {
  const TensorInfo& tensor =
      detail::typed_info(reader, name, detail::eigen_dtype<typename T::Scalar>());
  if (tensor.shape.size() != T::NumIndices) {
    detail::fail_shape(reader, tensor, "an Eigen tensor of rank " + std::to_string(T::NumIndices));
  }
  typename T::Dimensions lengths;
  for (int axis = 0; axis < T::NumIndices; ++axis) lengths[axis] = tensor.shape[axis];
  T result;
  result.resize(lengths);
  detail::read_dense(reader, tensor, result.data(), detail::is_column_major<T>);
  return result;
}

/// Either, from a path.
template <class T>
T load_eigen(const std::filesystem::path& path, std::optional<std::string_view> name = {}) {
  return load_eigen<T>(Reader(path), name);
}

}  // namespace argand
