#pragma once

#include <initializer_list>
#include <optional>
#include <ranges>

#include "argand/tensor.hpp"

namespace argand {

/// A tensor whose values are unspecified.
Tensor empty(const Shape& shape, DType dtype = DType::float64, Device device = Device::cpu);
/// A tensor of zeros, or of ones.
Tensor zeros(const Shape& shape, DType dtype = DType::float64, Device device = Device::cpu);
Tensor ones(const Shape& shape, DType dtype = DType::float64, Device device = Device::cpu);
/// One value everywhere. Throws if `dtype`, by default the value's own, is an integer too small or
/// is real beside a complex value.
Tensor full(const Shape& shape, const Scalar& value, std::optional<DType> dtype = {},
            Device device = Device::cpu);

/// The same with the shape and the device of `x`, and by default its dtype.
Tensor empty_like(const Tensor& x, std::optional<DType> dtype = {});
Tensor zeros_like(const Tensor& x, std::optional<DType> dtype = {});
Tensor ones_like(const Tensor& x, std::optional<DType> dtype = {});
Tensor full_like(const Tensor& x, const Scalar& value, std::optional<DType> dtype = {});

/// start, start + step, ... up to but not including `stop`.
Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
              std::optional<DType> dtype = {}, Device device = Device::cpu);

/// `count` evenly spaced values. The ends may be complex.
Tensor linspace(const Scalar& start, const Scalar& stop, std::int64_t count, bool endpoint = true,
                std::optional<DType> dtype = {}, Device device = Device::cpu);

/// A copy of `count` row-major elements of `dtype`.
Tensor copy_elements(const void* elements, std::int64_t count, DType dtype, const Shape& shape);

/// A copy of a vector, span or array, read in row-major order. It has one axis unless given a
/// shape.
template <std::ranges::contiguous_range Range>
  requires Element<std::ranges::range_value_t<Range>>
Tensor asarray(const Range& values, const std::optional<Shape>& shape = {}) {
  const auto count = static_cast<std::int64_t>(std::ranges::size(values));
  return copy_elements(std::ranges::data(values), count,
                       dtype_of<std::ranges::range_value_t<Range>>, shape.value_or(Shape{count}));
}

/// The same for values in braces.
template <Element T>
Tensor asarray(std::initializer_list<T> values, const std::optional<Shape>& shape = {}) {
  return asarray<std::initializer_list<T>>(values, shape);
}

}  // namespace argand
