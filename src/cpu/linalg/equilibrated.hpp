#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/linalg/blas.hpp"

namespace argand::cpu {

/// A copy of a square matrix in double precision, with its rows and then its columns scaled by
/// powers of two to a size near 1. It stands in for one that is too extreme to eliminate as it is.
class Equilibrated {
 public:
  /// With a `triangle`, the rest of `a` is not read.
  Equilibrated(DType dtype, const Stack& a, std::optional<engine::Triangle> triangle = {});

  DType dtype() const { return wide_; }
  const Stack& matrix() const { return matrix_; }
  /// The power of two by which the determinant of `a` exceeds that of `matrix()`.
  int determinant_exponent() const;

  /// The right-hand sides for `matrix()` that stand for `b`, or for the identity if that is null.
  blas::Matrix scale_sides(const Stack& b);
  /// From the solution for those sides, writes that for `a` and `b`.
  void unscale_solution(const Stack& scaled, const Stack& x) const;

 private:
  DType given_, wide_;
  blas::Matrix matrix_;
  /// The powers of two that each was divided by.
  std::vector<int> rows_, columns_, sides_;
};

}  // namespace argand::cpu
