#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/nn.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "ops/linalg/product.hpp"
#include "ops/lookup.hpp"

namespace argand::nn {
namespace {

Tensor as_rows(const Tensor& x) {
  if (x.ndim() == 2) return x;
  Shape leading = x.shape();
  leading.pop_back();
  return reshape(x, {leading.product(), x.shape().back()});
}

Tensor with_shape(const Tensor& x, const Shape& shape) {
  return x.shape() == shape ? x : reshape(x, shape);
}

/// As one rule, the weight's gradient comes out in the weight's own layout, and needs no copy.
void linear_rule(autograd::Backward& pass) {
  const Tensor g = as_rows(pass.grad());
  if (pass.needs(2)) pass.give(2, sum(g, Axes{0}));
  if (pass.needs(1)) pass.give(1, product(matrix_transpose(g), {as_rows(pass.saved(0)), true}));
  if (pass.needs(0)) pass.give(0, with_shape(product(g, {pass.saved(1), true}), pass.shape(0)));
}

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (weight.ndim() != 2 || x.ndim() == 0 || x.shape().back() != weight.shape(1)) {
    fail("linear", "an input of shape ", x.shape(), " does not match a weight of shape ",
         weight.shape(), ", which must be (outputs, the input's last length)");
  }
  if (bias.defined() && bias.shape() != Shape{weight.shape(0)})
    fail("linear", "the bias has shape ", bias.shape(), ", but the weight ", weight.shape());
  Tensor y = unrecorded([&] {
    Tensor rows = product(as_rows(x), matrix_transpose(weight));
    if (bias.defined()) rows = bias.dtype() == rows.dtype() ? rows += bias : rows + bias;
    Shape shape = x.shape();
    shape.back() = weight.shape(0);
    return with_shape(rows, shape);
  });
  if (autograd::records({x, weight, bias})) {
    using autograd::if_needed_by;
    autograd::record("linear", {x, weight, bias}, {y},
                     {if_needed_by(weight, x), if_needed_by(x, weight)}, linear_rule);
  }
  return y;
}

Tensor embedding(const Tensor& indices, const Tensor& weight,
                 std::optional<std::int64_t> padding_index) {
  if (weight.ndim() != 2)
    fail("embedding", "the weight must be a matrix, but has shape ", weight.shape());
  const std::int64_t rows = weight.shape(0);
  if (padding_index && (*padding_index < -rows || *padding_index >= rows))
    fail<IndexError>("embedding", "there is no padding row ", *padding_index, " among ", rows);
  const Tensor positions = as_positions("embedding", indices);
  // `take` would count it from the end.
  if (const auto least = indices.size() > 0 ? min(positions).item<std::int64_t>() : 0; least < 0)
    fail<IndexError>("embedding", "the index ", least, " is negative");
  Tensor found = take(weight, positions, 0);
  if (!padding_index || !found.requires_grad()) return found;
  const std::int64_t padding = (*padding_index + rows) % rows;
  return fuse(
      [&] { return where(expand_dims(positions, {-1}) == padding, found.detach(), found); });
}

}  // namespace argand::nn
