#include "argand/matmul.hpp"

#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/linalg/contraction.hpp"

namespace argand {
namespace {

/// Gives the last axes the labels `last`. The others are labelled by their distance from the end,
/// so that they broadcast, and are left out if they have length 1.
Labelled without_unit_axes(const Factor& x, const Dims& last) {
  Labelled result{x, {}};
  Shape shape;
  for (int axis = 0; axis < x.tensor.ndim(); ++axis) {
    const int back = x.tensor.ndim() - axis;
    if (back > last.size() && x.tensor.shape()[axis] == 1) continue;
    result.labels.push_back(back > last.size() ? -back : last[last.size() - back]);
    shape.push_back(x.tensor.shape()[axis]);
  }
  if (shape.size() != x.tensor.ndim()) result.factor.tensor = reshape(x.tensor, shape);
  return result;
}

Tensor contract_axes(std::string_view op, const Tensor& x1, const Tensor& x2, const Axes& axes1,
                     const Axes& axes2) {
  if (axes1.size() != axes2.size()) fail(op, "axes ", axes1, " and ", axes2, " differ in number");
  const Axes first = normalize_axes(op, axes1, x1.ndim());
  const Axes second = normalize_axes(op, axes2, x2.ndim());
  if (x1.ndim() == 1 && first.size() == 1 && x1.shape() == x2.shape()) return matmul(x1, x2);
  Labelled a{x1, {}};
  Labelled b{x2, {}};
  Dims output;
  for (int axis = 0; axis < x1.ndim(); ++axis) {
    a.labels.push_back(axis);
    if (!first.contains(axis)) output.push_back(axis);
  }
  for (int axis = 0; axis < x2.ndim(); ++axis) {
    if (!second.contains(axis)) {
      output.push_back(max_rank + axis);
      b.labels.push_back(max_rank + axis);
      continue;
    }
    b.labels.push_back(first[position(second, axis)]);
    if (x1.shape()[b.labels.back()] != x2.shape()[axis]) {
      fail(op, "axis ", b.labels.back(), " of shape ", x1.shape(), " and axis ", axis, " of shape ",
           x2.shape(), " differ in length");
    }
  }
  return contract(op, a, b, output);
}

}  // namespace

Tensor product(const Factor& a, const Factor& b) {
  const auto compute = [&] { return compute_product("matmul", a.folded(), b.folded()); };
  if (!autograd::records({a.tensor, b.tensor})) return compute();
  Tensor c = unrecorded(compute);
  const auto rule = [left = a.conjugate, right = b.conjugate](autograd::Backward& pass) {
    if (pass.needs(0)) {
      const Factor other(matrix_transpose(pass.saved(1)), left == right);
      pass.give(0, product_summed_to(pass.shape(0), {pass.grad(), left}, other));
    }
    if (pass.needs(1)) {
      const Factor other(matrix_transpose(pass.saved(0)), left == right);
      pass.give(1, product_summed_to(pass.shape(1), other, {pass.grad(), right}));
    }
  };
  using autograd::if_needed_by;
  autograd::record("matmul", {a.tensor, b.tensor}, {c},
                   {if_needed_by(b.tensor, a.tensor), if_needed_by(a.tensor, b.tensor)}, rule);
  return c;
}

Tensor product_summed_to(const Shape& shape, const Factor& a, const Factor& b) {
  const auto is_within = [&](const Shape& operand) {
    return broadcasts_to(Shape(operand.begin(), operand.end() - 2),
                         Shape(shape.begin(), shape.end() - 2));
  };
  if (is_within(a.tensor.shape()) && is_within(b.tensor.shape())) return product(a, b);
  Dims output;
  for (int axis = 0; axis + 2 < shape.size(); ++axis) {
    if (shape[axis] != 1) output.push_back(axis - shape.size());
  }
  output.push_back(0);
  output.push_back(2);
  return reshape(
      contract("matmul", without_unit_axes(a, {0, 1}), without_unit_axes(b, {1, 2}), output),
      shape);
}

Tensor matmul(const Tensor& x1, const Tensor& x2) {
  if (x1.ndim() == 0 || x2.ndim() == 0) {
    fail("matmul", "each operand needs an axis, but the shapes are ", x1.shape(), " and ",
         x2.shape(), "; use * to scale");
  }
  const bool is_row = x1.ndim() == 1;
  const bool is_column = x2.ndim() == 1;
  if (const std::int64_t inner = x2.shape(is_column ? 0 : -2); x1.shape().back() != inner) {
    fail("matmul", "shapes ", x1.shape(), " and ", x2.shape(), " do not match: ", x1.shape().back(),
         " columns against ", inner, " rows");
  }
  if (!is_row && !is_column) return product(x1, x2);
  if (Tensor c = try_plain_dots("matmul", x1, x2); c.defined()) return c;
  const Tensor c =
      product(is_row ? expand_dims(x1, {0}) : x1, is_column ? expand_dims(x2, {1}) : x2);
  return squeeze(c, is_row && is_column ? Axes{-2, -1} : Axes{is_row ? -2 : -1});
}

Tensor vecdot(const Tensor& x1, const Tensor& x2, std::int64_t axis) {
  const auto along_last = [&](const Tensor& x) {
    const bool is_last = normalize_axis("vecdot", axis, x.ndim()) == x.ndim() - 1;
    return is_last ? x : moveaxis(x, {axis}, {-1});
  };
  const Tensor a = along_last(x1);
  const Tensor b = along_last(x2);
  if (a.shape().back() != b.shape().back()) {
    fail("vecdot", "shapes ", x1.shape(), " and ", x2.shape(), " differ in length along axis ",
         axis);
  }
  if (Tensor c = try_plain_dots("vecdot", {a, true}, b); c.defined()) return c;
  Shape shape = broadcast_shapes("vecdot", a.shape(), b.shape());
  Dims output;
  for (int i = 0; i + 1 < shape.size(); ++i) {
    if (shape[i] != 1) output.push_back(i - shape.size());
  }
  shape.pop_back();
  Tensor c =
      contract("vecdot", without_unit_axes({a, true}, {0}), without_unit_axes(b, {0}), output);
  return c.ndim() == shape.size() ? c : reshape(c, shape);
}

Tensor tensordot(const Tensor& x1, const Tensor& x2, const Axes& axes1, const Axes& axes2) {
  return contract_axes("tensordot", x1, x2, axes1, axes2);
}

Tensor tensordot(const Tensor& x1, const Tensor& x2, std::int64_t count) {
  if (count < 0 || count > std::min(x1.ndim(), x2.ndim())) {
    fail("tensordot", "shapes ", x1.shape(), " and ", x2.shape(), " cannot be contracted over ",
         count, " axes");
  }
  Axes last;
  Axes first;
  for (std::int64_t i = 0; i < count; ++i) {
    last.push_back(i - count);
    first.push_back(i);
  }
  return tensordot(x1, x2, last, first);
}

Tensor dot(const Tensor& x1, const Tensor& x2) {
  if (x1.ndim() == 0 || x2.ndim() == 0) return x1 * x2;
  const std::int64_t axis = std::max(x2.ndim() - 2, 0);
  if (axis == 0 && x1.shape().back() == x2.shape()[0]) return matmul(x1, x2);
  return contract_axes("dot", x1, x2, {-1}, {axis});
}

}  // namespace argand
