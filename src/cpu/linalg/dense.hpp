#pragma once

#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/factor_kernels.hpp"

// Factorisations of one matrix through OpenBLAS, as `engine::Factorisation` describes them. They
// need a `blas::Session`. A stack that is not wanted has null data, and false means failure.

namespace argand::cpu::dense {

Stop solve(DType dtype, const Stack& a, const Stack& b, const Stack& x);
Stop solve_triangular(DType dtype, const Stack& a, engine::Triangle triangle, const Stack& b,
                      const Stack& x);
/// Writes a row of numbers whose product is the determinant.
Stop pivots(DType dtype, const Stack& a, const Stack& pivots);
bool cholesky(DType dtype, const Stack& a, const Stack& l);
void qr(DType dtype, const Stack& a, const Stack& q, const Stack& r);

bool eigh(DType dtype, const Stack& a, const Stack& values, const Stack& vectors);
bool eig(DType dtype, const Stack& a, const Stack& values, const Stack& vectors);
bool svd(DType dtype, const Stack& a, const Stack& u, const Stack& s, const Stack& vh);

}  // namespace argand::cpu::dense
