#include "argand/matmul_quantized.hpp"

#include <algorithm>
#include <utility>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/manipulation.hpp"
#include "argand/matmul.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/linalg/product.hpp"

namespace argand {
namespace {

/// One matrix of a quantised batch, or its transpose, as the right operand.
struct Weights {
  QuantizedTensor all;
  std::int64_t first_row;
  bool transpose;

  std::int64_t rows() const { return all.shape()[all.shape().size() - 2]; }
  std::int64_t columns() const { return all.shape().back(); }
};

Tensor compute(const Tensor& x, const Weights& w) {
  const DType dtype = promote_types(x.dtype(), w.all.dtype());
  const DType wide = compute_type(dtype);
  const Tensor input = to_precision(x, wide);
  Shape shape = x.shape();
  shape.back() = w.transpose ? w.rows() : w.columns();
  const Tensor result = zeros(shape, wide, x.device());
  if (x.size() == 0 || result.size() == 0) return to_dtype(result, dtype);

  // A block stays in the cache for a few inputs. Many inputs need a taller one to multiply well.
  const std::int64_t inputs = x.size() / x.shape(-1);
  const std::int64_t height =
      std::max(ceil_div(1 << 17, w.columns()), std::min<std::int64_t>(inputs, 256));
  for (std::int64_t start = 0; start < w.rows(); start += height) {
    const Slice range{start, std::min(start + height, w.rows())};
    const Tensor block = dequantize_rows(w.all, w.first_row + start, w.first_row + *range.stop,
                                         is_complex(w.all.dtype()) ? wide : real_type(wide));
    if (w.transpose) {
      assign(slice(result, -1, range), product(input, matrix_transpose(block)));
    } else {
      result += product(slice(input, -1, range), block);
    }
  }
  return to_dtype(result, dtype);
}

Tensor times_matrix(const Tensor& x, const Weights& w) {
  Tensor result = unrecorded([&] { return compute(x, w); });
  if (autograd::records({x, w.all.scales()})) {
    const auto rule = [w](autograd::Backward& pass) {
      pass.saved(0);
      pass.saved(1);
      pass.give(0, conj(times_matrix(conj(pass.grad()), {w.all, w.first_row, !w.transpose})));
      // Scales that came from a tracked tensor refuse any gradient, so it is not dropped quietly.
      if (pass.needs(1)) pass.give(1, zeros(pass.shape(1), pass.dtype(1), pass.grad().device()));
    };
    // The parts are saved only so that a write to them is noticed.
    autograd::record("matmul", {x, w.all.scales()}, {result}, {w.all.data(), w.all.scales()}, rule);
  }
  return result;
}

/// Walks the batch axes of the weights from `axis` on. `x` has been broadcast to them.
Tensor times_batch(const Tensor& x, const Weights& w, int axis) {
  const Shape& shape = w.all.shape();
  const int left = shape.size() - 2 - axis;
  if (left == 0) return times_matrix(x, w);
  if (shape[axis] == 1) return times_batch(x, w, axis + 1);
  const std::int64_t step = Shape(shape.begin() + axis + 1, shape.end() - 1).product();
  std::vector<Tensor> parts;
  for (std::int64_t i = 0; i < shape[axis]; ++i) {
    const Tensor part = slice(x, -2 - left, {i, i + 1});
    parts.push_back(times_batch(part, {w.all, w.first_row + i * step, w.transpose}, axis + 1));
  }
  return concat(parts, -2 - left);
}

}  // namespace

Tensor matmul(const Tensor& x, const QuantizedTensor& weights, bool transpose) {
  const Shape& shape = weights.shape();
  if (x.ndim() == 0 || shape.size() < 2 ||
      x.shape(-1) != shape[shape.size() - (transpose ? 1 : 2)]) {
    fail("matmul", "vectors of shape ", x.shape(), " do not match the ",
         transpose ? "rows" : "columns", " of quantised matrices of shape ", shape);
  }
  if (shape.contains(0)) {
    const Tensor none = dequantize(weights);
    return matmul(x, transpose ? matrix_transpose(none) : none);
  }
  const Tensor rows = x.ndim() == 1 ? expand_dims(x, {0}) : x;
  Shape batch = shape;
  batch.back() = batch[batch.size() - 2] = 1;
  const Tensor inputs = broadcast_to(rows, broadcast_shapes("matmul", rows.shape(), batch));
  const Tensor result = times_batch(inputs, {weights, 0, transpose}, 0);
  return x.ndim() == 1 ? select(result, -2, 0) : result;
}

Tensor matmul(const QuantizedTensor& weights, const Tensor& x) {
  if (x.ndim() < 2) return matmul(x, weights, true);
  return matrix_transpose(matmul(matrix_transpose(x), weights, true));
}

}  // namespace argand
