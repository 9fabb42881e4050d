#include "argand/elementwise.hpp"
#include "argand/indexing.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/statistics.hpp"
#include "core/fail.hpp"
#include "ops/along_axis.hpp"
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

/// A margin of those modes that is shorter than the axis, as a view.
Tensor one_copy(PadMode mode, const Tensor& core, int axis, std::int64_t width, bool is_before) {
  const std::int64_t skipped = mode == PadMode::reflect ? 1 : 0;
  const bool from_start = is_before != (mode == PadMode::wrap);
  const std::int64_t first = from_start ? skipped : core.shape(axis) - skipped - width;
  const Tensor values = slice(core, axis, {first, first + width});
  return mode == PadMode::wrap ? values : flip(values, Axes{axis});
}

/// Each reflection is about an end's value too, so each round trip adds twice the rise of the axis.
Tensor odd_reflection(bool repeats_ends, const Tensor& core, int axis, const Tensor& positions) {
  const std::int64_t length = core.shape(axis);
  const std::int64_t period = std::max<std::int64_t>(2 * length - (repeats_ends ? 0 : 2), 1);
  const Tensor x = is_inexact(core.dtype()) ? widened(core) : core;
  const Tensor places = along_axis(positions, axis, core.ndim());
  const Tensor trips = floor_divide(places, period);
  const Tensor is_mirrored = places % period >= length;
  const Tensor copies = take(
      x, source_positions(repeats_ends ? PadMode::symmetric : PadMode::reflect, positions, length),
      axis);
  return to_dtype(2 * (trips + is_mirrored), real_type(x.dtype())) * slice(x, axis, {-1}) -
         to_dtype(2 * trips, real_type(x.dtype())) * slice(x, axis, {0, 1}) +
         where(is_mirrored, -copies, copies);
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
      const Tensor steps = along_axis(arange(0, width, 1, {}, core.device()), axis, core.ndim());
      const Tensor end = widened(value);
      const Tensor ramp = end + (widened(edge()) - end) / width * (is_before ? steps : flip(steps));
      return is_integer(core.dtype()) ? floor(ramp) : ramp;
    }
    default: {
      if (mode < PadMode::reflect_odd && width < length)
        return one_copy(mode, core, axis, width, is_before);
      const std::int64_t first = is_before ? -width : length;
      const Tensor outside = arange(first, first + width, 1, {}, core.device());
      if (mode >= PadMode::reflect_odd)
        return odd_reflection(mode == PadMode::symmetric_odd, core, axis, outside);
      return take(core, source_positions(mode, outside, length), axis);
    }
  }
}

}  // namespace

Tensor pad(const Tensor& x, const Dims& before, const Dims& after, PadMode mode,
           const Operand& values, const std::optional<Tensor>& stat_lengths) {
  if (before.size() != x.ndim() || after.size() != x.ndim()) {
    fail("pad", "widths ", before, " and ", after, " do not match shape ", x.shape());
  }
  const bool takes_statistic = mode >= PadMode::maximum && mode <= PadMode::median;
  if (stat_lengths && (!takes_statistic || !is_integer(stat_lengths->dtype()) ||
                       any(*stat_lengths < 1).item<bool>()))
    fail("pad", "stat_length must be positive integers, for a mode that takes a statistic");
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
      Tensor source = core;
      if (stat_lengths) {
        const auto count =
            index(broadcast_to(*stat_lengths, {x.ndim(), 2}), {axis, is_before ? 0 : 1})
                .item<std::int64_t>();
        source = slice(core, axis, is_before ? Slice{0, count} : Slice{-count});
      }
      assign(index(result, inside), margin(mode, source, axis, width, is_before, value));
    }
    inside[axis] = Slice{};
  }
  return result;
}

}  // namespace argand
