#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "argand/autograd.hpp"
#include "argand/io.hpp"

// Optimisers, with PyTorch's options. They change parameters in place, by the gradients that
// `backward` left in them, and pass over a parameter that has none.

namespace argand::optim {

/// What an optimiser remembers between steps. Beside narrow parameters it is in single precision.
using State = TensorMap;

struct SgdOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
  bool maximize = false;
};

/// The second moment is that of the squared modulus, so a step follows the gradient's phase.
struct AdamOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 0;
  bool decoupled_weight_decay = false;  ///< Makes it AdamW.
  bool amsgrad = false;
  bool maximize = false;
};

struct LbfgsOptions {
  double lr = 1;
  std::int64_t max_iter = 20;  ///< In one step.
  std::int64_t max_eval = 25;  ///< Likewise.
  double tolerance_grad = 1e-7;
  double tolerance_change = 1e-9;
  std::int64_t history_size = 100;
  bool strong_wolfe = false;  ///< Searches along each direction, starting from `lr`.
};

/// Throws for a tensor that was computed from others, since it never gets a `grad()`.
void require_leaf(const Tensor& parameter);

/// Each throws for an option that is out of range.
void check(const SgdOptions& options);
void check(const AdamOptions& options);
void check(const LbfgsOptions& options);

/// A parameter's state before its first step. An empty state stands for it.
State initial_state(const Tensor& parameter, const SgdOptions& options);
State initial_state(const Tensor& parameter, const AdamOptions& options);

/// One step for one parameter, in one pass over memory.
void step(const Tensor& parameter, State& state, const SgdOptions& options);
void step(const Tensor& parameter, State& state, const AdamOptions& options);

/// Clears the gradients, computes the loss, calls its `backward` and returns it.
using Closure = std::function<Tensor()>;

/// The state of L-BFGS, in the form that it has when it remembers so many moves.
State initial_state(const Tensors& parameters, std::int64_t moves);

/// Iterates on all the parameters together, and returns the loss from before the first iteration.
Tensor step(const Tensors& parameters, State& state, const LbfgsOptions& options,
            const Closure& closure);

/// Parameters, and the states that go with them.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Clears every parameter's gradient.
  void zero_grad() const;

  /// Views of the states, named as in "state.0.exp_avg", for `save`. The options are not among
  /// them.
  TensorMap state_dict() const;
  /// Throws, naming the entries at fault and having changed nothing, unless they all fit.
  void load_state_dict(const TensorMap& saved);

 protected:
  Optimizer(Tensors parameters, bool shares_state);

  /// A state of the form that number `index` has in `saved`.
  virtual State blank_state(std::size_t index, const TensorMap& saved) const = 0;

  Tensors parameters_;
  std::vector<State> states_;
};

/// An optimiser that treats each parameter by itself.
template <class Options>
class Separable final : public Optimizer {
 public:
  explicit Separable(Tensors parameters, const Options& chosen = {})
      : Optimizer(std::move(parameters), false), options(chosen) {
    check(options);
  }

  void step() {
    for (std::size_t i = 0; i < parameters_.size(); ++i)
      optim::step(parameters_[i], states_[i], options);
  }

  /// May change between steps, as by a schedule.
  Options options;

 private:
  State blank_state(std::size_t index, const TensorMap& /*saved*/) const override {
    return initial_state(parameters_[index], options);
  }
};

using Sgd = Separable<SgdOptions>;
using Adam = Separable<AdamOptions>;

/// Limited-memory BFGS, on all the parameters together.
class Lbfgs final : public Optimizer {
 public:
  explicit Lbfgs(Tensors parameters, const LbfgsOptions& chosen = {})
      : Optimizer(std::move(parameters), true), options(chosen) {
    check(options);
  }

  Tensor step(const Closure& closure) {
    return optim::step(parameters_, states_[0], options, closure);
  }

  LbfgsOptions options;

 private:
  State blank_state(std::size_t index, const TensorMap& saved) const override;
};

/// Scales the gradients so that their joint norm is at most `max_norm`, and returns what it was.
Tensor clip_grad_norm_(const Tensors& parameters, double max_norm, double norm_type = 2,
                       bool error_if_nonfinite = false);
/// Limits the modulus of each element of the gradients, and keeps its phase.
void clip_grad_value_(const Tensors& parameters, double clip_value);

/// `initial`, multiplied by `gamma` once every `step_size` epochs.
double step_schedule(double initial, std::int64_t epoch, std::int64_t step_size, double gamma);
/// Half a cosine, from `initial` at epoch 0 to `least` at epoch `period`.
double cosine_schedule(double initial, std::int64_t epoch, std::int64_t period, double least = 0);

}  // namespace argand::optim
