#include "argand/pooling.hpp"

#include <algorithm>
#include <array>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/reduce.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "nn/spatial.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

using engine::Windows;

SpatialInput pooling_input(const std::array<std::string_view, 3>& names, int rank,
                           const Tensor& input) {
  if (rank < 1 || rank > 3) fail("pooling", "the rank must be 1, 2 or 3, but is ", rank);
  return {names.at(rank - 1), input, rank};
}

/// Windows of one size at a regular stride.
struct SlidingWindows {
  SlidingWindows(const SpatialInput& x, const Dims& kernel_size, const MaxPoolOptions& options)
      : x(x),
        taps(x.per_axis("kernel_size", kernel_size, 1)),
        stride(options.stride.empty() ? taps : x.per_axis("stride", options.stride, 1)),
        padding(x.per_axis("padding", options.padding, 0)),
        dilation(x.per_axis("dilation", options.dilation, 1)) {
    Dims lengths;
    for (int i = 0; i < x.rank; ++i) {
      if (2 * padding[i] > taps[i]) {
        fail(x.op, "padding ", padding, " is more than half of kernel_size ", taps);
      }
      const std::int64_t span = dilation[i] * (taps[i] - 1) + 1;
      const std::int64_t room =
          x.length(i) + 2 * padding[i] - span + (options.ceil_mode ? stride[i] - 1 : 0);
      if (room < 0) {
        fail(x.op, "along spatial axis ", i, " a window spans ", span,
             " samples, but the padded input has only ", x.length(i) + 2 * padding[i]);
      }
      const std::int64_t last = room / stride[i];
      lengths.push_back(last * stride[i] < x.length(i) + padding[i] ? last + 1 : last);
    }
    shape = x.resized(lengths);
  }

  std::int64_t start(int axis, std::int64_t output) const {
    return output * stride[axis] - padding[axis];
  }

  /// Cut to the input.
  Windows along(int axis) const {
    Windows result{std::vector<Windows::Window>(shape[axis + 2]), dilation[axis]};
    for (std::int64_t i = 0; i < shape[axis + 2]; ++i) {
      const std::int64_t first = start(axis, i), step = result.step, left = x.length(axis) - first;
      const std::int64_t begin = first < 0 ? ceil_div(-first, step) : 0;
      const std::int64_t end = left < taps[axis] * step ? ceil_div(left, step) : taps[axis];
      if (begin >= end) {
        fail(x.op, "with dilation ", dilation, " and padding ", padding,
             ", a window misses the input of shape ", x.batched.shape());
      }
      result.windows[i] = {first + begin * step, end - begin};
    }
    return result;
  }

  /// For a few taps along a real line, listing the windows would cost more than searching them.
  bool suits_slices() const {
    const bool is_inside = start(0, shape[2] - 1) + dilation[0] * (taps[0] - 1) < x.length(0);
    return x.rank == 1 && taps[0] > 1 && taps[0] <= 4 && padding[0] == 0 && is_inside &&
           is_real_floating(x.batched.dtype()) && !autograd::records({x.batched});
  }

  Tensor maxima_of_slices() const {
    const Fuse scope;
    Tensor largest;
    for (std::int64_t first = 0; first < taps[0] * dilation[0]; first += dilation[0]) {
      const Tensor tap =
          slice(x.batched, 2, {first, first + start(0, shape[2] - 1) + 1, stride[0]});
      largest = first == 0 ? tap : maximum(largest, tap);
    }
    return largest;
  }

  const SpatialInput& x;
  Dims taps, stride, padding, dilation;
  Shape shape;
};

Windows adaptive_windows(std::int64_t inputs, std::int64_t outputs) {
  Windows result{std::vector<Windows::Window>(outputs)};
  // i inputs / outputs, as a quotient and a remainder.
  std::int64_t whole = 0, rest = 0;
  for (Windows::Window& window : result.windows) {
    window.first = whole;
    whole += (rest + inputs) / outputs;
    rest = (rest + inputs) % outputs;
    window.count = whole + (rest > 0 ? 1 : 0) - window.first;
  }
  return result;
}

/// Gives window i the weight 1 / divisor(i, count) throughout.
template <class Divisor>
Windows averaging(Windows axis, const Divisor& divisor) {
  for (std::int64_t i = 0; i < std::ssize(axis.windows); ++i) {
    const std::int64_t count = axis.windows[i].count;
    axis.weights.insert(axis.weights.end(), count, 1 / static_cast<double>(divisor(i, count)));
  }
  return axis;
}

Tensor averages(const SpatialInput& x, std::vector<Windows> axes, const Shape& shape) {
  const Tensor sums = window_sums(x.op, widened(x.batched), std::move(axes), shape);
  return x.restore(to_dtype(sums, floating_type(x.batched.dtype())));
}

