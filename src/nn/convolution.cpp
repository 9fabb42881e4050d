#include "argand/convolution.hpp"

#include <array>

#include "argand/elementwise.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/convolution.hpp"
#include "nn/spatial.hpp"
#include "ops/along_axis.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

/// The three calls of `engine::Convolver`, each of whose derivatives is made of the other two.
struct Convolution {
  std::string_view op;
  engine::ConvolutionGeometry geometry;
  /// The dtype that all operands are computed in.
  DType dtype;

  Tensor apply(const Tensor& x, const Tensor& w, const Tensor& bias, const Shape& shape,
               bool transposed) const {
    Tensor y = allocate_tensor(op, shape, dtype, x.device());
    if (x.size() == 0 || y.size() == 0) {
      const NoGrad no_grad;
      assign(y, bias.defined() ? along_axis(bias, 1, shape.size()) : zeros({}, dtype, x.device()));
    } else {
      const Tensor dense_x = dense(x, dtype), dense_w = dense(w, dtype);
      const Tensor dense_bias = bias.defined() ? dense(bias, dtype) : bias;
      const Interruptible scope(1.0 * y.size() * w.size() / shape[1]);
      const auto call = transposed ? &engine::Convolver::transposed : &engine::Convolver::forward;
      (engine::backend<engine::Convolver>(op, x.device()).*call)(
          engine::read(dense_x), engine::read(dense_w),
          bias.defined() ? &engine::read(dense_bias) : nullptr, geometry, view_of(y));
    }
    if (!autograd::records({x, w, bias})) return y;
    autograd::record(
        op, {x, w, bias}, {y}, {autograd::if_needed_by(w, x), autograd::if_needed_by(x, w)},
        [self = *this, transposed](autograd::Backward& pass) {
          const Tensor g = ascontiguousarray(pass.grad());
          if (pass.needs(2)) {
            Axes others{0};
            for (int axis = 2; axis < g.ndim(); ++axis) others.push_back(axis);
            pass.give(2, sum(g, others));
          }
          if (pass.needs(1)) {
            pass.give(1, transposed ? conj(self.weight_gradient(g, pass.saved(0), pass.shape(1)))
                                    : self.weight_gradient(pass.saved(0), g, pass.shape(1)));
          }
          if (pass.needs(0)) {
            pass.give(0, self.apply(g, conj(pass.saved(1)), {}, pass.shape(0), !transposed));
          }
        });
    return y;
  }

  Tensor weight_gradient(const Tensor& x, const Tensor& y, const Shape& shape) const {
    const bool is_empty = x.size() == 0 || y.size() == 0;
    Tensor w =
        is_empty ? zeros(shape, dtype, x.device()) : allocate_tensor(op, shape, dtype, x.device());
    if (!is_empty) {
      const Tensor dense_x = dense(x, dtype), dense_y = dense(y, dtype);
      const Interruptible scope(1.0 * y.size() * w.size() / shape[0]);
      engine::backend<engine::Convolver>(op, x.device())
          .weight_gradient(engine::read(dense_x), engine::read(dense_y), geometry, view_of(w));
    }
    if (!autograd::records({x, y})) return w;
    autograd::record(op, {x, y}, {w}, {x, y}, [self = *this](autograd::Backward& pass) {
      if (pass.needs(0)) {
        pass.give(0, self.apply(pass.saved(1), conj(pass.grad()), {}, pass.shape(0), true));
      }
      if (pass.needs(1))
        pass.give(1, self.apply(pass.saved(0), pass.grad(), {}, pass.shape(1), false));
    });
    return w;
  }
};

/// The checks that both directions share.
struct ConvolutionCall : SpatialInput {
  ConvolutionCall(std::string_view op, int rank, const Tensor& input, const Tensor& weight,
                  const Tensor& bias, std::int64_t groups, bool transposed)
      : SpatialInput(op, input, rank), weight(weight), bias(bias), transposed(transposed) {
    const Shape& filters = weight.shape();
    if (filters.size() != rank + 2) {
      fail(op, "the weight must have ", rank + 2, " axes, but has shape ", filters);
    }
    taps = per_axis("the kernel's size", Dims(filters.begin() + 2, filters.end()), 1);
    std::int64_t grouped = 0;
    if (groups < 1 || filters[0] % groups != 0 ||
        __builtin_mul_overflow(filters[1], groups, &grouped)) {
      fail(op, "a weight of shape ", filters, " does not divide into ", groups, " groups");
    }
    if (const std::int64_t inputs = transposed ? filters[0] : grouped; batched.shape(1) != inputs) {
      fail(op, "a weight of shape ", filters, " with groups=", groups, " takes ", inputs,
           " channels, but the input of shape ", input.shape(), " has ", batched.shape(1));
    }
    shape = {batched.shape(0), transposed ? grouped : filters[0]};
    if (bias.defined() && bias.shape() != Shape{shape[1]}) {
      fail(op, "the bias must have shape (", shape[1], ",), but has ", bias.shape());
    }
    for (const Tensor* other : {&weight, &bias}) {
      if (other->defined() && other->device() != input.device()) {
        fail(op, "the input and the parameters are on different devices");
      }
    }
  }

