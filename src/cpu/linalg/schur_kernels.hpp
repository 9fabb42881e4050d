#pragma once

#include "cpu/isa.hpp"
#include "cpu/linalg/stack.hpp"

// Shifted QR sweeps, which make a complex Hessenberg matrix `h` triangular, and return whether they
// converged. The matrices are column-major, with zeros under them up to the end of a cache line.
// `z` is multiplied by the Schur vectors. If its data is null, only the diagonal of `h` is found.

namespace argand::cpu {

ARGAND_PER_TARGET(bool schur_complex64(const Stack& h, const Stack& z))
ARGAND_PER_TARGET(bool schur_complex128(const Stack& h, const Stack& z))

}  // namespace argand::cpu
