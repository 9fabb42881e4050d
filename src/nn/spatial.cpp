#include "nn/spatial.hpp"

#include <algorithm>

#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

using engine::Windows;

/// The windows that hold an input must be consecutive, as they are for any monotone map.
Windows transposed_windows(const Windows& axis, std::int64_t inputs) {
  Windows result{std::vector<Windows::Window>(inputs), 1, std::vector<double>(axis.weights.size())};
  for (std::int64_t output = 0; output < std::ssize(axis.windows); ++output) {
    const auto [first, count] = axis.windows[output];
    for (std::int64_t i = first; i < first + count; ++i) {
      if (result.windows[i].count++ == 0) result.windows[i].first = output;
    }
  }
  std::vector<std::int64_t> next(inputs);
  for (std::int64_t i = 1; i < inputs; ++i) next[i] = next[i - 1] + result.windows[i - 1].count;
  const double* weight = axis.weights.data();
  for (const auto [first, count] : axis.windows) {
    for (std::int64_t i = first; i < first + count; ++i) result.weights[next[i]++] = *weight++;
  }
  return result;
}

}  // namespace

SpatialInput::SpatialInput(std::string_view op, const Tensor& input, int rank)
    : op(op), rank(rank), has_batch_(input.ndim() == rank + 2) {
  if (!has_batch_ && input.ndim() != rank + 1) {
    fail(op, "the input must have ", rank + 2, " axes, or ", rank + 1,
         " with no batch, but has shape ", input.shape());
  }
  batched = has_batch_ ? input : expand_dims(input);
  for (int axis = 0; axis < rank; ++axis) {
    if (length(axis) == 0) fail(op, "a spatial axis of the input is empty: ", input.shape());
  }
}

Dims SpatialInput::per_axis(std::string_view name, const Dims& given, std::int64_t least) const {
  if (given.size() != 1 && given.size() != rank) {
    fail(op, name, " needs one value, or one for each of ", rank, " axes, but is ", given);
  }
  constexpr std::int64_t most = 1 << 30;  // Products of two then cannot overflow.
  for (const std::int64_t value : given) {
    if (value < least || value > most) {
      fail(op, name, " must be from ", least, " to ", most, ", but is ", given);
    }
  }
  return given.size() == rank ? given : Dims::filled(rank, given[0]);
}

Shape SpatialInput::resized(const Dims& lengths) const {
  Shape shape = batched.shape();
  std::copy(lengths.begin(), lengths.end(), shape.begin() + 2);
  allocate_tensor(op, shape, batched.dtype(), batched.device());
  return shape;
}

void SpatialInput::require_short_channels() const {
  const Shape& shape = batched.shape();
  if (Shape(shape.begin() + 2, shape.end()).product() >= (std::int64_t{1} << 31)) {
    fail(op, "a channel must have under 2^31 samples, but the shape is ", shape);
  }
}

Tensor SpatialInput::restore(const Tensor& result) const {
  return has_batch_ ? result : squeeze(result, Axes{0});
}

Tensor window_sums(std::string_view op, const Tensor& x, std::vector<Windows> axes,
                   const Shape& shape) {
  const bool is_empty = x.size() == 0 || shape.contains(0);
  Tensor y = is_empty ? zeros(shape, x.dtype(), x.device())
                      : allocate_tensor(op, shape, x.dtype(), x.device());
  if (!is_empty) {
    engine::backend<engine::Resampler>(op, x.device())
        .sum(engine::read(dense(x, x.dtype())), axes, view_of(y));
  }
  if (autograd::records({x})) {
    autograd::record(op, {x}, {y}, {}, [op, axes = std::move(axes)](autograd::Backward& pass) {
      const Shape& lengths = pass.shape(0);
      std::vector<Windows> back;
      back.reserve(axes.size());
      for (const Windows& axis : axes) {
        back.push_back(transposed_windows(axis, lengths[std::ssize(back) + 2]));
      }
      pass.give(0, window_sums(op, pass.grad(), std::move(back), lengths));
    });
  }
  return y;
}

}  // namespace argand::nn
