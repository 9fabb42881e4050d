#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "argand/tensor.hpp"

namespace argand {

/// Joins tensors along an axis that they have, in their common dtype.
Tensor concat(const std::vector<Tensor>& tensors, std::int64_t axis = 0);
/// Joins tensors of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t axis = 0);
/// A view for each position along an axis.
std::vector<Tensor> unstack(const Tensor& x, std::int64_t axis = 0);

/// The elements in row-major order: a view where there is one.
Tensor ravel(const Tensor& x);

/// Repeats each slice along an axis, by one count or by a count for each. With no axis, `x` is
/// flattened.
Tensor repeat(const Tensor& x, const Operand& repeats, std::optional<std::int64_t> axis = {});
/// Copies of the whole of `x`, so many along each of the last axes.
Tensor tile(const Tensor& x, const Dims& repetitions);
/// Shifts elements, wrapping around. With no axes, they shift in row-major order.
Tensor roll(const Tensor& x, const Dims& shifts, const std::optional<Axes>& axes = {});

/// The shape that they all broadcast to.
Shape broadcast_shapes(const std::vector<Shape>& shapes);
/// Views of one shape.
std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors);

/// What `pad` fills with. The examples pad `a b c` by two at the front.
enum class PadMode : std::uint8_t {
  constant,     ///< `v v a b c`
  edge,         ///< `a a a b c`
  reflect,      ///< `c b a b c`
  symmetric,    ///< `b a a b c`
  wrap,         ///< `b c a b c`
  linear_ramp,  ///< From `v` at the end to the edge's value.
  maximum,
  minimum,
  mean,
  median,
  reflect_odd,    ///< `2a-c 2a-b a b c`
  symmetric_odd,  ///< `2a-b a a b c`
};

/// Extends each axis at both ends. `values` is a number, or broadcasts to a pair for each axis. So
/// do `stat_lengths`, the numbers of values at each end that a statistic is taken of: by default
/// all.
Tensor pad(const Tensor& x, const Dims& before, const Dims& after, PadMode mode = PadMode::constant,
           const Operand& values = 0, const std::optional<Tensor>& stat_lengths = {});

}  // namespace argand
