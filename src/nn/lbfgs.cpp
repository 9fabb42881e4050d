#include <algorithm>
#include <deque>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/matmul.hpp"
#include "argand/optim.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "nn/line_search.hpp"
#include "nn/optim_common.hpp"
#include "ops/composite.hpp"

// L-BFGS sees the parameters as one real vector, in which a complex value takes two places. Its dot
// product is then Re sum(conj(a) b).

namespace argand::optim {
namespace {

Tensor as_parts(const Tensor& x) { return x.is_complex() ? view_as_real(x) : x; }

Tensor flatten_all(const Tensors& parameters, bool gradients) {
  Tensors pieces;
  for (const Tensor& parameter : parameters) {
    Tensor values = gradients ? parameter.grad() : parameter.detach();
    if (!values.defined()) values = zeros_like(parameter);
    pieces.push_back(ravel(widened(as_parts(values))));
  }
  return concat(pieces);
}

void scatter_into(const Tensors& parameters, const Tensor& flat) {
  std::int64_t first = 0;
  for (const Tensor& parameter : parameters) {
    const Tensor parts = as_parts(parameter.detach());
    assign(parts, reshape(slice(flat, 0, {first, first + parts.size()}), parts.shape()));
    first += parts.size();
  }
}

double inner(const Tensor& a, const Tensor& b) {
  const auto quick = vecdot(a, b).item<double>();
  if (is_moderate_in_single(quick) || a.dtype() == DType::float64) return quick;
  return vecdot(astype(a, DType::float64), to_dtype(b, DType::float64)).item<double>();
}

double largest_in(const Tensor& x) {
  return x.size() == 0 ? 0 : fuse([&] { return max(abs(x)); }).item<double>();
}

/// Recent moves with the changes of the gradient over them, which stand for the inverse Hessian.
class Curvature {
 public:
  Curvature(State& state, std::int64_t capacity) : capacity_(capacity) {
    const Tensors moves = unstack(entry_of("LBFGS", state, "moves"));
    const Tensors changes = unstack(entry_of("LBFGS", state, "changes"));
    for (std::size_t i = 0; i < std::min(moves.size(), changes.size()); ++i)
      add(moves[i], changes[i]);
  }

  bool empty() const { return pairs_.empty(); }

  void add(const Tensor& move, const Tensor& change) {
    const double overlap = inner(move, change);
    const double scale = overlap / inner(change, change);
    // Only positive curvature keeps the next direction downhill.
    if (!(scale > 0) || std::isinf(scale)) return;
    pairs_.push_back({move, change, overlap, scale});
    if (std::ssize(pairs_) > capacity_) pairs_.pop_front();
  }

  Tensor direction(const Tensor& gradient) const {
    Tensor q = -gradient;
    if (empty()) return q;
    std::vector<double> shares(pairs_.size());
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      shares[i] = inner(pairs_[i].move, q) / pairs_[i].overlap;
      fuse([&] { q -= shares[i] * pairs_[i].change; });
    }
    q *= pairs_.back().scale;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const double excess = inner(pairs_[i].change, q) / pairs_[i].overlap;
      fuse([&] { q += (shares[i] - excess) * pairs_[i].move; });
    }
    return q;
  }

  void store(State& state) const {
    if (empty()) return;
    Tensors moves, changes;
    for (const Pair& pair : pairs_) {
      moves.push_back(pair.move);
      changes.push_back(pair.change);
    }
    state["moves"] = stack(moves);
    state["changes"] = stack(changes);
  }

 private:
  struct Pair {
    Tensor move, change;
    double overlap, scale;
  };

  std::int64_t capacity_;
  std::deque<Pair> pairs_;
};

}  // namespace

