#include "argand/cg.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/graph.hpp"
#include "autograd/precision.hpp"
#include "autograd/replay.hpp"
#include "core/fail.hpp"

namespace argand::linalg {
namespace {

/// These two return tensors, so that their temporaries are gone before a value is asked for.
Tensor inner_product(const Tensor& a, const Tensor& b) { return sum(real(multiply_conj(a, b))); }
Tensor squared_norm(const Tensor& x) { return sum(abs2(x)); }

/// The power of two nearest below the largest modulus, or 0 if all are 0.
double magnitude(std::string_view what, const Tensor& x) {
  const Tensor modulus = x.size() > 0 ? max(abs(x)) : zeros({});
  const auto largest = modulus.item<double>();
  if (!std::isfinite(largest)) fail("cg", what, " holds ", std::abs(largest));
  return largest > 0 ? std::ldexp(1.0, std::max(std::ilogb(largest), -1000)) : 0;
}

/// An operator divided by a power of two, which its first call chooses, so that its gain is near 1.
class ScaledOperator {
 public:
  ScaledOperator(std::string_view name, const LinearOperator& apply) : name_(name), apply_(apply) {}

  Tensor operator()(const Tensor& x) {
    const Tensor y = apply_(make_tensor(view_of(x), false));
    if (y.shape() != x.shape())
      fail("cg", name_, " must keep the shape ", x.shape(), ", but gave ", y.shape());
    if (scale_ == 0) scale_ = magnitude(text_of("the result of ", name_), y);
    if (scale_ == 0) fail("cg", name_, " is not positive definite: it gave all zeros");
    return y * (1 / scale_);
  }

  double scale() const { return scale_; }

 private:
  std::string_view name_;
  const LinearOperator& apply_;
  double scale_ = 0;
};

/// Solves for a right-hand side whose largest modulus is near 1, so that no square leaves the
/// range.
class Solver {
 public:
  Solver(const LinearOperator& a, Tensor b, const CgOptions& options)
      : options_(options),
        a_("the operator", a),
        preconditioner_("the preconditioner", options.preconditioner),
        b_(std::move(b)),
        b_norm_(std::sqrt(squared_norm(b_).item<double>())),
        epsilon_(autograd::epsilon_of(b_.dtype())),
        rtol_(options.rtol.value_or(real_type(b_.dtype()) == DType::float32 ? 1e-5 : 1e-10)),
        maxiter_(options.maxiter.value_or(10 * b_.size())) {}

  /// `b_scale` is what the right-hand side was divided by.
  Tensor solve(double b_scale) {
    if (options_.x0.defined()) {
      a_(b_);
      x_ = to_dtype(options_.x0, promote_types(b_.dtype(), options_.x0.dtype())) *
           (a_.scale() / b_scale);
      set_residual(b_ - a_(x_));
    } else {
      x_ = zeros_like(b_);
      set_residual(b_);
    }
    // The updated residual drifts from the true one, so that is checked, and restarted from.
    for (double before = std::numeric_limits<double>::infinity(); !(error_ <= rtol_);) {
      if (iterations_ == maxiter_) {
        give_up("raise maxiter, or precondition");
        break;
      }
      if (!(error_ < before / 2)) {
        if (!is_at_rounding_level())
          give_up("it is too ill-conditioned for this precision, or not linear");
        break;
      }
      before = error_;
      iterate();
      if (error_ <= rtol_ || iterations_ < maxiter_) set_residual(b_ - a_(x_));
    }
    return a_.scale() > 0 ? x_ * (b_scale / a_.scale()) : x_;
  }

 private:
  void set_residual(Tensor r) {
    r_ = std::move(r);
    r_squared_ = squared_norm(r_).item<double>();
    error_ = std::sqrt(r_squared_) / b_norm_;
    if (!std::isfinite(error_))
      fail("cg", "the residual is ", error_, " after ", iterations_, " iterations");
  }

