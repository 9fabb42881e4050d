#include "ops/linalg/product.hpp"

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/matrix_product.hpp"

namespace argand {
namespace {

/// From this length on, a sum into a small result is split.
constexpr std::int64_t long_sum = 16384;
/// Up to this many, strides cost less than choosing a way to suit them.
constexpr std::int64_t few_elements = 128;

Shape product_shape(std::string_view op, const Shape& a, const Shape& b) {
  Shape shape = Shape::filled(std::max(a.size(), b.size()), 1);
  for (int back = 3; back <= shape.size(); ++back) {
    const std::int64_t left = back <= a.size() ? a[a.size() - back] : 1;
    const std::int64_t right = back <= b.size() ? b[b.size() - back] : 1;
    if (left != right && left != 1 && right != 1) {
      fail(op, "the batch axes of shapes ", a, " and ", b, " do not broadcast");
    }
    shape[shape.size() - back] = left == 1 ? right : left;
  }
  shape[shape.size() - 2] = a[a.size() - 2];
  shape.back() = b.back();
  return shape;
}

/// `x` with `axis`, which counts from the end, as two.
Tensor split_axis(const Tensor& x, int axis, std::int64_t outer, std::int64_t inner) {
  Shape shape = x.shape();
  shape[x.ndim() + axis] = inner;
  shape.insert(x.ndim() + axis, outer);
  return reshape(x, shape);
}

/// A row of complex values is a real row of twice the length.
Tensor real_times_complex(std::string_view op, const Tensor& a, const Factor& b) {
  const bool has_rows = b.tensor.shape(-1) == 1 || b.tensor.strides().back() == 1;
  const Tensor rows = has_rows ? b.tensor : copy(b.tensor);
  const Tensor c = view(compute_product(op, a, view(rows, a.dtype())), rows.dtype());
  return Factor(c, b.conjugate).resolved();
}

/// The real and imaginary parts of each row become two real rows.
Tensor complex_times_real(std::string_view op, const Factor& a, const Tensor& b) {
  Shape shape = a.tensor.shape();
  shape[shape.size() - 2] *= 2;
  const Tensor rows = reshape(matrix_transpose(view_as_real(a.tensor)), shape);
  const Tensor c = split_axis(compute_product(op, rows, b), -2, a.tensor.shape(-2), 2);
  return complex(select(c, -2, 0), a.conjugate ? -select(c, -2, 1) : select(c, -2, 1));
}

Tensor mixed_product(std::string_view op, const Factor& a, const Factor& b) {
  // Laying out the complex operand anew pays unless the real one is small, and cheaper to widen.
  const std::int64_t m = a.tensor.shape(-2), n = b.tensor.shape(-1), k = a.tensor.shape(-1);
  constexpr std::int64_t worthwhile = 32;
  if (a.tensor.is_complex()) {
    if (k >= worthwhile && (n >= worthwhile || n >= m)) return complex_times_real(op, a, b.tensor);
    return compute_product(op, a, to_dtype(b.tensor, a.tensor.dtype()));
  }
  if (b.tensor.strides().back() == 1 || m >= worthwhile || m >= n) {
    return real_times_complex(op, a.tensor, b);
  }
  return compute_product(op, to_dtype(a.tensor, b.tensor.dtype()), b);
}

/// A long sum into a small result, as a batch of shorter ones: pairwise, and work for all threads.
Tensor chunked_product(std::string_view op, const Factor& a, const Factor& b, std::int64_t chunk) {
  const std::int64_t chunks = a.tensor.shape(-1) / chunk;
  const Slice whole{0, chunks * chunk};
  const Slice rest{chunks * chunk};
  const Tensor left = swapaxes(split_axis(slice(a.tensor, -1, whole), -1, chunks, chunk), -2, -3);
  const Tensor right = split_axis(slice(b.tensor, -2, whole), -2, chunks, chunk);
  Tensor total = sum(compute_product(op, {left, a.conjugate}, {right, b.conjugate}), Axes{-3},
                     false, left.dtype());
  if (a.tensor.shape(-1) % chunk == 0) return total;
  return total + compute_product(op, {slice(a.tensor, -1, rest), a.conjugate},
                                 {slice(b.tensor, -2, rest), b.conjugate});
}

}  // namespace

Tensor Factor::resolved() const { return conjugate ? conj(tensor) : tensor; }

Factor Factor::folded() const {
  Tensor source = engine::queued_conjugate(tensor);
  if (source.defined()) return {std::move(source), !conjugate};
  return {tensor.requires_grad() ? tensor.detach() : tensor, conjugate};
}

Factor adjoint_of(const Factor& x) { return {matrix_transpose(x.tensor), !x.conjugate}; }

Tensor unrecorded(FunctionRef<Tensor()> compute) {
  const NoGrad no_grad;
  Tensor result = compute();
  return result.impl().base == nullptr ? result : make_tensor(view_of(result));
}

DType product_type(DType dtype) {
  if (is_inexact(dtype)) return compute_type(dtype);
  return itemsize(dtype) < 4 ? DType::int32 : dtype;
}

Tensor to_precision(const Tensor& x, DType dtype) {
  return to_dtype(x, x.is_complex() ? dtype : real_type(dtype));
}

Tensor compute_product(std::string_view op, const Factor& a, const Factor& b) {
  const DType dtype = promote_types(a.tensor.dtype(), b.tensor.dtype());
  const Shape shape = product_shape(op, a.tensor.shape(), b.tensor.shape());
  checked_nbytes(op, shape, dtype);
  const Device device = a.tensor.device();
  const std::int64_t depth = a.tensor.shape().back();
  if (depth == 0 || shape.contains(0)) return zeros(shape, dtype, device);

  if (const DType compute = product_type(dtype);
      a.tensor.dtype() != compute || b.tensor.dtype() != compute) {
    const Factor left(to_precision(a.tensor, compute), a.conjugate);
    const Factor right(to_precision(b.tensor, compute), b.conjugate);
    const bool is_mixed = left.tensor.dtype() != right.tensor.dtype();
    return to_dtype(is_mixed ? mixed_product(op, left, right) : compute_product(op, left, right),
                    dtype);
  }
  const std::int64_t area = shape.back() * shape[shape.size() - 2];
  if (depth >= long_sum && area <= 16384 && shape.size() < max_rank) {
    return chunked_product(op, a, b, area > 1 && area <= 256 ? 512 : 4096);
  }
  Tensor c = allocate_tensor(op, shape, dtype, device);
  engine::backend<engine::MatrixProduct>(op, device)
      .multiply({engine::read(a.tensor), a.conjugate}, {engine::read(b.tensor), b.conjugate},
                view_of(c));
  return c;
}

Tensor try_plain_dots(std::string_view op, const Factor& a, const Factor& b) {
  const View& x = view_of(a.tensor);
  const View& y = view_of(b.tensor);
  if (x.dtype != y.dtype || !is_inexact(x.dtype) || is_narrow(x.dtype) || x.shape != y.shape ||
      x.shape.contains(0) || x.storage->queued_writes + y.storage->queued_writes > 0 ||
      autograd::records({a.tensor, b.tensor})) {
    return {};
  }
  const auto& kernels = engine::backend<engine::MatrixProduct>(op, x.device());
  const int last = x.shape.size() - 1;
  Tensor c = allocate_tensor(op, Shape(x.shape.begin(), x.shape.end() - 1), x.dtype, x.device());
  if (last == 0 && kernels.dot({engine::read(a.tensor), a.conjugate},
                               {engine::read(b.tensor), b.conjugate}, view_of(c))) {
    return c;
  }
  const bool has_rows = x.strides.back() == 1 && y.strides.back() == 1;
  if (has_rows ? x.shape.back() >= long_sum : x.shape.product() > few_elements) return {};
  const auto with_axis = [](View view, int position) {
    view.shape.insert(position, 1);
    view.strides.insert(position, 0);
    return view;
  };
  kernels.multiply({with_axis(engine::read(a.tensor), last), a.conjugate},
                   {with_axis(engine::read(b.tensor), last + 1), b.conjugate},
                   with_axis(with_axis(view_of(c), last), last));
  return c;
}

}  // namespace argand
