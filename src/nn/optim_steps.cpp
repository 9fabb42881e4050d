#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/optim.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "nn/layer_kernels.hpp"
#include "nn/optim_common.hpp"
#include "ops/composite.hpp"

namespace argand::optim {
namespace {

/// A running mean in the state, of `dtype`. It starts at 0, and follows a parameter whose
/// precision has changed.
const Tensor& running_mean(std::string_view op, State& state, const std::string& name,
                           const Tensor& parameter, DType dtype) {
  Tensor& mean = state[name];
  if (!mean.defined()) mean = zeros(parameter.shape(), dtype, parameter.device());
  if (mean.shape() != parameter.shape() || mean.device() != parameter.device()) {
    fail(op, "'", name, "' has shape ", mean.shape(), " on ", argand::name(mean.device()),
         ", but its parameter ", parameter.shape(), " on ", argand::name(parameter.device()));
  }
  if (mean.dtype() != dtype || !mean.is_contiguous()) mean = astype(copy(mean), dtype);
  return mean;
}

/// The direction to descend against, with the decay that is part of it.
Tensor descent_gradient(const Tensor& parameter, bool maximize, double decay) {
  Tensor g = widened(parameter.grad());
  if (maximize) g = -g;
  return decay == 0 ? g : g + decay * widened(parameter);
}

/// Undefined without momentum.
Tensor velocity_of(const Tensor& p, State& state, const SgdOptions& options) {
  if (options.momentum == 0) return {};
  return running_mean("SGD", state, "momentum_buffer", p, compute_type(p.dtype()));
}

void compose_sgd(const Tensor& p, const Tensor& velocity, const engine::SgdStep& step,
                 const SgdOptions& options) {
  Tensor g = descent_gradient(p, options.maximize, step.decay);
  if (velocity.defined()) {
    const Tensor next = step.momentum * velocity + step.gain * g;
    assign(velocity, next);
    g = options.nesterov ? g + step.momentum * next : next;
  }
  p -= step.rate * g;
}

/// The second moment is kept as its root, which is in range whenever the gradients are.
struct Moments {
  Moments(const Tensor& p, State& state, bool amsgrad)
      : mean(running_mean("Adam", state, "exp_avg", p, compute_type(p.dtype()))),
        rms(running_mean("Adam", state, "exp_rms", p, real_type(mean.dtype()))),
        peak(amsgrad ? running_mean("Adam", state, "max_exp_rms", p, rms.dtype()) : Tensor()) {}

  const Tensor& mean;
  const Tensor& rms;
  Tensor peak;
};

void compose_adam(const Tensor& p, const Moments& moments, const engine::AdamStep& step,
                  bool maximize) {
  const Tensor g = descent_gradient(p, maximize, step.coupled_decay);
  const Tensor m = step.mean_kept * moments.mean + step.mean_gain * g;
  Tensor r = hypot(step.rms_kept * moments.rms, abs(step.rms_gain * g));
  assign(moments.mean, m);
  assign(moments.rms, r);
  if (moments.peak.defined()) assign(moments.peak, r = maximum(moments.peak, r));
  assign(p, step.shrink * widened(p) - step.rate * (m / (r + step.eps)));
}

State counting_state() { return {{"step", zeros({}, DType::int64)}}; }

}  // namespace

void check(const SgdOptions& options) {
  require_option("SGD", "lr", options.lr);
  require_option("SGD", "momentum", options.momentum);
  require_option("SGD", "dampening", options.dampening);
  require_option("SGD", "weight_decay", options.weight_decay);
  if (options.nesterov && (options.momentum == 0 || options.dampening != 0))
    fail("SGD", "nesterov needs some momentum and no dampening");
}

void check(const AdamOptions& options) {
  require_option("Adam", "lr", options.lr);
  require_option("Adam", "each beta", options.beta1, 1);
  require_option("Adam", "each beta", options.beta2, 1);
  require_option("Adam", "eps", options.eps);
  require_option("Adam", "weight_decay", options.weight_decay);
}

State initial_state(const Tensor& parameter, const SgdOptions& options) {
  State state = counting_state();
  velocity_of(parameter, state, options);
  return state;
}

State initial_state(const Tensor& parameter, const AdamOptions& options) {
  State state = counting_state();
  const Moments made(parameter, state, options.amsgrad);
  return state;
}

void step(const Tensor& parameter, State& state, const SgdOptions& options) {
  const Tensor gradient = parameter.grad();
  if (!gradient.defined()) return;
  check(options);
  if (state.empty()) state = initial_state(parameter, options);
  const NoGrad no_grad;
  const Tensor velocity = velocity_of(parameter, state, options);
  const bool is_first = step_count("SGD", state)++ == 0;
  const engine::SgdStep step{options.weight_decay, options.momentum,
                             is_first ? 1 : 1 - options.dampening, options.lr};
  const engine::LayerKernels* kernels = nn::kernels_for(parameter);
  if (kernels == nullptr || !parameter.is_contiguous() || options.nesterov || options.maximize)
    return fuse([&] { compose_sgd(parameter, velocity, step, options); });
  kernels->sgd(step, *nn::KernelInput(gradient), engine::write("SGD", parameter),
               velocity.defined() ? &engine::write("SGD", velocity) : nullptr);
}

void step(const Tensor& parameter, State& state, const AdamOptions& options) {
  const Tensor gradient = parameter.grad();
  if (!gradient.defined()) return;
  check(options);
  if (state.empty()) state = initial_state(parameter, options);
  const NoGrad no_grad;
  const Moments moments(parameter, state, options.amsgrad);
  const auto count = static_cast<double>(++step_count("Adam", state));
  const bool decoupled = options.decoupled_weight_decay;
  // The means start at 0, and by now have grown to these shares of their values.
  const double mean_share = 1 - std::pow(options.beta1, count);
  const double rms_share = std::sqrt(1 - std::pow(options.beta2, count));
  const engine::AdamStep step{.coupled_decay = decoupled ? 0 : options.weight_decay,
                              .mean_kept = options.beta1,
                              .mean_gain = 1 - options.beta1,
                              .rms_kept = std::sqrt(options.beta2),
                              .rms_gain = std::sqrt(1 - options.beta2),
                              .shrink = decoupled ? 1 - options.lr * options.weight_decay : 1,
                              .rate = options.lr * rms_share / mean_share,
                              .eps = options.eps * rms_share};
  const engine::LayerKernels* kernels = nn::kernels_for(parameter);
  if (kernels == nullptr || !parameter.is_contiguous() || options.amsgrad || options.maximize)
    return fuse([&] { compose_adam(parameter, moments, step, options.maximize); });
  kernels->adam(step, *nn::KernelInput(gradient), engine::write("Adam", parameter),
                engine::write("Adam", moments.mean), engine::write("Adam", moments.rms));
}

}  // namespace argand::optim
