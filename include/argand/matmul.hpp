#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "argand/tensor.hpp"

// Products and contractions, in any dtype. A real operand beside a complex one halves the work.

namespace argand {

/// The product of the matrices in the last two axes; the others broadcast. A vector stands for a
/// row on the left and a column on the right.
Tensor matmul(const Tensor& x1, const Tensor& x2);

/// The sum of conj(x1) * x2 along one axis. The others broadcast.
Tensor vecdot(const Tensor& x1, const Tensor& x2, std::int64_t axis = -1);

/// Sums products over `axes1` of `x1` and `axes2` of `x2`. The result has the other axes of `x1`,
/// then those of `x2`.
Tensor tensordot(const Tensor& x1, const Tensor& x2, const Axes& axes1, const Axes& axes2);
/// The same over the last `count` axes of `x1` and the first of `x2`.
Tensor tensordot(const Tensor& x1, const Tensor& x2, std::int64_t count = 2);

/// NumPy's `dot`: over the last axis of `x1`, and the second last or only axis of `x2`.
Tensor dot(const Tensor& x1, const Tensor& x2);

/// Einstein summation, as in `einsum("...ij,...jk->...ik", {a, b})`. A label is a letter or any
/// character outside ASCII. Operands are contracted in pairs, in an order chosen to save work.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

/// Stands for "..." among the labels below.
inline constexpr std::int64_t einsum_ellipsis = -1;

/// The same with non-negative integers as labels, in one list per operand.
Tensor einsum(const std::vector<Tensor>& operands, const std::vector<Dims>& labels,
              const std::optional<Dims>& output = {});

}  // namespace argand
