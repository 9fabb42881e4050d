#pragma once

#include <string_view>

#include "core/view.hpp"
#include "ops/apply.hpp"

// The dtypes and the layout of an elementwise op's result.

namespace argand {

struct Signature {
  DType promoted;  ///< The operands' common dtype, of a kind that the op takes.
  DType compute;
  DType result;
};

/// Throws if the op has no meaning for the operands, or a number does not fit their integer dtype.
Signature signature_of(engine::Op op, Operands operands);

/// Throws the error for an op that would have to order complex values.
[[noreturn]] void fail_unordered(std::string_view op, DType dtype);

/// The common dtype of tensors and weak numbers.
DType promote_operands(Operands operands);

/// A new view, not yet allocated, of the shape that the operands broadcast to. Its axes are in
/// their memory order if they agree on one, so that an op on transposed tensors still streams.
View result_view(std::string_view op, Operands operands, DType dtype);

}  // namespace argand
