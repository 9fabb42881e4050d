#include "argand/scalar.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "argand/convert.hpp"
#include "argand/error.hpp"

namespace argand {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST(Scalar, KeepsItsKind) {
  EXPECT_EQ(Scalar(true).dtype(), DType::bool_);
  EXPECT_EQ(Scalar(3U).dtype(), DType::int64);
  EXPECT_EQ(Scalar(UINT64_MAX).dtype(), DType::uint64);
  EXPECT_EQ(Scalar(bfloat16(2)).dtype(), DType::float64);
  EXPECT_TRUE(Scalar(complex32(1, 0)).is_complex());
}

TEST(Scalar, Negates) {
  EXPECT_EQ(-Scalar(complex128(1, -2)), Scalar(complex128(-1, 2)));
  EXPECT_TRUE(std::signbit((-Scalar(0.0)).to<double>()));
  EXPECT_EQ((-Scalar(INT64_MIN)).to<std::uint64_t>(), std::uint64_t{1} << 63U);
  EXPECT_EQ((-(-Scalar(INT64_MIN))).to<std::int64_t>(), INT64_MIN);
  EXPECT_THROW(-Scalar(UINT64_MAX), OverflowError);
  EXPECT_THROW(-Scalar(true), TypeError);
}

TEST(Scalar, ComparesExactly) {
  EXPECT_EQ(Scalar(true), Scalar(complex128(1, 0)));
  EXPECT_EQ(Scalar(INT64_MIN), Scalar(-0x1p63));
  EXPECT_EQ(Scalar(0x1p63), Scalar(std::uint64_t{1} << 63U));
  EXPECT_NE(Scalar(INT64_MAX), Scalar(0x1p63));
  EXPECT_NE(Scalar(INT64_MAX), Scalar(std::uint64_t{1} << 63U));
  EXPECT_NE(Scalar(0x1p53), Scalar((std::int64_t{1} << 53) + 1));
  EXPECT_NE(Scalar(UINT64_MAX), Scalar(0x1p64));
  EXPECT_NE(Scalar(nan), Scalar(nan));
}

TEST(Scalar, PrintsAsPythonDoes) {
  EXPECT_EQ(to_string(Scalar(true)), "True");
  EXPECT_EQ(to_string(Scalar(100000.0)), "100000.0");
  EXPECT_EQ(to_string(Scalar(1e16)), "1e+16");
  EXPECT_EQ(to_string(Scalar(-inf)), "-inf");
  EXPECT_EQ(to_string(Scalar(complex128(0, 2))), "2j");
  EXPECT_EQ(to_string(Scalar(complex128(-0.0, -0.0))), "(-0-0j)");
  EXPECT_EQ(to_string(Scalar(complex128(1.5, -nan))), "(1.5+nanj)");
}

TEST(Scalar, StoresAndLoadsEveryDType) {
  for (const DTypeInfo& row : dtype_table) {
    std::array<std::byte, 16> element{};
    Scalar(1).store_checked(row.dtype, element.data());
    EXPECT_EQ(Scalar::load(row.dtype, element.data()), Scalar(1)) << row.name;
    EXPECT_EQ(Scalar(complex128(1, 1)).overflows(row.dtype), !is_complex(row.dtype)) << row.name;
    EXPECT_EQ(Scalar(1e300).overflows(row.dtype), row.part != DType::float64) << row.name;
  }
}

TEST(Convert, ComplexToRealKeepsTheRealPart) {
  EXPECT_EQ(convert<int>(complex128(3.7, 9)), 3);
  EXPECT_EQ(convert<float>(complex32(1.5, 2)), 1.5F);
  EXPECT_EQ(convert<float16>(bcomplex32(1.5, 2)), float16(1.5));
  EXPECT_EQ(convert<complex64>(complex32(1.5, -2)), complex64(1.5, -2));
  EXPECT_EQ(convert<bcomplex32>(3), bcomplex32(3, 0));
  EXPECT_TRUE(convert<bool>(complex32(0, 1)));
}

TEST(Convert, FloatToIntegerSaturates) {
  EXPECT_EQ(convert<std::int64_t>(0x1p63), INT64_MAX);
  EXPECT_EQ(convert<std::int64_t>(-inf), INT64_MIN);
  EXPECT_EQ(convert<std::uint64_t>(0x1p64F), UINT64_MAX);
  EXPECT_EQ(convert<std::uint8_t>(-3.0), 0);
  EXPECT_EQ(convert<std::int8_t>(float16(300)), 127);
  EXPECT_EQ(convert<int>(nan), 0);
}

TEST(Convert, RoundsOnce) {
  EXPECT_EQ(convert<double>(float16(1 + 0x1p-11 + 0x1p-50)), 1 + 0x1p-10);
  EXPECT_EQ(convert<double>(float16(1 + 0x1p-11)), 1);
  const std::int64_t above_tie = (std::int64_t{257} << 54) + 1;
  EXPECT_EQ(convert<std::int64_t>(bfloat16(above_tie)), std::int64_t{258} << 54);
  EXPECT_EQ(convert<std::int64_t>(bfloat16(-above_tie)), -(std::int64_t{258} << 54));
}

TEST(Overflows, IntegerBoundsAreExact) {
  EXPECT_TRUE(overflows<std::int64_t>(0x1p63));
  EXPECT_FALSE(overflows<std::int64_t>(std::nextafter(0x1p63, 0)));
  EXPECT_FALSE(overflows<std::int64_t>(-0x1p63));
  EXPECT_TRUE(overflows<std::int64_t>(std::nextafter(-0x1p63, -inf)));
  EXPECT_TRUE(overflows<std::uint64_t>(0x1p64));
  EXPECT_TRUE(overflows<std::uint64_t>(-1));
  EXPECT_TRUE(overflows<std::int64_t>(UINT64_MAX));
  EXPECT_TRUE(overflows<std::int8_t>(-129.0));
  EXPECT_FALSE(overflows<std::int8_t>(-128.5));
  EXPECT_TRUE(overflows<bool>(2));
}

TEST(Overflows, IsJudgedAfterRounding) {
  EXPECT_FALSE(overflows<float16>(65519.99));
  EXPECT_TRUE(overflows<float16>(65520));
  EXPECT_FALSE(overflows<float8_e4m3fn>(-464));
  EXPECT_TRUE(overflows<float8_e4m3fn>(464.001));
  EXPECT_TRUE(overflows<float4_e2m1fn>(7));
  EXPECT_FALSE(overflows<float>(3.4028235e38));
  EXPECT_FALSE(overflows<double>(std::numeric_limits<double>::max()));
  EXPECT_TRUE(overflows<float8_e8m0fnu>(0));
  EXPECT_TRUE(overflows<float8_e8m0fnu>(0x1.8p127));
}

TEST(Overflows, InfinityAndNanOnlyWhereTheyAreMissing) {
  EXPECT_FALSE(overflows<complex32>(complex128(inf, nan)));
  EXPECT_TRUE(overflows<float8_e4m3fn>(inf));
  EXPECT_FALSE(overflows<float8_e4m3fn>(nan));
  EXPECT_TRUE(overflows<float6_e2m3fn>(nan));
  EXPECT_TRUE(overflows<int>(nan));
}

TEST(Overflows, TestsEachComponent) {
  EXPECT_TRUE(overflows<complex32>(complex64(1, 1e5)));
  EXPECT_TRUE(overflows<complex32>(bcomplex32(1e5, 0)));
  EXPECT_TRUE(overflows<double>(complex32(1, 0.001)));
  EXPECT_TRUE(overflows<double>(complex128(1, nan)));
  EXPECT_EQ(checked_convert<int>(complex32(4.0, -0.0)), 4);
  EXPECT_THROW(checked_convert<float>(complex32(4, 1)), OverflowError);
}

TEST(SmallFloat, LimitsAgreeWithTheFormat) {
  for (const DTypeInfo& row : dtype_table) {
    visit_dtype(row.dtype, [&]<class T>(std::type_identity<T>) {
      if constexpr (is_real_floating(dtype_of<T>)) {
        using Limits = std::numeric_limits<T>;
        const FloatFormat& format = float_format(row.dtype);
        const std::array limits{Limits::max(), Limits::lowest(), Limits::min(),
                                Limits::denorm_min(), Limits::epsilon()};
        const std::array expected{format.max, format.lowest, format.smallest_normal,
                                  format.smallest_subnormal, format.eps};
        for (int i = 0; i < 5; ++i) EXPECT_EQ(convert<double>(limits[i]), expected[i]) << row.name;
        EXPECT_EQ(std::isnan(convert<double>(Limits::quiet_NaN())), format.has_nan) << row.name;
        EXPECT_EQ(std::isinf(convert<double>(Limits::infinity())), format.has_infinity) << row.name;
      }
    });
  }
}

TEST(SmallFloat, ComparesAndNegatesByValue) {
  EXPECT_EQ(float16(0.0), -float16(0.0));
  EXPECT_NE(bfloat16(nan), bfloat16(nan));
  EXPECT_LT(float4_e2m1fn(-6), float4_e2m1fn(0.5));
  EXPECT_EQ((-float8_e4m3fnuz(0)).bits, 0);
  EXPECT_EQ(float4_e2m1fn::from_bits(0xf2), float4_e2m1fn(1));
  EXPECT_EQ(-complex32(1, -2), complex32(-1, 2));
  EXPECT_THROW(float4_e2m1fn{nan}, ValueError);
}

}  // namespace
}  // namespace argand
