#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "cpu/isa.hpp"
#include "cpu/linalg/stack.hpp"

namespace argand::cpu {

/// The product of the reflections I - tau v v^H, for each column v of `vectors` from the left.
/// Column k is 0 above row k + `shift`, and the last `shift` columns do not count.
struct Reflections {
  Stack vectors;
  std::byte* taus;
  std::int64_t shift;
};

/// Householder's reductions to a triangle or a real band, for matrices that stay in the cache. Each
/// step applies the last one's update as it reads the matrix for its own, which BLAS would do in
/// several passes.
///
/// Every matrix is column-major, with zeros under it up to the end of a cache line.
/// `work` is such a matrix of zeros, with three columns as long as the longest.
struct ReflectionKernels {
  /// Finds a = q r, where the vectors of `q` start as `a`, and leaves both in it as LAPACK does.
  /// Here `work` is any square matrix with a column for each reflection, and `t` has room for a
  /// row.
  void (*triangularise)(const Reflections& q, const Stack& work, std::byte* t);
  /// Finds a = q t q^H, where the vectors of `q` start as the lower triangle of `a`.
  void (*tridiagonalise)(const Reflections& q, const Stack& work, std::byte* diagonal,
                         std::byte* beside);
  /// Finds a = q b p^T with b upper bidiagonal, where the vectors of `q` start as `a`, which is not
  /// wide, and those of `p` as zeros.
  void (*bidiagonalise)(const Reflections& q, const Reflections& p, const Stack& work,
                        std::byte* diagonal, std::byte* beside);

  /// Multiplies by `q` a matrix of contiguous rows, each of `strip_bytes`.
  void (*apply)(const Reflections& q, std::byte* strip);
  std::int64_t strip_bytes;
};

ARGAND_PER_TARGET(ReflectionKernels find_reflection_kernels(DType dtype))

}  // namespace argand::cpu
