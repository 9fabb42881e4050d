#include "argand/manipulation.hpp"

#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/indexing.hpp"
#include "argand/reduce.hpp"
#include "argand/scans.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/indexing.hpp"
#include "ops/composite.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

/// Fills `out` from pieces of its dtype that each are rows of contiguous elements, split before
/// `axis`. Returns false, having written nothing, if some piece is not.
bool join_rows(std::string_view op, const std::vector<Tensor>& pieces, int axis, const View& out) {
  const std::int64_t rows = Shape(out.shape.begin(), out.shape.begin() + axis).product();
  const std::int64_t size = itemsize(out.dtype);
  std::vector<engine::RowBlock> blocks;
  blocks.reserve(pieces.size());
  for (const Tensor& piece : pieces) {
    const std::int64_t columns = piece.size() / rows;
    if (columns == 0) continue;
    if (piece.dtype() != out.dtype) return false;
    std::int64_t step = columns;
    if (!piece.is_contiguous()) {
      const auto strides = reshaped_strides(piece.shape(), piece.strides(), {rows, columns});
      if (!strides || (columns > 1 && strides->back() != 1)) return false;
      step = (*strides)[0];
    }
    blocks.push_back({engine::read(piece).data(out.device()), columns * size, step * size});
  }
  engine::backend<engine::Joiner>(op, out.device()).join(blocks, rows, out);
  return true;
}

/// Lays pieces end to end along `axis` of `shape`. Those that lack the axis count 1 along it.
Tensor join(std::string_view op, const std::vector<Tensor>& pieces, int axis, const Shape& shape) {
  DType dtype = pieces[0].dtype();
  for (const Tensor& piece : pieces) dtype = promote_types(dtype, piece.dtype());
  Tensor result = allocate_tensor(op, shape, dtype, pieces[0].device());
  const bool stacks = pieces[0].ndim() < shape.size();
  const auto length_of = [&](const Tensor& piece) { return stacks ? 1 : piece.shape()[axis]; };
  if (result.size() > 0 && !join_rows(op, pieces, axis, view_of(result))) {
    View part = view_of(result);
    const std::int64_t step = part.strides[axis] * itemsize(dtype);
    if (stacks) part.strides.erase(axis);
    for (const Tensor& piece : pieces) {
      part.shape = piece.shape();
      submit_conversion(piece, part, false);
      part.offset += length_of(piece) * step;
    }
  }
  if (autograd::records(pieces)) {
    std::vector<std::int64_t> bounds{0};
    for (const Tensor& piece : pieces) bounds.push_back(bounds.back() + length_of(piece));
    autograd::record(op, pieces, {result}, {}, [bounds, axis, stacks](autograd::Backward& pass) {
      for (int i = 0; i + 1 < std::ssize(bounds); ++i) {
        if (!pass.needs(i)) continue;
        const Tensor& g = pass.grad();
        pass.give(i, stacks ? select(g, axis, i) : slice(g, axis, {bounds[i], bounds[i + 1]}));
      }
    });
  }
  return result;
}

std::int64_t checked_product(std::string_view op, std::int64_t length, std::int64_t count) {
  std::int64_t product = 0;
  if (count < 0) fail(op, "a count must not be negative, but is ", count);
  if (__builtin_mul_overflow(length, count, &product)) {
    fail(op, count, " copies of an axis of length ", length, " are too many");
  }
  return product;
}

/// A copy of `x` in which axis i is `counts[i]` times as long. Each slice is repeated if `inner`,
/// and otherwise the whole axis is.
Tensor replicate(std::string_view op, const Tensor& x, const Dims& counts, bool inner) {
  Shape spaced;
  Shape spread;
  Shape shape;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t length = x.shape()[axis];
    shape.push_back(checked_product(op, length, counts[axis]));
    spaced.push_back(length);
    spread.push_back(length);
    if (counts[axis] == 1) continue;
    const int place = spaced.size() - (inner ? 0 : 1);
    spaced.insert(place, 1);
    spread.insert(place, counts[axis]);
  }
  checked_nbytes(op, shape, x.dtype());
  return reshape(copy(broadcast_to(reshape(x, spaced), spread)), shape);
}

/// Each position as often as its count says.
Tensor repeated_positions(const Tensor& counts) {
  if (min(counts).item<double>() < 0)
    fail("repeat", "a count must not be negative, but is ", min(counts).item());
  if (sum(counts, {}, false, DType::float64).item<double>() > 0x1p60)
    fail("repeat", "the counts are too large");
  const Tensor ends = cumulative_sum(counts, 0, DType::int64);
  const Tensor steps =
      zeros({select(ends, 0, -1).item<std::int64_t>() + 1}, DType::int64, counts.device());
  index_add(steps, {ends}, 1);
  return cumulative_sum(slice(steps, 0, {0, -1}));
}

