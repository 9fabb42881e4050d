#pragma once

#include <concepts>

#include "argand/elementwise_table.hpp"
#include "argand/tensor.hpp"

// Operands broadcast against each other and promote to one dtype. Each row of
// elementwise_table.hpp declares and describes a function.

namespace argand {

#define ARGAND_ROW(name, ...) Tensor name(const Operand& x);
ARGAND_UNARY_OPS(ARGAND_ROW)
#undef ARGAND_ROW

#define ARGAND_ROW(name, ...) Tensor name(const Operand& x1, const Operand& x2);
ARGAND_BINARY_OPS(ARGAND_ROW)
#undef ARGAND_ROW

/// `x1` where `condition` holds, and `x2` elsewhere.
Tensor where(const Operand& condition, const Operand& x1, const Operand& x2);

/// Two tensors, or a tensor and a number.
template <class A, class B>
concept OperatorOperands = std::convertible_to<A, Operand> && std::convertible_to<B, Operand> &&
                           (std::same_as<A, Tensor> || std::same_as<B, Tensor>);

#define ARGAND_OPERATOR(symbol, function)            \
  template <class A, class B>                        \
    requires OperatorOperands<A, B>                  \
  Tensor operator symbol(const A& x1, const B& x2) { \
    return function(x1, x2);                         \
  }
ARGAND_OPERATOR(+, add)
ARGAND_OPERATOR(-, subtract)
ARGAND_OPERATOR(*, multiply)
ARGAND_OPERATOR(/, divide)
ARGAND_OPERATOR(%, remainder)
ARGAND_OPERATOR(&, bitwise_and)
ARGAND_OPERATOR(|, bitwise_or)
ARGAND_OPERATOR(^, bitwise_xor)
ARGAND_OPERATOR(==, equal)
ARGAND_OPERATOR(!=, not_equal)
ARGAND_OPERATOR(<, less)
ARGAND_OPERATOR(<=, less_equal)
ARGAND_OPERATOR(>, greater)
ARGAND_OPERATOR(>=, greater_equal)
#undef ARGAND_OPERATOR

/// `negative`, `positive` and `bitwise_invert`.
inline Tensor operator-(const Tensor& x) { return negative(x); }
inline Tensor operator+(const Tensor& x) { return positive(x); }
inline Tensor operator~(const Tensor& x) { return bitwise_invert(x); }

/// In-place forms. The operands may overlap: the result is as if `x` had been copied first. They
/// may round to the target's precision, but never lose a kind, as from complex to real.
const Tensor& operator+=(const Tensor& target, const Operand& x);
const Tensor& operator-=(const Tensor& target, const Operand& x);
const Tensor& operator*=(const Tensor& target, const Operand& x);
const Tensor& operator/=(const Tensor& target, const Operand& x);

}  // namespace argand