  void iterate() {
    Tensor p;
    double previous = 0;
    // Far below the precision, squares would underflow.
    while (error_ > std::max(rtol_, epsilon_ * epsilon_) && iterations_ < maxiter_) {
      Tensor z = options_.preconditioner ? preconditioner_(r_) : r_;
      const double rho = options_.preconditioner ? inner_product(r_, z).item<double>() : r_squared_;
      if (!(rho > 0)) fail("cg", "the preconditioner is not positive definite");
      p = p.defined() ? z + (rho / previous) * p : z;
      z = {};
      previous = rho;
      descend(p, rho);
      if (options_.callback) options_.callback(iterations_, error_);
    }
  }

  void descend(const Tensor& p, double rho) {
    Tensor ap = a_(p);
    const Tensor product = inner_product(ap, p);
    const auto curvature = product.item<double>();
    ++iterations_;
    if (!(curvature > 0)) {
      fail("cg", "the operator is not positive definite: in iteration ", iterations_,
           ", real(conj(p) . A p) is ", curvature,
           "; solve the normal equations, or add a multiple of x");
    }
    x_ = x_ + (rho / curvature) * p;
    r_ = r_ - (rho / curvature) * ap;
    ap = {};
    set_residual(r_);
  }

  /// Whether rounding in one application of the operator explains a residual that is small anyway.
  bool is_at_rounding_level() const {
    const double x_norm = std::sqrt(squared_norm(x_).item<double>());
    return error_ <= std::min(64 * epsilon_ * std::max(x_norm / b_norm_, 1.0), std::sqrt(epsilon_));
  }

  void give_up(std::string_view advice) const {
    if (!options_.check) return;
    fail<Error>("cg", "it did not converge: after ", iterations_,
                " iterations the relative residual is ", error_, ", above rtol = ", rtol_,
                "; the operator must be Hermitian. If it is, ", advice,
                ". With check=False, the last iterate is returned");
  }

  const CgOptions& options_;
  ScaledOperator a_;
  ScaledOperator preconditioner_;
  Tensor b_;
  double b_norm_;
  double epsilon_;
  double rtol_;
  std::int64_t maxiter_;

  Tensor x_;
  Tensor r_;
  double r_squared_ = 0;
  double error_ = 0;  ///< |r| / |b|.
  std::int64_t iterations_ = 0;
};

Tensor solve(const LinearOperator& a, const Tensor& b, const CgOptions& options) {
  const NoGrad no_grad;
  const Fuse scope;
  const Tensor values =
      to_dtype(b, is_inexact(b.dtype()) ? compute_type(b.dtype()) : DType::float64);
  const double scale = magnitude("b", values);
  if (scale == 0) return zeros_like(values, promote_types(values.dtype(), a(values).dtype()));
  return Solver(a, values * (1 / scale), options).solve(scale);
}

void check(const Tensor& b, const CgOptions& options) {
  if (options.x0.defined() && options.x0.shape() != b.shape())
    fail("cg", "x0 has shape ", options.x0.shape(), ", but b ", b.shape());
  if (!(options.rtol.value_or(0) >= 0))
    fail("cg", "rtol must not be negative, but is ", options.rtol.value_or(0));
  if (options.maxiter.value_or(0) < 0)
    fail("cg", "maxiter must not be negative, but is ", options.maxiter.value_or(0));
}

}  // namespace

Tensor cg(const LinearOperator& a, const Tensor& b, const CgOptions& options) {
  check(b, options);
  Tensor x = solve(a, b, options);
  if (!is_grad_enabled()) return x;

  // From A x = b: A dx = db - dA x. So b's gradient solves A v = g, and A's is that of -<v, A x>.
  Tensors applied;
  autograd::Replay replay("cg", [a](const Tensors& v) { return Tensors{a(v[0])}; }, {x}, applied);
  std::vector<autograd::Edge> inputs = replay.sources();
  if (inputs.empty() && !b.requires_grad()) return x;
  inputs.push_back(autograd::edge_of(b));
  CgOptions adjoint = options;
  adjoint.x0 = {};
  adjoint.callback = {};
  autograd::record_edges("cg", std::move(inputs), {x}, {x},
                         [a, adjoint, replay = std::move(replay)](autograd::Backward& pass) {
                           const Tensor v = cg(a, pass.grad(), adjoint);
                           replay.pull_back(pass, {pass.saved(0)}, {-v});
                           pass.give(static_cast<int>(replay.sources().size()), v);
                         });
  return x;
}

}  // namespace argand::linalg
