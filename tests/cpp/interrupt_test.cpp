#include "core/interrupt.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "argand/argand.hpp"

namespace argand {
namespace {

class Interrupts : public testing::Test {
 protected:
  Interrupts() {
    take_interrupt_request = [] { return requested.load(); };
    set_num_threads(3);
  }
  ~Interrupts() override {
    take_interrupt_request = nullptr;
    requested = false;
    set_num_threads(threads_);
  }

  static inline std::atomic<bool> requested = false;

 private:
  int threads_ = num_threads();
};

TEST_F(Interrupts, SlicesCoverEachIndexOnce) {
  std::vector<int> visits(100'003);
  const Interruptible scope(1e9);
  parallel_for(std::ssize(visits), 2, [&](std::int64_t i, std::int64_t end) {
    for (; i < end; ++i) ++visits[i];
  });
  EXPECT_EQ(visits, std::vector(visits.size(), 1));
}

TEST_F(Interrupts, StopEveryThreadAndEveryLongKernelButNoWrite) {
  const Tensor z = ones({1, 8, 256, 256}, DType::complex64);
  const Tensor w = ones({8, 8, 3, 3}, DType::complex64);
  const Tensor x = ones({1 << 19}, DType::float32);
  const Tensor points = zeros({1 << 19, 1}, DType::float32);
  const Interruptible scope(1e9);
  requested = true;
  const auto nap = [](std::int64_t begin, std::int64_t end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(end - begin));
  };
  EXPECT_THROW(parallel_for(1 << 30, 1, nap), Interrupted);
  EXPECT_THROW(fft::fft2(z), Interrupted);
  EXPECT_THROW(fft::nufft_adjoint(x, points, {99}), Interrupted);
  EXPECT_THROW(sort(x), Interrupted);
  EXPECT_THROW(nn::conv2d(z, w), Interrupted);
  x += 1;
  EXPECT_EQ(std::count(x.data<const float>(), x.data<const float>() + x.size(), 2), x.size());
}

}  // namespace
}  // namespace argand
