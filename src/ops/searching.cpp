#include "argand/searching.hpp"

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/mask.hpp"
#include "engine/search.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

const engine::Searcher& searcher(std::string_view op, const Tensor& x) {
  return engine::backend<engine::Searcher>(op, x.device());
}

Tensor arg_extreme(std::string_view op, const Tensor& x, std::optional<std::int64_t> given,
                   bool keepdims, bool greatest) {
  if (x.is_complex()) fail_unordered(op, x.dtype());
  const Tensor source = given ? x : ravel(x);
  const int axis = normalize_axis(op, given.value_or(0), source.ndim());
  if (source.shape()[axis] == 0) fail(op, "shape ", x.shape(), " holds no values to choose from");
  // Converting a bool also makes every true byte the same.
  const DType dtype = x.dtype() == DType::bool_ ? DType::uint8 : compute_type(x.dtype());
  Shape shape;
  for (int i = 0; i < x.ndim(); ++i) {
    const bool reduced = !given || i == axis;
    if (keepdims || !reduced) shape.push_back(reduced ? 1 : x.shape()[i]);
  }
  Tensor result = allocate_tensor(op, shape, DType::int64, x.device());
  if (result.size() == 0) return result;

  const AxisLines along(source, axis, dtype);
  const engine::Lines lines = along.lines();
  Tensor values = along.values();
  const bool as_they_lie = searcher(op, x).takes_lines(lines, dtype);
  if (!as_they_lie) values = dense(moveaxis(values, {along.axis()}, {-1}), dtype);
  Tensor found = result;
  if (along.is_reordered()) {
    Shape kept = along.values().shape();
    kept[along.axis()] = 1;
    found = allocate_tensor(op, kept, DType::int64, x.device());
  }
  searcher(op, x).arg_extreme(engine::read(values),
                              as_they_lie ? lines : engine::Lines{result.size(), lines.length, 1},
                              greatest, view_of(found));
  return along.is_reordered() ? reshape(along.restore(found), shape) : result;
}

}  // namespace

Tensor argmax(const Tensor& x, std::optional<std::int64_t> axis, bool keepdims) {
  return arg_extreme("argmax", x, axis, keepdims, true);
}

Tensor argmin(const Tensor& x, std::optional<std::int64_t> axis, bool keepdims) {
  return arg_extreme("argmin", x, axis, keepdims, false);
}

std::vector<Tensor> nonzero(const Tensor& x) {
  if (x.ndim() == 0) fail("nonzero", "a tensor with no axes has no positions; reshape it to (1,)");
  const Tensor mask = dense(x, DType::bool_);
  const auto& masker = engine::backend<engine::Masker>("nonzero", x.device());
  const std::int64_t count = masker.count_true(engine::read(mask));
  const Shape shape = x.ndim() == 1 ? Shape{count} : Shape{x.ndim(), count};
  const Tensor found = allocate_tensor("nonzero", shape, DType::int64, x.device());
  masker.find_true(view_of(mask), view_of(found));
  return x.ndim() == 1 ? std::vector{found} : unstack(found);
}

Tensor count_nonzero(const Tensor& x, const std::optional<Axes>& axes, bool keepdims) {
  if (normalize_axes("count_nonzero", axes, x.ndim()).size() < x.ndim()) {
    return fuse([&] { return sum(to_dtype(x, DType::bool_), axes, keepdims); });
  }
  const Tensor mask = AxisLines(x, 0, DType::bool_).values();  // In any order.
  const auto& masker = engine::backend<engine::Masker>("count_nonzero", x.device());
  return full(Shape::filled(keepdims ? x.ndim() : 0, 1), masker.count_true(engine::read(mask)),
              DType::int64, x.device());
}

Tensor searchsorted(const Tensor& sorted, const Operand& values, Side side,
                    const std::optional<Tensor>& sorter) {
  constexpr std::string_view op = "searchsorted";
  if (sorted.ndim() != 1) fail(op, "it searches a vector, not shape ", sorted.shape());
  if (sorter && sorter->shape() != sorted.shape()) {
    fail(op, "the sorter's shape ", sorter->shape(), " is not the vector's, ", sorted.shape());
  }
  DType dtype = compute_type(common_type({sorted, values}));
  if (is_complex(dtype)) fail_unordered(op, dtype);
  if (!values.is_tensor() && values.scalar().overflows(dtype))
    dtype = promote_types(dtype, values.scalar().dtype());
  if (itemsize(dtype) < 4 || dtype == DType::uint32) dtype = promote_types(dtype, DType::int32);
  const Tensor table = dense(sorter ? take(sorted, *sorter) : sorted, dtype);
  const Tensor queries = dense(to_tensor(values, dtype, sorted.device()), dtype);
  Tensor result = allocate_tensor(op, queries.shape(), DType::int64, sorted.device());
  searcher(op, sorted)
      .search_sorted(engine::read(table), engine::read(queries), side == Side::right,
                     view_of(result));
  return result;
}

}  // namespace argand
