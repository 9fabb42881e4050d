#include <utility>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/nn.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/along_axis.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/product.hpp"
#include "ops/lookup.hpp"

namespace argand::nn {
namespace {

Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  return reduction == Reduction::mean ? mean(losses) : sum(losses);
}

Tensor difference_of(const Tensor& x, const Tensor& target) {
  return to_precision(x, compute_type(floating_type(common_type({x, target})))) - target;
}

Tensor distance_loss(std::string_view op, bool squared, const Tensor& x, const Tensor& target,
                     Reduction reduction) {
  // Broadcasting (n, 1) against (n) is a common slip, which would compare every pair.
  if (!broadcasts_to(target.shape(), x.shape()))
    fail(op, "the input has shape ", x.shape(), ", but the target ", target.shape());
  Tensor loss = unrecorded([&] {
    const Fuse scope;
    const Tensor difference = difference_of(x, target);
    return to_dtype(reduced(squared ? abs2(difference) : abs(difference), reduction),
                    real_type(floating_type(common_type({x, target}))));
  });
  if (!autograd::records({x, target})) return loss;
  const double share = reduction == Reduction::mean ? 1 / static_cast<double>(x.size()) : 1;
  autograd::record(op, {x, target}, {loss}, {x, target}, [=](autograd::Backward& pass) {
    const Tensor g = widened(pass.grad()) * (squared ? 2 * share : share);
    const Tensor difference = difference_of(pass.saved(0), pass.saved(1));
    Tensor dx = (squared ? difference : sign(difference)) * g;
    if (pass.needs(1)) pass.give(1, -dx);
    pass.give(0, std::move(dx));
  });
  return loss;
}

/// The classes that a target names, with 0 for those that are ignored.
struct Classes {
  Classes(std::string_view op, const Tensor& target, std::int64_t count, std::int64_t ignored)
      : numbers(as_positions(op, target)) {
    if (target.size() == 0) return;
    // Seen as unsigned, a negative number is too large.
    const auto largest = max(view(numbers, DType::uint64)).item<std::uint64_t>();
    if (std::cmp_less(largest, count) && (ignored < 0 || ignored >= count)) return;
    auto [least, greatest] = extremes();
    if (least <= ignored && ignored <= greatest) {
      counted = numbers != ignored;
      numbers = where(counted, numbers, 0);
      std::tie(least, greatest) = extremes();
    }
    if (least < 0 || greatest >= count)
      fail<IndexError>(op, "there is no class ", least < 0 ? least : greatest, " among ", count);
  }

  std::pair<std::int64_t, std::int64_t> extremes() const {
    return {min(numbers).item<std::int64_t>(), max(numbers).item<std::int64_t>()};
  }

  Tensor numbers;
  Tensor counted;  ///< Undefined if all are.
};

Tensor class_loss(std::string_view op, const Tensor& logs, const Tensor& target, int axis,
                  const ClassOptions& options) {
  const std::int64_t count = logs.shape(axis);
  const double smoothing = options.label_smoothing;
  const double floor = smoothing / static_cast<double>(count);
  const Tensor weight =
      options.weight.defined() ? to_dtype(options.weight, logs.dtype()) : Tensor();
  const auto over_classes = [&](const Operand& shares) {
    return sum(
        weight.defined() ? logs * shares * along_axis(weight, axis, logs.ndim()) : logs * shares,
        Axes{axis});
  };
  if (is_inexact(target.dtype())) {
    const Tensor shares = to_dtype(target, logs.dtype());
    return -reduced(over_classes((1 - smoothing) * shares + floor), options.reduction);
  }

  const Classes classes(op, target, count, options.ignore_index);
  Tensor terms =
      squeeze(take_along_axis(logs, expand_dims(classes.numbers, {axis}), axis), {{axis}});
  Tensor shares = weight.defined() ? take(weight, classes.numbers, 0) : Tensor();
  if (shares.defined()) terms = terms * shares;
  if (smoothing > 0) terms = (1 - smoothing) * terms + over_classes(floor);
  if (classes.counted.defined()) {
    terms = where(classes.counted, terms, 0);
    shares = shares.defined() ? where(classes.counted, shares, 0)
                              : astype(classes.counted, logs.dtype());
  }
  if (shares.defined() && options.reduction == Reduction::mean) return -sum(terms) / sum(shares);
  return -reduced(terms, options.reduction);
}

/// Checks the arguments, and returns the axis of the classes.
int class_axis(std::string_view op, const Tensor& x, const Tensor& target,
               const ClassOptions& options) {
  if (x.ndim() == 0) fail(op, "the input needs an axis of classes");
  const int axis = x.ndim() == 1 ? 0 : 1;
  Shape expected = x.shape();
  if (!is_inexact(target.dtype())) expected.erase(axis);
  if (target.shape() != expected) {
    fail(op, "for an input of shape ", x.shape(), ", a ", target.dtype(), " target needs shape ",
         expected, ", not ", target.shape());
  }
  if (options.weight.defined() && options.weight.shape() != Shape{x.shape(axis)})
    fail(op, "there are ", x.shape(axis), " classes but weights of shape ", options.weight.shape());
  if (!(options.label_smoothing >= 0 && options.label_smoothing <= 1))
    fail(op, "label_smoothing must be from 0 to 1, but is ", options.label_smoothing);
  return axis;
}

}  // namespace

Tensor mse_loss(const Tensor& x, const Tensor& target, Reduction reduction) {
  return distance_loss("mse_loss", true, x, target, reduction);
}

Tensor l1_loss(const Tensor& x, const Tensor& target, Reduction reduction) {
  return distance_loss("l1_loss", false, x, target, reduction);
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const ClassOptions& options) {
  const DType dtype = floating_type(log_probabilities.dtype());
  if (is_complex(dtype)) fail<TypeError>("nll_loss", "log-probabilities are real, not ", dtype);
  const int axis = class_axis("nll_loss", log_probabilities, target, options);
  return to_dtype(class_loss("nll_loss", widened(log_probabilities), target, axis, options), dtype);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const ClassOptions& options) {
  const int axis = class_axis("cross_entropy", logits, target, options);
  const Tensor wide = widened(logits);
  const Tensor logs = log_softmax(wide.is_complex() ? abs(wide) : wide, axis);
  return to_dtype(class_loss("cross_entropy", logs, target, axis, options),
                  real_type(floating_type(logits.dtype())));
}

}  // namespace argand::nn
