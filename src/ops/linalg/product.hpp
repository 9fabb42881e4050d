#pragma once

#include <string_view>

#include "argand/tensor.hpp"
#include "core/function_ref.hpp"

// The matrix product under `matmul` and `einsum`, with conjugates as flags.

namespace argand {

/// A tensor, or its conjugate without a copy.
struct Factor {
  Factor(Tensor values, bool conjugated = false)
      : tensor(std::move(values)), conjugate(conjugated && tensor.is_complex()) {}

  /// The values that it stands for.
  Tensor resolved() const;
  /// With a `conj` that is still queued taken into the flag. No gradient flows to the result.
  Factor folded() const;

  Tensor tensor;
  bool conjugate;
};

/// The conjugate transpose of the last two axes.
Factor adjoint_of(const Factor& x);

/// The dtype in which products of `dtype` are summed. Integers wrap alike at any width.
DType product_type(DType dtype);

/// `x` in the precision of `dtype`. If it is real it stays so.
Tensor to_precision(const Tensor& x, DType dtype);

/// (..., m, k) times (..., k, n), whose k the caller has checked. It records no gradient, so the
/// operands must need none.
Tensor compute_product(std::string_view op, const Factor& a, const Factor& b);

/// The sums of a b along the last axis, in one step that a tiny call can afford. Undefined unless
/// the operands need no gradient, conversion or broadcasting, and they are vectors, are tiny, or
/// have short contiguous rows.
Tensor try_plain_dots(std::string_view op, const Factor& a, const Factor& b);

/// `compute_product` with its derivative.
Tensor product(const Factor& a, const Factor& b);

/// The product as the gradient of an operand of `shape`: summed, as it is formed, over the batch
/// axes that the operand was broadcast along.
Tensor product_summed_to(const Shape& shape, const Factor& a, const Factor& b);

/// What `compute` makes, with no history and as no view, so that it can be given a derivative.
Tensor unrecorded(FunctionRef<Tensor()> compute);

}  // namespace argand
