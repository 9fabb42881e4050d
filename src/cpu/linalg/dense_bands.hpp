#pragma once

#include "cpu/linalg/dense.hpp"

// Eigenvalues and singular values of a middling matrix: Argand's kernels reduce it to a real band
// and carry the band's vectors back, and LAPACK diagonalises the band.

namespace argand::cpu::dense {

/// From this side on, LAPACK's blocked drivers on the whole pool are quicker.
inline constexpr std::int64_t band_limit = 512;

/// These take finite matrices whose largest part, which `eigh_by_band` is told, has a square in the
/// range of float32. They are otherwise as `eigh` and `svd`, for a matrix that is not wide.
bool eigh_by_band(DType dtype, const Stack& a, double largest, const Stack& values,
                  const Stack& vectors);
bool svd_by_band(DType dtype, const Stack& a, const Stack& u, const Stack& s, const Stack& vh);

}  // namespace argand::cpu::dense
