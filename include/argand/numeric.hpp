#pragma once

#include <optional>

#include "argand/elementwise.hpp"
#include "argand/tensor.hpp"

// Short compositions of elementwise ops.

namespace argand {

/// Limits values to a range. NaN stays, and `high` wins if the bounds cross.
Tensor clip(const Tensor& x, const std::optional<Operand>& low,
            const std::optional<Operand>& high = {});

/// Each part rounded to so many decimal places, which may be negative, with ties to even.
Tensor round(const Tensor& x, int decimals);

/// start + weight * (end - start), reaching each end exactly.
Tensor lerp(const Operand& start, const Operand& end, const Operand& weight);

/// Whether |a - b| <= atol + rtol |b|. An infinity is close only to itself.
Tensor isclose(const Operand& a, const Operand& b, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false);
bool allclose(const Operand& a, const Operand& b, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);

/// Replaces NaN and the infinities in each part, the latter by default with the finite extremes.
Tensor nan_to_num(const Tensor& x, double nan = 0, std::optional<double> posinf = {},
                  std::optional<double> neginf = {});

/// sum(conj(a) * b), with both flattened.
Tensor vdot(const Tensor& a, const Tensor& b);
/// The matrix of a[i] * b[j], with both flattened.
Tensor outer(const Tensor& a, const Tensor& b);
/// The Kronecker product: a block a[i, j, ...] * b for each element of `a`.
Tensor kron(const Tensor& a, const Tensor& b);

/// The real part if no imaginary part reaches `tol`, and otherwise `x`. Above 1, `tol` is in
/// epsilons.
Tensor real_if_close(const Tensor& x, double tol = 100);

/// Each 8 truth values along the last axis as one uint8, and back. The first is the highest bit
/// unless `little`.
Tensor packbits(const Tensor& bits, bool little = false);
Tensor unpackbits(const Tensor& bytes, bool little = false);

}  // namespace argand
