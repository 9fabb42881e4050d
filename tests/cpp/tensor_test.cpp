#include "argand/tensor.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/error.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"

namespace argand {
namespace {

using Integers = std::vector<std::int64_t>;

Integers values(const Tensor& x) {
  const Tensor rows = copy(astype(x, DType::int64));
  const auto* first = rows.data<const std::int64_t>();
  return {first, first + rows.size()};
}

TEST(Tensor, CopiesOfAHandleShareElements) {
  const Tensor z = zeros({2, 3}, DType::complex64);
  const std::vector<Tensor> handles{z, copy(z)};
  z.data<complex64>()[4] = {1, 2};
  EXPECT_EQ(index(handles[0], {1, 1}).item<complex64>(), complex64(1, 2));
  EXPECT_EQ(index(handles[1], {1, 1}).item<complex64>(), complex64(0, 0));
}

TEST(Tensor, DataChecksItsType) {
  const Tensor x = ones({1}, DType::float32);
  EXPECT_THROW(x.data<double>(), TypeError);
  const Tensor repeated = broadcast_to(x, {3});
  EXPECT_THROW(repeated.data<float>(), ValueError);
  EXPECT_EQ(repeated.data<const float>(), x.data<float>());
}

TEST(Tensor, ItemRefusesToLoseAnything) {
  for (const DType dtype : {DType::complex32, DType::bcomplex32, DType::complex128}) {
    EXPECT_EQ(full({1, 1}, complex128(1, -2), dtype).item<complex128>(), complex128(1, -2));
    EXPECT_EQ(full({}, 3, dtype).item<std::int8_t>(), 3);
    EXPECT_THROW(full({}, complex128(1, -2), dtype).item<double>(), OverflowError);
    EXPECT_THROW(full({}, 300, dtype).item<std::int8_t>(), OverflowError);
  }
  EXPECT_THROW(ones({2}).item(), ValueError);
}

TEST(Tensor, AnUndefinedOneIsAnErrorToUse) {
  EXPECT_FALSE(Tensor().defined());
  EXPECT_THROW(Tensor().shape(), ValueError);
  EXPECT_THROW(Tensor() + 1, ValueError);
}

TEST(Views, IndexAsPythonDoes) {
  const Tensor x = reshape(arange(0, 12), {3, -1});
  EXPECT_EQ(values(index(x, {Slice{.step = -2}, Slice{1, 3}})), (Integers{9, 10, 1, 2}));
  EXPECT_EQ(values(index(x, {Ellipsis{}, -1})), (Integers{3, 7, 11}));
  EXPECT_EQ(index(x, {NewAxis{}, 0}).shape(), (Shape{1, 4}));
  EXPECT_EQ(values(select(matrix_transpose(x), 0, 1)), (Integers{1, 5, 9}));
  EXPECT_THROW(index(x, {3}), IndexError);
  EXPECT_THROW(select(x, 2, 0), AxisError);
}

TEST(Views, OfAComplexTensorWriteToIt) {
  const Tensor z = zeros({2}, DType::complex128);
  assign(imag(z), asarray({1.0, 2.0}));
  view_as_real(z).data<double>()[2] = 3;
  real(z) += imag(z);
  EXPECT_EQ(z.data<complex128>()[0], complex128(1, 1));
  EXPECT_EQ(z.data<complex128>()[1], complex128(5, 2));
}

TEST(Operators, TreatNumbersAsWeak) {
  const Tensor x = asarray({1.0F, 4.0F});
  const Tensor z = (2 - x / 0.5) * complex128(0, 1);
  EXPECT_EQ(z.dtype(), DType::complex64);
  EXPECT_EQ(sum(-z).item<complex64>(), complex64(0, 6));
  EXPECT_EQ(values(where(x > 2, x, -1)), (Integers{-1, 4}));
  EXPECT_THROW(x += z, TypeError);
  EXPECT_THROW(z < x, TypeError);
}

TEST(Operators, ReadOverlappingOperandsFirst) {
  const Tensor x = arange(1, 5);
  slice(x, 0, {1}) += slice(x, 0, {0, -1});
  EXPECT_EQ(values(x), (Integers{1, 3, 5, 7}));
  x -= flip(x);
  EXPECT_EQ(values(x), (Integers{-6, -2, 2, 6}));
}

}  // namespace
}  // namespace argand