  Tensor run(engine::ConvolutionGeometry geometry) const {
    DType dtype = promote_types(batched.dtype(), weight.dtype());
    dtype = floating_type(bias.defined() ? promote_types(dtype, bias.dtype()) : dtype);
    const Convolution convolution{op, std::move(geometry), compute_type(dtype)};
    return restore(to_dtype(convolution.apply(batched, weight, bias, shape, transposed), dtype));
  }

  const Tensor& weight;
  const Tensor& bias;
  bool transposed;
  Dims taps;
  /// Of the result, to which the caller adds the spatial axes.
  Shape shape;
};

Tensor convolve(std::string_view op, int rank, const Tensor& input, const Tensor& weight,
                const Tensor& bias, const ConvOptions& options) {
  ConvolutionCall call(op, rank, input, weight, bias, options.groups, false);
  const Dims stride = call.per_axis("stride", options.stride, 1);
  const Dims dilation = call.per_axis("dilation", options.dilation, 1);
  const Dims* given = std::get_if<Dims>(&options.padding);
  Dims before = call.per_axis("padding", given != nullptr ? *given : Dims{0}, 0);
  Dims after = before;
  for (int i = 0; i < rank; ++i) {
    const std::int64_t reach = dilation[i] * (call.taps[i] - 1);
    if (given == nullptr) {
      if (stride[i] != 1) fail(op, "padding 'same' needs a stride of 1, but it is ", stride);
      before[i] = reach / 2;
      after[i] = reach - before[i];
    }
    const std::int64_t padded = call.length(i) + before[i] + after[i];
    if (padded <= reach) {
      fail(op, "along spatial axis ", i, " the kernel spans ", reach + 1,
           " samples, but the padded input has only ", padded);
    }
    call.shape.push_back((padded - reach - 1) / stride[i] + 1);
  }
  if (options.padding_mode != PaddingMode::zeros) {
    constexpr std::array modes{PadMode::constant, PadMode::reflect, PadMode::edge, PadMode::wrap};
    for (Dims* amounts : {&before, &after, &before, &after}) amounts->insert(0, 0);
    call.batched =
        pad(call.batched, before, after, modes.at(static_cast<int>(options.padding_mode)));
    before = Dims::filled(rank, 0);
  }
  return call.run({stride, dilation, before, options.groups});
}

Tensor convolve_transposed(std::string_view op, int rank, const Tensor& input, const Tensor& weight,
                           const Tensor& bias, const ConvTransposeOptions& options) {
  ConvolutionCall call(op, rank, input, weight, bias, options.groups, true);
  const Dims stride = call.per_axis("stride", options.stride, 1);
  const Dims dilation = call.per_axis("dilation", options.dilation, 1);
  const Dims padding = call.per_axis("padding", options.padding, 0);
  const Dims extra = call.per_axis("output_padding", options.output_padding, 0);
  for (int i = 0; i < rank; ++i) {
    if (extra[i] >= std::max(stride[i], dilation[i])) {
      fail(op, "output_padding ", extra, " must be under the stride ", stride, " or the dilation ",
           dilation);
    }
    if (call.length(i) > (std::int64_t{1} << 60) / stride[i]) {
      fail(op, "stride ", stride, " makes the result of shape ", input.shape(), " too large");
    }
    const std::int64_t full =
        (call.length(i) - 1) * stride[i] + dilation[i] * (call.taps[i] - 1) + 1 + extra[i];
    if (full <= 2 * padding[i]) {
      fail(op, "padding ", padding, " leaves none of the ", full, " samples along spatial axis ",
           i);
    }
    call.shape.push_back(full - 2 * padding[i]);
  }
  return call.run({stride, dilation, padding, options.groups});
}

}  // namespace

Tensor conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return convolve("conv1d", 1, input, weight, bias, options);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return convolve("conv2d", 2, input, weight, bias, options);
}

Tensor conv3d(const Tensor& input, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return convolve("conv3d", 3, input, weight, bias, options);
}

Tensor conv_transpose1d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                        const ConvTransposeOptions& options) {
  return convolve_transposed("conv_transpose1d", 1, input, weight, bias, options);
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                        const ConvTransposeOptions& options) {
  return convolve_transposed("conv_transpose2d", 2, input, weight, bias, options);
}

Tensor conv_transpose3d(const Tensor& input, const Tensor& weight, const Tensor& bias,
                        const ConvTransposeOptions& options) {
  return convolve_transposed("conv_transpose3d", 3, input, weight, bias, options);
}

}  // namespace argand::nn
