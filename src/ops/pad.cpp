#include "argand/elementwise.hpp"
#include "argand/indexing.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/statistics.hpp"
#include "core/fail.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

/// Where the modes that repeat an axis of `length` find the values for `positions` outside it.
Tensor source_positions(PadMode mode, const Tensor& positions, std::int64_t length) {
  if (mode == PadMode::wrap || length == 1) return positions % length;
  const std::int64_t mirror = 2 * length - (mode == PadMode::reflect ? 2 : 1);
  const Tensor folded = positions % (mode == PadMode::reflect ? mirror : mirror + 1);
  return minimum(folded, mirror - folded);
}

/// The values for a margin of `width` before `core` along an axis, or else after it.
Tensor margin(PadMode mode, const Tensor& core, int axis, std::int64_t width, bool is_before,
              const Tensor& value) {
  const std::int64_t length = core.shape(axis);
  const Axes axes{axis};
  const auto edge = [&] { return slice(core, axis, is_before ? Slice{0, 1} : Slice{-1}); };
  const auto rounded = [&](const Tensor& x) { return is_integer(core.dtype()) ? round(x) : x; };
  switch (mode) {
    case PadMode::constant:
      return value;
    case PadMode::edge:
      return edge();
    case PadMode::maximum:
      return max(core, axes, true);
    case PadMode::minimum:
      return min(core, axes, true);
    case PadMode::mean:
      return rounded(mean(core, axes, true));
    case PadMode::median:
      return rounded(median(core, axes, true));
    case PadMode::linear_ramp: {
      Shape shape = Shape::filled(core.ndim() - axis, 1);
      shape[0] = width;
      const Tensor steps = reshape(arange(0, width, 1, {}, core.device()), shape);
      const Tensor end = widened(value);
      const Tensor ramp = end + (widened(edge()) - end) / width * (is_before ? steps : flip(steps));
      return is_integer(core.dtype()) ? floor(ramp) : ramp;
    }
    default: {
      const std::int64_t first = is_before ? -width : length;
      const Tensor outside = arange(first, first + width, 1, {}, core.device());
      return take(core, source_positions(mode, outside, length), axis);
    }
  }
}

}  // namespace

Tensor pad(const Tensor& x, const Dims& before, const Dims& after, PadMode mode,
           const Operand& values) {
  if (before.size() != x.ndim() || after.size() != x.ndim()) {
    fail("pad", "widths ", before, " and ", after, " do not match shape ", x.shape());
  }
  Shape shape = x.shape();
  std::vector<Index> inside;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    constexpr std::int64_t widest = std::int64_t{1} << 60;
    if (std::min(before[axis], after[axis]) < 0 || std::max(before[axis], after[axis]) > widest) {
      fail("pad", "widths must be from 0 to 2^60, but are ", before, " and ", after);
    }
    if (shape[axis] == 0 && before[axis] + after[axis] > 0 && mode != PadMode::constant) {
      fail("pad", "axis ", axis, " of shape ", x.shape(), " has no values to pad with");
    }
    inside.emplace_back(Slice{before[axis], before[axis] + shape[axis]});
    shape[axis] += before[axis] + after[axis];
  }
  const Tensor pairs = broadcast_to(to_tensor(values, x.dtype(), x.device()), {x.ndim(), 2});
  Tensor result = empty(shape, x.dtype(), x.device());
  if (result.size() == 0) return result;
  assign(index(result, inside), x);
  for (int axis = 0; axis < x.ndim(); ++axis) {
    Tensor core = index(result, inside);
    // A derivative may save the core, whose memory is about to be written again.
    if (core.requires_grad() && mode > PadMode::wrap) core = copy(core);
    for (const bool is_before : {true, false}) {
      const std::int64_t width = is_before ? before[axis] : after[axis];
      if (width == 0) continue;
      inside[axis] = is_before ? Slice{0, width} : Slice{-width};
      const Tensor value = index(pairs, {axis, is_before ? 0 : 1});
      assign(index(result, inside), margin(mode, core, axis, width, is_before, value));
    }
    inside[axis] = Slice{};
  }
  return result;
}

}  // namespace argand
