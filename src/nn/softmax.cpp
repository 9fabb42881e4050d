#include "nn/softmax.hpp"

#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/nn.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/layout.hpp"
#include "nn/layer_kernels.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/product.hpp"

namespace argand::nn {
namespace {

bool is_along_rows(const Tensor& x, int axis) {
  return Shape(x.shape().begin() + axis + 1, x.shape().end()).product() == 1;
}

const engine::LayerKernels* kernels_along(const Tensor& x, int axis) {
  return is_along_rows(x, axis) && !x.is_complex() ? kernels_for(x) : nullptr;
}

/// Such rows leave most of a vector idle, so it pays to turn them into columns and back.
bool has_many_short_rows(const Tensor& x, int axis) {
  constexpr std::int64_t longest = 20, fewest = 1024;
  const std::int64_t length = x.shape(axis);
  return is_along_rows(x, axis) && length > 0 && length <= longest && x.size() >= fewest * length;
}

Tensor softmax_values(std::string_view op, const Tensor& x, int axis, const engine::Softmax& kind,
                      bool* is_finite) {
  if (kind.causal_period == 0 && has_many_short_rows(x, axis)) {
    const Tensor columns = copy(matrix_transpose(reshape(x, {-1, x.shape(axis)})));
    return reshape(copy(matrix_transpose(softmax_values(op, columns, 0, kind, is_finite))),
                   x.shape());
  }
  // For a few values, two copies cost less than composing the work.
  if (x.size() <= 128 && !is_along_rows(x, axis) && kernels_along(x, x.ndim() - 1) != nullptr) {
    const Tensor rows = softmax_values(op, swapaxes(x, axis, -1), x.ndim() - 1, kind, is_finite);
    return copy(swapaxes(rows, axis, -1));
  }
  if (const engine::LayerKernels* kernels = kernels_along(x, axis)) {
    Tensor y = allocate_tensor(op, x.shape(), x.dtype(), x.device());
    const bool finite = kernels->softmax(*KernelInput(x), x.shape(axis), kind, view_of(y));
    if (is_finite != nullptr) *is_finite = finite;
    return y;
  }
  if (x.size() == 0) return copy(x);
  const Fuse scope;
  const Tensor scores = kind.causal_period != 0 ? hide_the_future(x, kind.causal_offset) : x;
  const Tensor peak = max(real(scores), Axes{axis}, true);
  if (is_finite != nullptr) *is_finite = all(isfinite(peak)).item<bool>();
  const Tensor shift = kind.may_be_hidden ? where(peak == -INFINITY, 0, peak) : peak;
  const Tensor powers = exp(scores - shift);
  const Tensor total = sum(powers, Axes{axis}, true);
  if (kind.logarithm) return scores - shift - log(total);
  return powers * (1 / (kind.may_be_hidden ? where(total == 0, 1, total) : total));
}

Tensor softmax_gradient(const Tensor& y, const Tensor& g, int axis, bool logarithm) {
  const engine::LayerKernels* kernels = kernels_along(y, axis);
  if (kernels != nullptr && !autograd::records({y, g})) {
    Tensor dx = allocate_tensor("softmax", y.shape(), y.dtype(), y.device());
    kernels->softmax_gradient(*KernelInput(y), *KernelInput(g), y.shape(axis), logarithm,
                              view_of(dx));
    return dx;
  }
  if (logarithm) return g - multiply_conj(sum(g, Axes{axis}, true), exp(y));
  return multiply_conj(g - sum(multiply_conj(g, y), Axes{axis}, true), y);
}

}  // namespace

Tensor hide_the_future(const Tensor& x, std::int64_t offset) {
  const auto positions = [&](int axis) { return arange(0, x.shape(axis), 1, {}, x.device()); };
  return where(positions(-1) <= expand_dims(positions(-2) + offset, {1}), x, -INFINITY);
}

Tensor softmax_of_kind(std::string_view op, const Tensor& x, std::int64_t axis,
                       const engine::Softmax& kind, bool* is_finite) {
  if (x.ndim() == 0)
    return reshape(softmax_of_kind(op, reshape(x, {1}), axis, kind, is_finite), {});
  const int along = normalize_axis(op, axis, x.ndim());
  const Tensor wide = widened(x);
  const Tensor y = unrecorded([&] { return softmax_values(op, wide, along, kind, is_finite); });
  if (autograd::records({wide})) {
    autograd::record(op, {wide}, {y}, {y}, [along, kind](autograd::Backward& pass) {
      pass.give(0, softmax_gradient(pass.saved(0), pass.grad(), along, kind.logarithm));
    });
  }
  return to_dtype(y, floating_type(x.dtype()));
}

Tensor softmax(const Tensor& x, std::int64_t axis) {
  return softmax_of_kind("softmax", x, axis, {});
}

Tensor log_softmax(const Tensor& x, std::int64_t axis) {
  return softmax_of_kind("log_softmax", x, axis, {.logarithm = true});
}

}  // namespace argand::nn
