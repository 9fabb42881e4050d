#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "argand/op.hpp"
#include "cpu/isa.hpp"

namespace argand::cpu {

/// A reduction's kernels on dense arrays of real scalars. They touch nothing past the given sizes.
struct FoldKernels {
  /// Reduces the middle axis of an (outer, length, inner) array. `out` may be `in`.
  void (*fold)(std::byte* out, const std::byte* in, std::int64_t outer, std::int64_t length,
               std::int64_t inner);
  /// Combines `length` arrays in order, element by element. `out` may be any of them.
  void (*combine)(std::byte* out, const std::byte* const* arrays, std::int64_t length,
                  std::int64_t count);
  /// For floating sums, and otherwise null. Returns whether every quotient is finite.
  bool (*divide)(std::byte* out, const std::byte* in, std::int64_t count, double divisor);
};

/// `op` is `maximum` or `minimum` on any real compute type, `fmax` or `fmin` on a floating one,
/// `multiply` on an inexact one, or `add` on one that is inexact or of 64 bits. A complex value
/// counts as two scalars.
ARGAND_PER_TARGET(FoldKernels find_fold_kernels(engine::Op op, DType dtype))

}  // namespace argand::cpu
