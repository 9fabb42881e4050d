#include "argand/nn.hpp"
#include "autograd/precision.hpp"
#include "core/fail.hpp"
#include "nn/standardize.hpp"

namespace argand::nn {
namespace {

Tensor norm_of_last_axes(std::string_view op, const Tensor& x, const Shape& shape,
                         const Tensor& weight, const Tensor& bias, double eps, bool centers) {
  const Shape& whole = x.shape();
  const int leading = x.ndim() - shape.size();
  if (shape.empty() || leading < 0 || Shape(whole.begin() + leading, whole.end()) != shape)
    fail(op, "the input's shape ", whole, " does not end in the normalised shape ", shape);
  require_shape(op, "the weight", weight, shape);
  require_shape(op, "the bias", bias, shape);
  const std::int64_t samples = Shape(whole.begin(), whole.begin() + leading).product();
  return standardize(op, x, {{samples, 1, shape.product(), 1, centers}, false, eps}, weight, bias)
      .values;
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Shape& shape, const Tensor& weight, const Tensor& bias,
                  double eps) {
  return norm_of_last_axes("layer_norm", x, shape, weight, bias, eps, true);
}

Tensor rms_norm(const Tensor& x, const Shape& shape, const Tensor& weight,
                std::optional<double> eps) {
  return norm_of_last_axes("rms_norm", x, shape, weight, {},
                           eps.value_or(autograd::epsilon_of(norm_type({&x}))), false);
}

Tensor group_norm(const Tensor& x, std::int64_t groups, const Tensor& weight, const Tensor& bias,
                  double eps) {
  constexpr std::string_view op = "group_norm";
  if (x.ndim() < 2 || groups < 1 || x.shape(1) % groups != 0)
    fail(op, "axis 1 of shape ", x.shape(), " cannot be split into ", groups, " groups");
  require_shape(op, "the weight", weight, {x.shape(1)});
  require_shape(op, "the bias", bias, {x.shape(1)});
  const std::int64_t points = Shape(x.shape().begin() + 2, x.shape().end()).product();
  const NormLayout layout{{x.shape(0), groups, x.shape(1) / groups, points, true}, false, eps};
  return standardize(op, x, layout, weight, bias).values;
}

}  // namespace argand::nn
