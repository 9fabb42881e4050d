#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "cpu/linalg/stack.hpp"

// Passes over the elements of one floating matrix.

namespace argand::cpu {

complex128 load_element(DType dtype, const std::byte* element);
/// A real dtype takes the real part.
void store_element(DType dtype, std::byte* element, complex128 value);
/// z times 2^exponent.
complex128 shifted(complex128 z, int exponent);

// The matrices below are row- or column-major.

/// The greatest magnitude of any real or imaginary part. It is finite if they all are.
double largest_part(DType dtype, const Stack& matrix);
/// Does nothing to a matrix with null data.
void fill_matrix(DType dtype, const Stack& matrix, double value);
void clear_above_diagonal(DType dtype, const Stack& matrix);
/// Zeros, with ones on the diagonal that starts in `first_row`.
void set_identity(DType dtype, const Stack& matrix, std::int64_t first_row = 0);

}  // namespace argand::cpu
