#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/error.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/runtime.hpp"
#include "argand/views.hpp"
#include "core/parallel.hpp"

namespace argand {
namespace {

class ParallelFor : public testing::Test {
 protected:
  void SetUp() override { set_num_threads(3); }
  void TearDown() override { set_num_threads(threads_); }

  static bool visits_each_index_once(std::int64_t count, std::int64_t grain) {
    std::vector<std::atomic<int>> visits(count);
    parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) ++visits.at(i);
    });
    return std::ranges::all_of(visits, [](int times) { return times == 1; });
  }

 private:
  int threads_ = num_threads();
};

TEST_F(ParallelFor, VisitsEachIndexOnce) {
  for (const std::int64_t count : {0, 1, 2, 5, 47, 49, 1000, 4099}) {
    for (const std::int64_t grain : {0, 1, 7, 2000}) {
      EXPECT_TRUE(visits_each_index_once(count, grain)) << count << " by " << grain;
    }
  }
}

TEST_F(ParallelFor, Nests) {
  parallel_for(6, 1, [](std::int64_t /*begin*/, std::int64_t /*end*/) {
    EXPECT_TRUE(visits_each_index_once(100, 1));
  });
}

TEST_F(ParallelFor, RethrowsAndCarriesOn) {
  const auto fail_at_the_end = [](std::int64_t /*begin*/, std::int64_t end) {
    if (end == 100) throw std::out_of_range("the last range");
  };
  EXPECT_THROW(parallel_for(100, 1, fail_at_the_end), std::out_of_range);
  EXPECT_TRUE(visits_each_index_once(100, 1));
}

TEST(Fuse, StoresNoTemporaries) {
  const Tensor z = full({1 << 20}, complex64(3, 4));
  reset_peak_memory();
  const Tensor total = fuse([&] {
    const Tensor local = z * conj(z);
    return mean(abs(local) + 1);
  });
  EXPECT_EQ(total.item<float>(), 26);
  EXPECT_LT(memory_stats().peak - memory_stats().in_use, z.nbytes() / 8);
}

TEST(Fuse, RunsQueuedWorkBeforeLendingAPointer) {
  const Tensor x = ones({1});
  const Fuse scope;
  const Tensor doubled = x * 2;
  *x.data<double>() = 5;
  const Tensor tripled = x * 3;
  EXPECT_EQ(*tripled.data<const double>(), 15);
  EXPECT_EQ(doubled.item<double>(), 2);
}

TEST(Fuse, KeepsTheWritesBeforeAnException) {
  const Tensor x = ones({2});
  const auto add_then_fail = [&] {
    x += 1;
    x += ones({3});
  };
  EXPECT_THROW(fuse(add_then_fail), ValueError);
  EXPECT_EQ(sum(x).item<double>(), 4);
}

TEST(Fuse, ReportsAFailureAtTheEndOfItsScope) {
  const Tensor huge = broadcast_to(ones({1}), {std::int64_t{1} << 55});
  EXPECT_THROW(fuse([&] { return huge + 1; }), MemoryError);
}

}  // namespace
}  // namespace argand