Tensor by_channel(const Tensor& x) {
  return reshape(x,
                 {x.shape(0), x.shape(1), Shape(x.shape().begin() + 2, x.shape().end()).product()});
}

Tensor maxima(const SpatialInput& x, const std::vector<Windows>& axes, const Shape& shape,
              Tensor* indices) {
  x.require_short_channels();
  if (const DType dtype = x.batched.dtype(); is_integer(dtype) && itemsize(dtype) == 8) {
    fail<TypeError>(x.op, "values are compared as floats, which cannot hold every ", dtype);
  }
  const Tensor values = widened(x.batched);
  const bool records = autograd::records({values});
  Tensor y = allocate_tensor(x.op, shape, values.dtype(), values.device());
  Tensor positions;
  if (records || indices != nullptr)
    positions = allocate_tensor(x.op, shape, DType::int64, y.device());
  if (y.size() > 0) {
    engine::backend<engine::Resampler>(x.op, y.device())
        .maximum(engine::read(dense(values, y.dtype())), axes, view_of(y),
                 positions.defined() ? &view_of(positions) : nullptr);
  }
  if (records) {
    autograd::record(x.op, {values}, {y}, {positions}, [](autograd::Backward& pass) {
      const Tensor& g = pass.grad();
      const Tensor none = broadcast_to(zeros({}, g.dtype(), g.device()), pass.shape(0));
      const Tensor sums =
          scatter_add(by_channel(none), 2, by_channel(pass.saved(0)), by_channel(g));
      pass.give(0, reshape(sums, pass.shape(0)));
    });
  }
  if (indices != nullptr) *indices = x.restore(positions);
  return x.restore(to_dtype(y, x.batched.dtype()));
}

}  // namespace

Tensor avg_pool(int rank, const Tensor& input, const Dims& kernel_size,
                const AvgPoolOptions& options) {
  const SpatialInput x = pooling_input({"avg_pool1d", "avg_pool2d", "avg_pool3d"}, rank, input);
  if (options.divisor_override == 0) fail(x.op, "divisor_override must not be 0");
  const SlidingWindows sliding(x, kernel_size,
                               {options.stride, options.padding, {1}, options.ceil_mode});
  const auto along = [&](int axis) {
    return averaging(sliding.along(axis), [&](std::int64_t i, std::int64_t count) {
      if (options.divisor_override) return axis == 0 ? *options.divisor_override : 1;
      const std::int64_t left = x.length(axis) + sliding.padding[axis] - sliding.start(axis, i);
      return options.count_include_pad ? std::min(sliding.taps[axis], left) : count;
    });
  };
  return averages(x, windows_for(sliding.shape, along), sliding.shape);
}

Tensor adaptive_avg_pool(int rank, const Tensor& input, const Dims& output_size) {
  const SpatialInput x = pooling_input(
      {"adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d"}, rank, input);
  const Dims lengths = x.per_axis("output_size", output_size, 0);
  const Shape shape = x.resized(lengths);
  if (lengths == Dims::filled(rank, 1)) {
    return x.restore(reshape(mean(by_channel(x.batched), Axes{2}), shape));
  }
  const auto along = [&](int axis) {
    return averaging(adaptive_windows(x.length(axis), lengths[axis]),
                     [](std::int64_t /*i*/, std::int64_t count) { return count; });
  };
  return averages(x, windows_for(shape, along), shape);
}

Tensor max_pool(int rank, const Tensor& input, const Dims& kernel_size,
                const MaxPoolOptions& options, Tensor* indices) {
  const SpatialInput x = pooling_input({"max_pool1d", "max_pool2d", "max_pool3d"}, rank, input);
  const SlidingWindows sliding(x, kernel_size, options);
  if (indices == nullptr && sliding.suits_slices()) return x.restore(sliding.maxima_of_slices());
  const auto along = [&](int axis) { return sliding.along(axis); };
  return maxima(x, windows_for(sliding.shape, along), sliding.shape, indices);
}

Tensor adaptive_max_pool(int rank, const Tensor& input, const Dims& output_size, Tensor* indices) {
  const SpatialInput x = pooling_input(
      {"adaptive_max_pool1d", "adaptive_max_pool2d", "adaptive_max_pool3d"}, rank, input);
  const Shape shape = x.resized(x.per_axis("output_size", output_size, 0));
  const auto along = [&](int axis) { return adaptive_windows(x.length(axis), shape[axis + 2]); };
  return maxima(x, windows_for(shape, along), shape, indices);
}

}  // namespace argand::nn
