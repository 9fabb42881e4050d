// The arithmetic that lays a loop over a GPU's threads, at sizes that no test could run.

#include <gtest/gtest.h>

#include <cstdint>
#include <random>

#include "cuda/launch_plan.hpp"

namespace argand::cuda {
namespace {

constexpr std::int64_t two_to_31 = std::int64_t{1} << 31;

Array floats(Access access, const Strides& strides, std::uintptr_t address = 4096) {
  return {reinterpret_cast<std::byte*>(address), 4, access, strides};
}

ProgramLoop copying(const Shape& shape, const Strides& from, const Strides& to) {
  return {shape, {floats(Access::load, from), floats(Access::store, to)}};
}

TEST(CudaPlan, MultiplyingDividesEveryNarrowIndex) {
  std::mt19937 random(0);
  const auto any_size = [&] { return static_cast<int>(random() >> (1 + random() % 31)); };
  for (int trial = 0; trial < 20000; ++trial) {
    const int d = trial < 31 ? 1 << trial : std::max(any_size(), 1);
    const int multiple = INT32_MAX / d * d;
    for (const int n : {0, d - 1, d, multiple - 1, multiple, INT32_MAX, any_size()})
      ASSERT_EQ(gpu::Divisor::of(d).divide(n), n / d) << n << " / " << d;
  }
}

TEST(CudaPlan, PositionsPast31Bits) {
  const gpu::Divisor lengths[]{gpu::Divisor::of(3), gpu::Divisor::of(two_to_31 + 5),
                               gpu::Divisor::of(7)};
  const long long strides[]{-1, 3, 3 * (two_to_31 + 5)};
  const gpu::Position<long long, 3> at((2 * (two_to_31 + 5) + two_to_31 + 1) * 7 + 6, lengths);
  EXPECT_EQ(at.offset(strides), -2 + 3 * (two_to_31 + 1) + 18 * (two_to_31 + 5));
}

TEST(CudaPlan, IndicesWidenWithTheCountOrTheReach) {
  const auto is_wide = [](const ProgramLoop& loop) { return plan_map(loop, 4).at(0).is_wide; };
  EXPECT_FALSE(is_wide(copying({two_to_31 / 2}, {1}, {1})));
  EXPECT_TRUE(is_wide(copying({two_to_31 - 1}, {1}, {1})));
  EXPECT_TRUE(is_wide(copying({3}, {-two_to_31 / 2}, {1})));
  const Launch huge = plan_map(copying({1 << 20, 1 << 14}, {1 << 14, 1}, {1 << 14, 1}), 4).at(0);
  EXPECT_EQ(huge.loop.shape, Shape{8 * two_to_31});
  EXPECT_EQ(huge.blocks * gpu::block_threads * 4, 8 * two_to_31);
}

TEST(CudaPlan, PacksNeedAlignedRows) {
  const auto is_packed = [](const ProgramLoop& loop) {
    return plan_map(loop, 4).at(0).geometry.is_packed;
  };
  EXPECT_TRUE(is_packed(copying({1001}, {1}, {1})));
  EXPECT_TRUE(is_packed(copying({9, 12}, {0, 1}, {12, 1})));
  EXPECT_FALSE(is_packed(copying({9, 12}, {13, 1}, {12, 1})));
  EXPECT_FALSE(is_packed(copying({9, 10}, {12, 1}, {16, 1})));
  EXPECT_FALSE(is_packed({{1000}, {floats(Access::store, {1}, 4100)}}));
}

TEST(CudaPlan, ATranspositionGoesDownStrips) {
  const auto launches = plan_map(copying({500, 100}, {1, 500}, {100, 1}), 4);
  ASSERT_EQ(launches.size(), 2);
  EXPECT_EQ(launches[0].loop.shape, (Shape{3, 500, 32}));
  EXPECT_EQ(launches[0].loop.arrays[0].strides, (Strides{32 * 500, 1, 500}));
  EXPECT_EQ(launches[1].loop.shape, (Shape{1, 500, 4}));
  EXPECT_EQ(launches[1].loop.arrays[1].first - launches[0].loop.arrays[1].first, 96 * 4);
}

TEST(CudaPlan, HugeReductionsCoverTheirTermsAndEndSoon) {
  for (const Strides& output : {Strides{1, 0}, Strides{0, 1}, Strides{0, 0}}) {
    for (const Shape& shape : {Shape{3, 8 * two_to_31 + 1}, Shape{8 * two_to_31 + 1, 3}}) {
      ProgramLoop loop{shape,
                       {floats(Access::load, {shape[1], 1}), floats(Access::reduce, output)}};
      for (int pass = 0;; ++pass) {
        ASSERT_LT(pass, 4);
        const Launch launch = plan_reduction(loop, 4);
        const gpu::Geometry& geometry = launch.geometry;
        EXPECT_EQ(launch.is_wide, pass == 0);
        EXPECT_LE(launch.blocks, INT32_MAX);
        EXPECT_EQ(geometry.results * geometry.terms, loop.shape.product());
        EXPECT_GE(launch.blocks * gpu::block_threads * geometry.turns * 4, loop.shape.product());
        if (geometry.chunks == 1) break;
        loop = loop_over_partials(launch, {floats(Access::load, {})});
        EXPECT_EQ(loop.shape.product(), geometry.results * geometry.chunks);
      }
    }
  }
}

}  // namespace
}  // namespace argand::cuda