/// Copies `from` to `to`, shifted along `axis` and those after it.
void copy_shifted(const Tensor& to, const Tensor& from, const Dims& shifts, int axis) {
  while (axis < shifts.size() && shifts[axis] == 0) ++axis;
  if (axis == shifts.size()) return assign(to, from);
  const std::int64_t shift = shifts[axis];
  copy_shifted(slice(to, axis, {shift}), slice(from, axis, {0, -shift}), shifts, axis + 1);
  copy_shifted(slice(to, axis, {0, shift}), slice(from, axis, {-shift}), shifts, axis + 1);
}

}  // namespace

Tensor concat(const std::vector<Tensor>& tensors, std::int64_t axis) {
  if (tensors.empty()) fail("concat", "it needs at least one tensor");
  const Shape& first = tensors[0].shape();
  const int along = normalize_axis("concat", axis, first.size());
  Shape shape = first;
  std::int64_t total = 0;
  for (const Tensor& piece : tensors) {
    if (piece.ndim() == shape.size()) shape[along] = piece.shape()[along];
    if (piece.shape() != shape) {
      fail("concat", "shapes ", first, " and ", piece.shape(), " may differ only on axis ", along);
    }
    if (__builtin_add_overflow(total, shape[along], &total))
      fail("concat", "the result is too long");
  }
  shape[along] = total;
  return join("concat", tensors, along, shape);
}

Tensor stack(const std::vector<Tensor>& tensors, std::int64_t axis) {
  if (tensors.empty()) fail("stack", "it needs at least one tensor");
  Shape shape = tensors[0].shape();
  const int along = normalize_axis("stack", axis, shape.size() + 1);
  for (const Tensor& piece : tensors) {
    if (piece.shape() != shape) fail("stack", "shapes ", shape, " and ", piece.shape(), " differ");
  }
  shape.insert(along, std::ssize(tensors));
  return join("stack", tensors, along, shape);
}

std::vector<Tensor> unstack(const Tensor& x, std::int64_t axis) {
  std::vector<Tensor> views(x.shape()[normalize_axis("unstack", axis, x.ndim())]);
  for (std::int64_t i = 0; i < std::ssize(views); ++i) views[i] = select(x, axis, i);
  return views;
}

Tensor ravel(const Tensor& x) { return x.ndim() == 1 ? x : reshape(x, {x.size()}); }

Tensor repeat(const Tensor& x, const Operand& repeats, std::optional<std::int64_t> axis) {
  const Tensor source = axis ? x : ravel(x);
  const int along = normalize_axis("repeat", axis.value_or(0), source.ndim());
  const bool is_single = !repeats.is_tensor() || repeats.tensor().size() == 1;
  if (is_inexact(common_type({repeats})) && (is_single || repeats.tensor().size() > 0)) {
    fail<TypeError>("repeat", "counts must be integers, not ", common_type({repeats}));
  }
  if (is_single) {
    Dims counts = Dims::filled(source.ndim(), 1);
    counts[along] =
        (repeats.is_tensor() ? repeats.tensor().item() : repeats.scalar()).to<std::int64_t>();
    return replicate("repeat", source, counts, true);
  }
  const Tensor& counts = repeats.tensor();
  if (counts.shape() != Shape{source.shape(along)}) {
    fail("repeat", "counts of shape ", counts.shape(), " do not match an axis of length ",
         source.shape(along));
  }
  return counts.size() == 0 ? copy(source) : take(source, repeated_positions(counts), along);
}

Tensor tile(const Tensor& x, const Dims& repetitions) {
  Shape shape = x.shape();
  Dims counts = repetitions;
  while (shape.size() < counts.size()) shape.insert(0, 1);
  while (counts.size() < shape.size()) counts.insert(0, 1);
  return replicate("tile", reshape(x, shape), counts, false);
}

Tensor roll(const Tensor& x, const Dims& shifts, const std::optional<Axes>& axes) {
  if (!axes) return reshape(roll(ravel(x), shifts, Axes{0}), x.shape());
  const int count = axes->size() == 1 ? shifts.size() : axes->size();
  if (shifts.size() != count && shifts.size() != 1) {
    fail("roll", "shifts ", shifts, " do not match axes ", *axes);
  }
  Dims totals = Dims::filled(x.ndim(), 0);
  for (int i = 0; i < count; ++i) {
    const int axis = normalize_axis("roll", (*axes)[i % axes->size()], x.ndim());
    const std::int64_t length = x.shape()[axis];
    if (x.size() > 0) totals[axis] = (totals[axis] + shifts[i % shifts.size()] % length) % length;
  }
  Tensor result = empty_like(x);
  copy_shifted(result, x, totals, 0);
  return result;
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape result;
  for (const Shape& shape : shapes) {
    checked_nbytes("broadcast_shapes", shape, DType::bool_);
    result = broadcast_shapes("broadcast_shapes", result, shape);
  }
  return result;
}

std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors) {
  Shape shape;
  for (const Tensor& x : tensors) shape = broadcast_shapes("broadcast_arrays", shape, x.shape());
  std::vector<Tensor> views = tensors;
  for (Tensor& x : views) x = broadcast_to(x, shape);
  return views;
}

}  // namespace argand
