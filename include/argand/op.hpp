#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "argand/dtype.hpp"
#include "argand/elementwise_table.hpp"

// Ops with kernels and formulas like the public rows, but with no function made from their row.
// `where` takes a bool and then two operands of the compute type.
// clang-format off
#define ARGAND_INTERNAL_UNARY_OPS(X) \
  X(real, C, real, "The real part.") \
  X(imag, C, real, "The imaginary part.")
#define ARGAND_TERNARY_OPS(X) \
  X(where, BIFC, same, "x1 where the condition holds, and x2 elsewhere.")
// Two ops in one instruction, with the same roundings. Only programs hold these, so they have no
// derivative. The middle operand, k, is real.
#define ARGAND_MERGED_OPS(X) \
  X(add_scaled,      FCM, same, "x1 + k * x2.") \
  X(subtract_scaled, FCM, same, "x1 - k * x2.")
// Short compositions in one instruction. Where a gradient is recorded, the composition runs.
#define ARGAND_SHORTCUT_OPS(X) \
  X(clip,       BIF, same, "minimum(maximum(x1, x2), x3).") \
  X(nan_to_num, F,   same, "x2 where x1 is NaN, and elsewhere x1, limited to the magnitude x3.") \
  X(lerp,       FCM, same, "x1 + k * (x2 / 2 - x1 / 2), for a real k in the middle.")
// clang-format on

/// Expands the three macros over every op that takes one, two and three operands.
#define ARGAND_ALL_OPS(UNARY, BINARY, TERNARY) \
  ARGAND_UNARY_OPS(UNARY)                      \
  ARGAND_INTERNAL_UNARY_OPS(UNARY) ARGAND_BINARY_OPS(BINARY) ARGAND_TERNARY_OPS(TERNARY)

/// Likewise, over every op that has a kernel.
#define ARGAND_KERNEL_OPS(UNARY, BINARY, TERNARY) \
  ARGAND_ALL_OPS(UNARY, BINARY, TERNARY) ARGAND_MERGED_OPS(TERNARY) ARGAND_SHORTCUT_OPS(TERNARY)

namespace argand::engine {

/// One for each row of the op tables.
enum class Op : std::uint8_t {
#define ARGAND_ROW(name, ...) name,
  ARGAND_KERNEL_OPS(ARGAND_ROW, ARGAND_ROW, ARGAND_ROW)
#undef ARGAND_ROW
};

/// The most operands that an op takes.
inline constexpr int max_arity = 3;

enum class ResultRule : std::uint8_t { same, real, complex, boolean };

/// The dtype that an op gives for operands of `dtype`.
inline DType result_type(ResultRule rule, DType dtype) {
  if (rule == ResultRule::same) return dtype;
  if (rule == ResultRule::boolean) return DType::bool_;
  return rule == ResultRule::real ? real_type(dtype) : complex_type(dtype);
}

/// The kinds column of the op table.
struct Kinds {
  constexpr explicit Kinds(std::string_view letters)
      : boolean(letters.find('B') != std::string_view::npos),
        integer(letters.find('I') != std::string_view::npos),
        real(letters.find('F') != std::string_view::npos),
        complex(letters.find('C') != std::string_view::npos),
        mixed(letters.find('M') != std::string_view::npos) {}

  constexpr bool contains(DType dtype) const {
    if (is_inexact(dtype)) return is_complex(dtype) ? complex : real;
    return is_integer(dtype) ? integer : boolean;
  }

  bool boolean, integer, real, complex, mixed;
};

struct OpInfo {
  Op op;
  std::string_view name;
  int arity;
  Kinds kinds;
  ResultRule result;
  std::string_view doc;
};

/// In the order of `Op`.
inline constexpr std::array op_table{
#define ARGAND_ROW(arity, name, kinds, result, doc) \
  OpInfo{Op::name, #name, arity, Kinds(#kinds), ResultRule::result, doc},
#define ARGAND_UNARY_ROW(...) ARGAND_ROW(1, __VA_ARGS__)
#define ARGAND_BINARY_ROW(...) ARGAND_ROW(2, __VA_ARGS__)
#define ARGAND_TERNARY_ROW(...) ARGAND_ROW(3, __VA_ARGS__)
    ARGAND_KERNEL_OPS(ARGAND_UNARY_ROW, ARGAND_BINARY_ROW, ARGAND_TERNARY_ROW)
#undef ARGAND_TERNARY_ROW
#undef ARGAND_BINARY_ROW
#undef ARGAND_UNARY_ROW
#undef ARGAND_ROW
};

/// An op's row.
constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

}  // namespace argand::engine
