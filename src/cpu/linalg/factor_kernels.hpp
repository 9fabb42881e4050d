#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "cpu/isa.hpp"
#include "cpu/linalg/stack.hpp"
#include "math/pivots.hpp"

namespace argand::cpu {

using math::pivot_noise;

/// The sizes at which elimination loses nothing to overflow or underflow.
struct SafeRange {
  double least;   ///< Of a pivot, or of the largest element of a row.
  double most;    ///< Of an element.
  double spread;  ///< The least ratio between the largest elements of two rows.
};
inline constexpr SafeRange safe_singles{0x1p-100, 0x1p110, 0x1p-50};
inline constexpr SafeRange safe_doubles{0x1p-960, 0x1p980, 0x1p-480};

/// An elimination stops after the first matrix that is singular or extreme, or both.
struct Stop {
  std::int64_t index;  ///< Of that matrix, or else the count of matrices.
  bool is_singular = false;
  /// It left the `SafeRange` or its solution overflowed, so it is to be scaled and tried again.
  bool is_extreme = false;
};

inline constexpr int tridiagonal_limit = 192;

/// Factorisations of `count` matrices of up to `lane_matrix_limit` rows, one in each SIMD lane.
/// They do what `engine::Factorisation` says, and an integer result is the first matrix that
/// failed, or `count`. A stack that is not wanted has null data.
struct FactorKernels {
  Stop (*solve)(const Stack& a, const Stack& b, const Stack& x, std::int64_t count);
  Stop (*solve_triangular)(const Stack& a, bool upper, bool unit_diagonal, const Stack& b,
                           const Stack& x, std::int64_t count);
  /// Writes for each matrix a row of numbers whose product is its determinant.
  Stop (*pivots)(const Stack& a, const Stack& pivots, std::int64_t count);
  std::int64_t (*cholesky)(const Stack& a, const Stack& l, std::int64_t count);
  std::int64_t (*eigh)(const Stack& a, const Stack& values, const Stack& vectors,
                       std::int64_t count);
  void (*qr)(const Stack& a, const Stack& q, const Stack& r, std::int64_t count);
  std::int64_t (*svd)(const Stack& a, const Stack& u, const Stack& s, const Stack& vh,
                      std::int64_t count);

  /// For one real tridiagonal matrix of up to `tridiagonal_limit` rows, whose squares are in range.
  /// Turns `diagonal` into its eigenvalues, in no order, and the identity `rows` into its
  /// eigenvectors. Each row starts on a cache line. Returns whether it converged.
  bool (*tridiagonal)(std::byte* diagonal, const std::byte* beside, const Stack& rows);

  /// The greatest magnitude of any part of `count` contiguous elements. It is finite if they are.
  double (*largest_part)(const std::byte* elements, std::int64_t count);
};

ARGAND_PER_TARGET(FactorKernels find_factor_kernels(DType dtype))

}  // namespace argand::cpu
