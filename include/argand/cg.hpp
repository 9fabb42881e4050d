#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "argand/tensor.hpp"

namespace argand::linalg {

using LinearOperator = std::function<Tensor(const Tensor&)>;

struct CgOptions {
  /// The first guess. By default, zeros.
  Tensor x0 = {};
  /// Stop when |b - A x| <= rtol |b|. By default 1e-5 in single precision and 1e-10 in double.
  std::optional<double> rtol = {};
  /// By default, ten times the number of unknowns.
  std::optional<std::int64_t> maxiter = {};
  /// An approximate inverse of A, itself Hermitian and positive definite.
  LinearOperator preconditioner = {};
  /// Called after each iteration with its number, from 1, and |b - A x| / |b|.
  std::function<void(std::int64_t, double)> callback = {};
  /// Throw if `rtol` is not reached. Otherwise return the last iterate.
  bool check = true;
};

/// Solves `a(x) = b` by conjugate gradients, where `a` is Hermitian and positive definite and `b`
/// has any shape. Gradients reach `b` and the tensors that `a` closes over by one more solve, so
/// memory does not grow with the iterations. `a` is kept, and must stay valid, until then.
Tensor cg(const LinearOperator& a, const Tensor& b, const CgOptions& options = {});

}  // namespace argand::linalg
