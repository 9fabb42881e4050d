#include "argand/nufft.hpp"

#include <array>
#include <atomic>
#include <limits>
#include <utility>
#include <vector>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "ops/along_axis.hpp"
#include "ops/composite.hpp"
#include "ops/nufft/operators.hpp"

namespace argand::fft {

/// An operator for each precision, made on first use. No lock is held meanwhile, since the work
/// lets go of the interpreter's: of two threads that race, one wastes its work.
template <class Operator>
class ByPrecision {
 public:
  ByPrecision() = default;
  ByPrecision(const ByPrecision&) = delete;
  ByPrecision& operator=(const ByPrecision&) = delete;
  ~ByPrecision() {
    for (const auto& slot : slots_) delete slot.load();
  }

  template <class... Arguments>
  const Operator& get(DType dtype, const Arguments&... arguments) const {
    std::atomic<const Operator*>& slot = slots_[dtype == DType::complex64 ? 0 : 1];
    const Operator* known = slot.load();
    if (known != nullptr) return *known;
    auto made = std::make_unique<const Operator>(arguments..., dtype);
    return slot.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::array<std::atomic<const Operator*>, 2> slots_{};
};

/// The values of a caller's real tensor at one time. Rules capture it, so it keeps no history.
struct Snapshot {
  Snapshot(std::string_view op, std::string_view what, const Tensor& source) : role(what) {
    if (source.is_complex()) {
      fail<TypeError>(op, "the ", role, " must be real, not ", source.dtype());
    }
    checked_nbytes(op, source.shape(), DType::float64);
    values = copy(widened(source.detach()));
    const Tensor finite = fuse([&] { return all(isfinite(values)); });
    if (!finite.item<bool>()) fail(op, "the ", role, " must be finite, but hold a NaN or infinity");
    engine::read(values);
    version = view_of(source).storage->version;
  }

  /// The caller's tensor if a gradient is to reach it, and otherwise none.
  Tensor tracked(std::string_view op, const Tensor& source) const {
    if (!autograd::records({source})) return {};
    if (view_of(source).storage->version != version) {
      fail(op, "the ", role,
           " require a gradient, but were changed in place after the plan took "
           "them; make a new one");
    }
    return source;
  }

  /// A tensor from which to take the same snapshot, and the same gradients.
  Tensor original(std::string_view op, const Tensor& source) const {
    const GradMode recording(true);
    return tracked(op, source).defined() ? source : copy(values);
  }

  std::string_view role;
  Tensor values;
  std::uint64_t version;
};

namespace {

const Tensor& checked_points(std::string_view op, const Tensor& points) {
  if (points.ndim() != 2 || points.shape(1) < 1 || points.shape(1) > 3) {
    fail(op, "the points must have the shape (M, 1), (M, 2) or (M, 3), but have ", points.shape());
  }
  if (points.shape(0) > std::numeric_limits<std::int32_t>::max()) {
    fail(op, "there must be fewer than 2^31 points, but there are ", points.shape(0));
  }
  return points;
}

DType result_type_for(const Tensor& data) {
  return complex_type(compute_type(floating_type(data.dtype())));
}

}  // namespace

struct NufftPlan::State {
  State(std::string_view op, const Tensor& angles, Shape image, std::optional<double> accuracy)
      : points(op, "points", checked_points(op, angles)), shape(std::move(image)), eps(accuracy) {
    if (shape.size() != angles.shape(1)) {
      fail(op, "points of shape ", angles.shape(), " need ", angles.shape(1),
           " lengths, but the image's shape is ", shape);
    }
    checked_nbytes(op, shape, DType::complex128);
    for (const std::int64_t length : shape) {
      if (length > 1 << 28) fail(op, "the lengths must be at most 2^28, but are ", shape);
    }
    eps_for(op, DType::complex128);
  }

  std::int64_t count() const { return points.values.shape(0); }

  double eps_for(std::string_view op, DType dtype) const {
    const bool single = dtype == DType::complex64;
    if (!eps) return single ? 1e-5 : 1e-12;
    if (!(*eps >= 1e-14 && *eps < 1)) fail(op, "eps must be from 1e-14 to below 1, but is ", *eps);
    if (single && *eps < 1e-7) {
      fail(op, "a complex64 result cannot reach eps = ", *eps,
           "; ask for at least 1e-07, or convert the data to complex128");
    }
    return *eps;
  }

