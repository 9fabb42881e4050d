#pragma once

#include <string_view>

#include "argand/tensor.hpp"

// What the derivatives of factorisations do about the parts of a basis that are arbitrary.

namespace argand::linalg {

/// For the gradient of some basis vectors, as columns: whether the loss depends on each.
Tensor touched_columns(const Tensor& gradient);

/// Which vectors the loss depends on through the gradient of their values. One that is scaled by a
/// function of its value has no gradient where that function is 0, though the loss `reached` it.
Tensor scaled_columns(const Tensor& reached, const Tensor& value_gradient);

/// The least gap between `values`, as (..., 1, 1), that is more than their rounding error.
Tensor resolution(const Tensor& values);

/// 1 / gap. Where the gap is within `resolution`, the vectors that it parts are arbitrary: the
/// result is 0 if the loss has not `touched` them, and otherwise NaN.
Tensor inverse_gap(const Tensor& gap, const Tensor& resolution, const Tensor& touched);
/// The same for a matrix of gaps between pairs, whose diagonal gives 0.
Tensor inverse_gaps(const Tensor& gaps, const Tensor& resolution, const Tensor& touched);

/// Throws unless the loss is the same for any phase of each vector. `overlaps` is the diagonal of
/// adjoint(vectors) gradient, and `scale` is the size of the gradient for each vector.
void require_no_phase(std::string_view op, const Tensor& overlaps, const Tensor& scale);

/// The first `count` columns of the gradient of a completed basis. Throws if the loss depends on
/// the others.
Tensor without_completion(std::string_view op, const Tensor& gradient, std::int64_t count);

}  // namespace argand::linalg
