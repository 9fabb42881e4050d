#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/views.hpp"

// For tests of kernels against plain loops, in the builds that the Python tests cannot run.

namespace argand::oracle {

using Values = std::vector<complex128>;

inline constexpr std::array inexact_dtypes{DType::float32, DType::float64, DType::complex64,
                                           DType::complex128};

inline double epsilon(DType dtype) {
  return real_type(dtype) == DType::float32 ? 0x1p-23 : 0x1p-52;
}

template <Element T = complex128>
std::vector<T> values_of(const Tensor& x) {
  const Tensor dense = ascontiguousarray(astype(x, dtype_of<T>));
  return {dense.data<const T>(), dense.data<const T>() + dense.size()};
}

/// Parts that are uniform in (-1, 1), from the standard library's generator.
inline Tensor uniform(const Shape& shape, DType dtype, unsigned seed = 0) {
  std::minstd_rand engine(seed + static_cast<unsigned>(shape.product()));
  std::uniform_real_distribution<double> part(-1, 1);
  Values values(shape.product());
  for (complex128& z : values) z = {part(engine), part(engine)};
  const Tensor drawn = asarray(values, shape);
  return astype(is_complex(dtype) ? drawn : real(drawn), dtype);
}

/// The root mean square error must be within `epsilons` of the values' own.
inline void expect_near(const Tensor& actual, const Values& expected, double epsilons) {
  const Values values = values_of(actual);
  ASSERT_EQ(values.size(), expected.size());
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    error += std::norm(values[i] - expected[i]);
    size += std::norm(expected[i]);
  }
  EXPECT_LE(std::sqrt(error / size) / epsilon(actual.dtype()), epsilons);
}

}  // namespace argand::oracle