void check(const LbfgsOptions& options) {
  require_option("LBFGS", "lr", options.lr);
  require_option("LBFGS", "tolerance_grad", options.tolerance_grad);
  require_option("LBFGS", "tolerance_change", options.tolerance_change);
  if (std::min({options.max_iter, options.max_eval, options.history_size}) < 1) {
    fail("LBFGS", "max_iter, max_eval and history_size must be positive, but are ",
         options.max_iter, ", ", options.max_eval, " and ", options.history_size);
  }
}

State initial_state(const Tensors& parameters, std::int64_t moves) {
  const Tensor flat = flatten_all(parameters, false);
  const auto history = [&] { return zeros({moves, flat.size()}, flat.dtype(), flat.device()); };
  return {{"step", zeros({}, DType::int64)},
          {"moves", history()},
          {"changes", history()},
          {"last_move", zeros_like(flat)},
          {"last_gradient", zeros_like(flat)}};
}

State Lbfgs::blank_state(std::size_t /*index*/, const TensorMap& saved) const {
  const auto moves = saved.find("state.0.moves");
  const bool is_known = moves != saved.end() && moves->second.ndim() > 0;
  return initial_state(parameters_, is_known ? moves->second.shape(0) : 0);
}

Tensor step(const Tensors& parameters, State& state, const LbfgsOptions& options,
            const Closure& closure) {
  check(options);
  const NoGrad no_grad;
  if (state.empty()) state = initial_state(parameters, 0);
  std::int64_t evaluations = 0;
  Tensor first_loss;
  const auto evaluate = [&] {
    const Tensor loss = [&] {
      const GradMode recording(true);
      return closure();
    }();
    if (loss.is_complex() || loss.size() != 1) {
      fail("LBFGS", "the closure must return a real scalar, not a ", loss.dtype(),
           " tensor of shape ", loss.shape());
    }
    if (evaluations++ == 0) first_loss = loss;
    return LinePoint{0, loss.item<double>(), 0, flatten_all(parameters, true)};
  };

  Curvature curvature(state, options.history_size);
  Tensor& last_move = entry_of("LBFGS", state, "last_move");
  Tensor& last_gradient = entry_of("LBFGS", state, "last_gradient");
  LinePoint here = evaluate();
  for (std::int64_t iteration = 1; largest_in(here.gradient) > options.tolerance_grad;
       ++iteration) {
    curvature.add(last_move, here.gradient - last_gradient);
    last_move = zeros_like(here.gradient);
    last_gradient = here.gradient;
    const Tensor direction = curvature.direction(here.gradient);
    here.distance = 0;
    here.slope = inner(here.gradient, direction);
    // Only with some curvature is the slope in the units of the loss.
    if (!(here.slope < (curvature.empty() ? 0 : -options.tolerance_change))) break;
    const bool is_first = step_count("LBFGS", state)++ == 0;
    const double distance =
        options.lr * (is_first ? std::min(1.0, 1 / sum(abs(here.gradient)).item<double>()) : 1);

    const Tensor origin = flatten_all(parameters, false);
    const auto move_to = [&](double along) {
      scatter_into(parameters, fuse([&] { return origin + along * direction; }));
    };
    const auto probe = [&](double along) {
      move_to(along);
      LinePoint point = evaluate();
      point.distance = along;
      point.slope = inner(point.gradient, direction);
      return point;
    };
    const double reach = largest_in(direction);
    LinePoint next{distance, here.loss, 0, {}};
    if (options.strong_wolfe) {
      constexpr std::int64_t max_probes = 25;
      next = search_line(probe, here, {distance, options.tolerance_change / reach, max_probes});
      move_to(next.distance);
    } else if (iteration < options.max_iter) {
      next = probe(distance);
    } else {
      move_to(distance);
    }
    last_move = next.distance * direction;
    if (iteration == options.max_iter || evaluations >= options.max_eval ||
        next.distance * reach <= options.tolerance_change ||
        std::abs(next.loss - here.loss) < options.tolerance_change) {
      break;
    }
    here = std::move(next);
  }
  curvature.store(state);
  return first_loss;
}

}  // namespace argand::optim
