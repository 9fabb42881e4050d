#include "argand/autograd.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/error.hpp"
#include "argand/reduce.hpp"
#include "autograd/record.hpp"

namespace argand {
namespace {

TEST(Autograd, GradNests) {
  const auto slope = [](const Tensor& x) {
    return grad([](const Tensor& y) { return pow(y, 3); }, x);
  };
  EXPECT_EQ(grad(slope, full({}, 2.0)).item<double>(), 12);
}

TEST(Autograd, ARuleCannotDropAGradient) {
  const Tensor x = ones({}).requires_grad_();
  const Tensor forgotten = ones({});
  autograd::record("forgetful", {x}, {forgotten}, {}, [](autograd::Backward&) {});
  EXPECT_THROW(forgotten.backward(), Error);

  const Tensor opaque = ones({});
  autograd::record_no_derivative("opaque", {x}, {opaque});
  EXPECT_THROW(opaque.backward(), Error);
}

// Python's threads take turns on tensors this small. These do not.
TEST(Autograd, ThreadsShareALeaf) {
  const Tensor shared = full({}, complex128(1, 2)).requires_grad_();
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 2000; ++i) sum(abs2(shared)).backward();
      });
    }
  }
  EXPECT_EQ(shared.grad().item<complex128>(), complex128(16000, 32000));
}

}  // namespace
}  // namespace argand