  Snapshot points;
  Shape shape;
  std::optional<double> eps;
  ByPrecision<GriddedTransform> transforms;
};

struct NufftNormal::State {
  State(std::string_view op, std::shared_ptr<const NufftPlan::State> owner, const Tensor& density)
      : plan(std::move(owner)), weights(op, "weights", density) {}

  std::shared_ptr<const NufftPlan::State> plan;
  Snapshot weights;
  ByPrecision<ToeplitzOperator> operators;
};

namespace {

using Plan = std::shared_ptr<const NufftPlan::State>;

void require_plan_device(std::string_view op, const Plan& plan, const Tensor& x) {
  const Device device = plan->points.values.device();
  if (x.device() != device) {
    fail(op, "the points are on ", name(device), ", but the data on ", name(x.device()));
  }
}

/// Applies `map`, which takes a batch of `from` to a batch of `to`, to the last axes of `x`.
template <class Map>
Tensor map_batch(std::string_view op, const Plan& plan, const Tensor& x, const Shape& from,
                 const Shape& to, Map map) {
  const int leading = x.ndim() - from.size();
  if (leading < 0 || Shape(x.shape().begin() + leading, x.shape().end()) != from) {
    fail(op, "the data's shape must end in ", from, ", but is ", x.shape());
  }
  require_plan_device(op, plan, x);
  const DType dtype = result_type_for(x);
  const double eps = plan->eps_for(op, dtype);
  Shape shape(x.shape().begin(), x.shape().begin() + leading);
  Shape flat = from;
  flat.insert(0, shape.product());
  for (const std::int64_t length : to) shape.push_back(length);
  if (checked_nbytes(op, shape, dtype) == 0 || x.size() == 0 || plan->count() == 0) {
    return zeros(shape, dtype, x.device());
  }
  const NoGrad unrecorded;
  // The kernels' factors are real and no narrower than the result, so they promote most data.
  const Tensor data = is_inexact(x.dtype()) ? widened(x.detach()) : to_dtype(x, dtype);
  return reshape(map(reshape(data, flat), eps, dtype), shape).detach();
}

Tensor gridded(std::string_view op, const Plan& plan, const Tensor& x, const Tensor& points,
               bool adjoint);

/// The derivative of Re sum(conj(values) nufft(image)) with respect to the points.
Tensor points_gradient(std::string_view op, const Plan& plan, const Tensor& image,
                       const Tensor& values, const Tensor& points) {
  const int rank = plan->shape.size();
  const DType dtype = result_type_for(image);
  Axes batch;
  for (int axis = 0; axis < values.ndim() - 1; ++axis) batch.push_back(axis);
  std::vector<Tensor> columns;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t length = plan->shape[axis];
    const Tensor n = arange(-(length / 2), (length + 1) / 2, 1, real_type(dtype), image.device());
    const Tensor moment =
        gridded(op, plan, widened(image) * along_axis(n, axis, rank), points, false);
    columns.push_back(sum(imag(multiply_conj(moment, values)), batch));
  }
  return stack(columns, 1);
}

/// The transform or its adjoint. `points` is defined if a gradient is to reach them.
Tensor gridded(std::string_view op, const Plan& plan, const Tensor& x, const Tensor& points,
               bool adjoint) {
  const Shape samples{plan->count()};
  Tensor result =
      map_batch(op, plan, x, adjoint ? samples : plan->shape, adjoint ? plan->shape : samples,
                [&](const Tensor& batch, double eps, DType dtype) {
                  const GriddedTransform& transform =
                      plan->transforms.get(dtype, op, plan->points.values, plan->shape, eps);
                  return adjoint ? transform.adjoint(op, batch) : transform.forward(op, batch);
                });
  if (!autograd::records({x, points})) return result;
  const auto rule = [op, plan, adjoint](autograd::Backward& pass) {
    const Tensor points = pass.saved(1);
    if (pass.needs(0)) pass.give(0, gridded(op, plan, pass.grad(), points, !adjoint));
    if (!pass.needs(1)) return;
    const Tensor x = pass.saved(0);
    pass.give(1, adjoint ? points_gradient(op, plan, pass.grad(), x, points)
                         : points_gradient(op, plan, x, pass.grad(), points));
  };
  const Tensor kept = points.defined() ? x : Tensor();
  autograd::record(op, {x, points}, {result}, {kept, points}, rule);
  return result;
}

Tensor convolved(std::string_view op, const std::shared_ptr<const NufftNormal::State>& normal,
                 const Tensor& image) {
  const Plan& plan = normal->plan;
  Tensor result = map_batch(
      op, plan, image, plan->shape, plan->shape, [&](const Tensor& batch, double eps, DType dtype) {
        return normal->operators
            .get(dtype, op, plan->points.values, normal->weights.values, plan->shape, eps)
            .apply(op, batch);
      });
  if (autograd::records({image})) {
    autograd::record(op, {image}, {result}, {}, [op, normal](autograd::Backward& pass) {
      pass.give(0, convolved(op, normal, pass.grad()));
    });
  }
  return result;
}

}  // namespace

Tensor nufft(const Tensor& image, const Tensor& points, std::optional<double> eps) {
  constexpr std::string_view op = "nufft";
  const std::int64_t rank = checked_points(op, points).shape(1);
  if (image.ndim() < rank) {
    fail(op, "points of shape ", points.shape(), " need an image of at least ", rank,
         " axes, but its shape is ", image.shape());
  }
  const Shape shape(image.shape().end() - rank, image.shape().end());
  const Plan plan = std::make_shared<NufftPlan::State>(op, points, shape, eps);
  return gridded(op, plan, image, plan->points.tracked(op, points), false);
}

Tensor nufft_adjoint(const Tensor& values, const Tensor& points, const Shape& shape,
                     std::optional<double> eps) {
  constexpr std::string_view op = "nufft_adjoint";
  const Plan plan = std::make_shared<NufftPlan::State>(op, points, shape, eps);
  return gridded(op, plan, values, plan->points.tracked(op, points), true);
}

NufftPlan::NufftPlan(const Tensor& points, const Shape& shape, std::optional<double> eps)
    : state_(std::make_shared<State>("NufftPlan", points, shape, eps)), points_(points) {}

const Shape& NufftPlan::shape() const { return state_->shape; }

std::optional<double> NufftPlan::eps() const { return state_->eps; }

Tensor NufftPlan::points() const { return state_->points.original("NufftPlan", points_); }

Tensor NufftPlan::forward(const Tensor& image) const {
  constexpr std::string_view op = "NufftPlan.forward";
  return gridded(op, state_, image, state_->points.tracked(op, points_), false);
}

Tensor NufftPlan::adjoint(const Tensor& values) const {
  constexpr std::string_view op = "NufftPlan.adjoint";
  return gridded(op, state_, values, state_->points.tracked(op, points_), true);
}

NufftNormal NufftPlan::normal(const Tensor& weights) const {
  constexpr std::string_view op = "NufftPlan.normal";
  const Shape samples{state_->count()};
  const Tensor density =
      weights.defined() ? weights : ones(samples, DType::float32, state_->points.values.device());
  if (density.shape() != samples) {
    fail(op, "the weights must have the shape ", samples, ", but have ", density.shape());
  }
  require_plan_device(op, state_, density);
  return {*this, std::make_shared<NufftNormal::State>(op, state_, density), density};
}

Tensor NufftNormal::weights() const { return state_->weights.original("NufftNormal", weights_); }

Tensor NufftNormal::operator()(const Tensor& image) const {
  constexpr std::string_view op = "NufftNormal";
  const Plan& plan = state_->plan;
  const Tensor points = plan->points.tracked(op, plan_.points_);
  const Tensor weights = state_->weights.tracked(op, weights_);
  if (!weights.defined() && !points.defined()) return convolved(op, state_, image);
  // The convolution has lost sight of the points, so their gradients take the long way.
  const Tensor values = gridded(op, plan, image, points, false);
  const Tensor& density = weights.defined() ? weights : state_->weights.values;
  return gridded(op, plan, values * to_dtype(density, real_type(values.dtype())), points, true);
}

}  // namespace argand::fft
