#include <cmath>
#include <numbers>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/nn.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "nn/layer_kernels.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/product.hpp"

namespace argand::nn {
namespace {

using RealFunction = FunctionRef<Tensor(const Tensor&)>;

Tensor parts_of(const Tensor& x) {
  return x.is_complex() ? view_as_real(ascontiguousarray(widened(x))) : widened(x);
}

Tensor from_parts(const Tensor& parts, bool is_complex) {
  return is_complex ? view_as_complex(parts) : parts;
}

enum class Saves : bool { input, result };

using Kernel = std::optional<engine::Activation>;

/// The values or, if `g` is defined, the gradient. Undefined if no kernel can give them.
Tensor activate_by_kernel(const Kernel& kernel, const Tensor& x, const Tensor& g) {
  const engine::LayerKernels* kernels = kernel ? kernels_for(x) : nullptr;
  if (kernels == nullptr || autograd::records({x, g})) return {};
  if (!x.is_contiguous()) {
    // The result keeps the order of `x` in memory, which spares a transposing copy.
    const Axes order = memory_order(x.strides());
    if (const Tensor ordered = permute_dims(x, order); ordered.is_contiguous()) {
      Axes inverse = order;
      for (int i = 0; i < order.size(); ++i) inverse[order[i]] = i;
      const Tensor ordered_g = g.defined() ? permute_dims(g, order) : g;
      return permute_dims(activate_by_kernel(kernel, ordered, ordered_g), inverse);
    }
  }
  Tensor out = allocate_tensor("activation", x.shape(), x.dtype(), x.device());
  kernels->activate(*kernel, *KernelInput(x), KernelInput(g).get(), view_of(out));
  return out;
}

/// Applies a real function to each part. `pull` takes the gradient of its result and the saved
/// value, and gives the gradient of its input.
Tensor partwise(std::string_view op, const Tensor& x, RealFunction function, Saves saves,
                std::function<Tensor(const Tensor&, const Tensor&)> pull, Kernel kernel = {}) {
  Tensor y = unrecorded([&] {
    if (Tensor quick = activate_by_kernel(kernel, x, {}); quick.defined()) return quick;
    const Fuse scope;
    return to_dtype(from_parts(function(parts_of(x)), x.is_complex()), floating_type(x.dtype()));
  });
  if (!autograd::records({x})) return y;
  const auto rule = [pull = std::move(pull), kernel](autograd::Backward& pass) {
    const Tensor& g = pass.grad();
    const Tensor saved = pass.saved(0);
    Tensor dx = activate_by_kernel(kernel, saved, g);
    if (!dx.defined()) dx = from_parts(pull(parts_of(g), parts_of(saved)), g.is_complex());
    pass.give(0, std::move(dx));
  };
  autograd::record(op, {x}, {y}, {saves == Saves::input ? x : y}, rule);
  return y;
}

constexpr double root_half = 1 / std::numbers::sqrt2;
constexpr double normal_peak = root_half * std::numbers::inv_sqrtpi;

Tensor normal_share(const Tensor& x) { return 0.5 + 0.5 * erf(root_half * x); }

/// (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel on the left. These give 2 u.
constexpr double gelu_linear = 4 * normal_peak;
constexpr double gelu_cubic = 0.044715 * gelu_linear;

Tensor approximate_share(const Tensor& x) {
  return sigmoid(x * (gelu_linear + gelu_cubic * square(x)));
}

}  // namespace

Tensor relu(const Tensor& x) {
  if (!is_inexact(x.dtype())) return maximum(x, 0);
  return partwise(
      "relu", x, [](const Tensor& t) { return maximum(t, 0); }, Saves::result,
      [](const Tensor& g, const Tensor& y) { return where(y <= 0, 0, g); },
      {{engine::Activation::rectifier}});
}

Tensor leaky_relu(const Tensor& x, double negative_slope) {
  const auto leak = [negative_slope](const Tensor& g, const Tensor& t) {
    return where(t > 0, g, negative_slope * g);
  };
  return partwise("leaky_relu", x, [&](const Tensor& t) { return leak(t, t); }, Saves::input, leak,
                  {{engine::Activation::rectifier, negative_slope}});
}

Tensor elu(const Tensor& x, double alpha) {
  return partwise(
      "elu", x, [&](const Tensor& t) { return maximum(t, 0) + alpha * expm1(minimum(t, 0)); },
      Saves::input,
      [alpha](const Tensor& g, const Tensor& t) {
        return where(t > 0, g, alpha * g * exp(minimum(t, 0)));
      });
}

Tensor gelu(const Tensor& x, bool approximate) {
  const auto share = approximate ? approximate_share : normal_share;
  return partwise(
      "gelu", x, [&](const Tensor& t) { return t * share(t); }, Saves::input,
      [approximate](const Tensor& g, const Tensor& t) {
        if (!approximate) return g * (normal_share(t) + normal_peak * (t * exp(-0.5 * square(t))));
        const Tensor s = approximate_share(t);
        // Beyond the bend this is 0, and goes first so that no power of t overflows.
        const Tensor bend = s * (1 - s) * t;
        return g * (s + gelu_linear * bend + 3 * gelu_cubic * (bend * t * t));
      },
      approximate ? Kernel() : engine::Activation{engine::Activation::gelu});
}

Tensor silu(const Tensor& x) {
  return partwise(
      "silu", x, [](const Tensor& t) { return t * sigmoid(t); }, Saves::input,
      [](const Tensor& g, const Tensor& t) {
        const Tensor s = sigmoid(t);
        return g * s * (1 + t * (1 - s));
      });
}

Tensor softplus(const Tensor& x, double beta, double threshold) {
  if (beta == 0 || !std::isfinite(beta)) fail("softplus", "beta cannot be ", beta);
  const auto value = [&](const Tensor& t) {
    const Tensor scaled = beta * t;
    return where(scaled > threshold, t, logaddexp(scaled, 0) * (1 / beta));
  };
  return partwise("softplus", x, value, Saves::input, [=](const Tensor& g, const Tensor& t) {
    const Tensor scaled = beta * t;
    return where(scaled > threshold, g, g * sigmoid(scaled));
  });
}

Tensor zrelu(const Tensor& z) {
  if (!z.is_complex()) return relu(z);
  return fuse([&] {
    const Tensor values = z.detach();
    return where(minimum(real(values), imag(values)) < 0, 0, z);
  });
}

Tensor cardioid(const Tensor& z) {
  if (!z.is_complex()) return relu(z);
  Tensor y = unrecorded([&] {
    const Fuse scope;
    const Tensor wide = widened(z);
    return to_dtype(wide * (0.5 + 0.5 * real(sign(wide))), z.dtype());
  });
  if (!autograd::records({z})) return y;
  autograd::record("cardioid", {z}, {y}, {z}, [](autograd::Backward& pass) {
    const Tensor g = widened(pass.grad());
    const Tensor unit = sign(widened(pass.saved(0)));
    const Tensor cosine = real(unit);
    pass.give(0, 0.5 * (g * (1 + cosine) + real(multiply_conj(g, unit)) * (1 - cosine * unit)));
  });
  return y;
}

}  // namespace argand::nn
