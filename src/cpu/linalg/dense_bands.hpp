#pragma once

#include "cpu/linalg/dense.hpp"

// Eigenvalues and singular values of a middling matrix: Argand's kernels reduce it to a real band
// and carry the band's vectors back, and LAPACK diagonalises the band.

namespace argand::cpu::dense {

/// From this side on, LAPACK's blocked drivers on the whole pool are quicker.
inline constexpr std::int64_t band_limit = 512;

/// As `eigh`, and as `svd` for a matrix that is not wide. The square of the `largest` part of `a`
/// must be in the range of float32.
bool eigh_by_band(DType dtype, const Stack& a, double largest, const Stack& values,
                  const Stack& vectors);
bool svd_by_band(DType dtype, const Stack& a, const Stack& u, const Stack& s, const Stack& vh);

}  // namespace argand::cpu::dense
