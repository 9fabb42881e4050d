#include "argand/grids.hpp"

#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/numeric.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

/// Each row of the mask is the one before it, moved along, so all are views of one line.
Tensor band(std::int64_t rows, std::int64_t columns, std::int64_t k, bool upper, Device device) {
  if (rows == 0 || columns == 0) return empty({rows, columns}, DType::bool_, device);
  const Tensor diagonals = arange(1 - rows, columns, 1, {}, device);
  View mask = view_of(upper ? diagonals >= k : diagonals <= k);
  mask.offset += rows - 1;
  mask.shape = {rows, columns};
  mask.strides = {-1, 1};
  return make_tensor(std::move(mask), false);
}

Tensor triangle(std::string_view op, const Tensor& x, std::int64_t k, bool upper) {
  if (x.ndim() < 2) fail(op, "it takes matrices, not shape ", x.shape());
  if (x.size() == 0) return copy(x);
  return where(band(x.shape(-2), x.shape(-1), k, upper, x.device()), x, false);
}

}  // namespace

Tensor linspace_between(const Operand& start, const Operand& stop, std::int64_t count,
                        bool endpoint, std::optional<DType> dtype, Device device) {
  const DType result = dtype.value_or(floating_type(common_type({start, stop})));
  const auto rank = [](const Operand& x) { return x.is_tensor() ? x.tensor().ndim() : 0; };
  if (rank(start) + rank(stop) == 0 && !autograd::records({start, stop})) {
    const auto number = [](const Operand& x) {
      return x.is_tensor() ? x.tensor().item() : x.scalar();
    };
    return linspace(number(start), number(stop), count, endpoint, result, device);
  }
  Shape shape = Shape::filled(1 + std::max(rank(start), rank(stop)), 1);
  shape[0] = count;
  return fuse([&] {
    const Tensor values =
        lerp(start, stop, reshape(linspace(0, 1, count, endpoint, {}, device), shape));
    return to_dtype(is_integer(result) ? floor(values) : values, result);
  });
}

Tensor logspace(const Operand& start, const Operand& stop, std::int64_t count, bool endpoint,
                const Operand& base, std::optional<DType> dtype, Device device) {
  if (count < 0) fail("logspace", "the number of values must not be negative, but is ", count);
  return fuse([&] {
    const Tensor powers = pow(base, linspace_between(start, stop, count, endpoint, {}, device));
    return to_dtype(powers, dtype.value_or(powers.dtype()));
  });
}

Tensor geomspace(const Operand& start, const Operand& stop, std::int64_t count, bool endpoint,
                 std::optional<DType> dtype, Device device) {
  const DType common = floating_type(common_type({start, stop}));
  const DType wide = promote_types(promote_types(common, dtype.value_or(common)), DType::float64);
  const Tensor first = to_tensor(start, wide, device);
  const Tensor last = to_tensor(stop, wide, device);
  if (any((first == 0) | (last == 0)).item<bool>()) fail("geomspace", "an end must not be 0");
  // Turned so that the sequence starts on the positive axis, which picks the spiral as NumPy does.
  const Tensor direction = sign(first);
  const Tensor turned = last / direction;
  if (!turned.is_complex() && any(turned < 0).item<bool>())
    fail("geomspace", "real ends must have one sign; ask for a complex dtype");
  const Tensor values =
      logspace(log10(abs(first)), log10(turned), count, endpoint, 10.0, {}, device) * direction;
  if (endpoint) assign(slice(values, 0, {-1}), last);
  assign(slice(values, 0, {0, 1}), first);
  return to_dtype(values, dtype.value_or(common));
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, GridIndexing indexing,
                             bool sparse) {
  const auto count = static_cast<int>(vectors.size());
  const auto axis_of = [&](int i) {
    return indexing == GridIndexing::xy && count > 1 && i < 2 ? 1 - i : i;
  };
  Shape shape;
  for (int axis = 0; axis < count; ++axis) shape.push_back(vectors[axis_of(axis)].size());
  std::vector<Tensor> grids(count);
  for (int i = 0; i < count; ++i) {
    Shape alone = Shape::filled(count, 1);
    alone[axis_of(i)] = vectors[i].size();
    grids[i] = copy(broadcast_to(reshape(vectors[i], alone), sparse ? alone : shape));
  }
  return grids;
}

Tensor eye(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype,
           Device device) {
  Tensor result = zeros({rows, columns.value_or(rows)}, dtype, device);
  assign(diagonal(result, k), 1);
  return result;
}

Tensor diag(const Tensor& x, std::int64_t k) {
  if (x.ndim() == 2) return diagonal(x, k);
  if (x.ndim() != 1) fail("diag", "it takes a vector or a matrix, not shape ", x.shape());
  if (k < INT32_MIN || k > INT32_MAX) fail("diag", "diagonal ", k, " is too far from the main one");
  const std::int64_t order = x.size() + std::abs(k);
  Tensor result = zeros({order, order}, x.dtype(), x.device());
  assign(diagonal(result, k), x);
  return result;
}

Tensor tril(const Tensor& x, std::int64_t k) { return triangle("tril", x, k, false); }
Tensor triu(const Tensor& x, std::int64_t k) { return triangle("triu", x, k, true); }

Tensor tri(std::int64_t rows, std::int64_t columns, std::int64_t k, Device device) {
  checked_nbytes("tri", {rows, columns}, DType::bool_);
  return copy(band(rows, columns, k, false, device));
}

}  // namespace argand
