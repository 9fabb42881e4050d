#include "argand/optim.hpp"

#include <gtest/gtest.h>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/error.hpp"
#include "argand/nn.hpp"
#include "argand/reduce.hpp"

namespace argand {
namespace {

Tensor backward_quartic(const Tensor& z) {
  const Tensor target = linspace(complex128(1, -2), complex128(3, 1), z.size());
  Tensor loss = sum(square(nn::mse_loss(z, target, nn::Reduction::none)));
  z.set_grad({});
  loss.backward();
  return loss;
}

void descend(optim::Adam& adam, const Tensor& z) {
  backward_quartic(z);
  adam.step();
}

void descend(optim::Lbfgs& lbfgs, const Tensor& z) {
  lbfgs.step([&] { return backward_quartic(z); });
}

template <class Optimizer>
void expect_resumes(const decltype(Optimizer::options)& options) {
  const Tensor z = zeros({5}, DType::complex128).requires_grad_();
  Optimizer first({z}, options);
  for (int step = 0; step < 2; ++step) descend(first, z);

  const Tensor resumed = copy(z.detach()).requires_grad_();
  const Tensor restarted = copy(z.detach()).requires_grad_();
  Optimizer second({resumed}, options), third({restarted}, options);
  TensorMap saved = load_bytes(save_bytes(first.state_dict()));
  second.load_state_dict(saved);
  saved.erase("state.0.step");
  EXPECT_THROW(third.load_state_dict(saved), ValueError);

  descend(first, z);
  descend(second, resumed);
  descend(third, restarted);
  EXPECT_TRUE(all(z == resumed).item<bool>());
  EXPECT_FALSE(all(z == restarted).item<bool>());
}

TEST(Optimizer, AdamResumesBitForBit) { expect_resumes<optim::Adam>({.lr = 0.1}); }

TEST(Optimizer, LbfgsResumesBitForBit) {
  expect_resumes<optim::Lbfgs>({.max_iter = 2, .strong_wolfe = true});
}

TEST(Optimizer, RefusesAParameterGivenTwice) {
  const Tensor z = zeros({1}).requires_grad_();
  EXPECT_THROW(optim::Sgd({z, z}), ValueError);
}

}  // namespace
}  // namespace argand
