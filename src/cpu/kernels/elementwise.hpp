#pragma once

#include "argand/op.hpp"
#include "cpu/tile_kernel.hpp"
#include "math/formulas.hpp"

// Joins each row of the op table to the formula of its name. A row with no formula for one of its
// kinds does not compile.

namespace argand::math::careful {
// Most ops need no careful form, but `Formula` must be able to name it.
#define ARGAND_ROW(name, ...) \
  template <class Never>      \
  void name() = delete;
ARGAND_KERNEL_OPS(ARGAND_ROW, ARGAND_ROW, ARGAND_ROW)
#undef ARGAND_ROW
}  // namespace argand::math::careful

namespace argand::cpu::ARGAND_TARGET {

template <engine::Op op>
struct Formula;

#define ARGAND_ROW(name, ...)                                              \
  template <>                                                              \
  struct Formula<engine::Op::name> {                                       \
    ARGAND_INLINE static auto fast(auto... x) { return math::name(x...); } \
    static auto careful(auto... x) { return math::careful::name(x...); }   \
  };
ARGAND_KERNEL_OPS(ARGAND_ROW, ARGAND_ROW, ARGAND_ROW)
#undef ARGAND_ROW

/// The kernel of `op` from `Kernels::find<op>`, or null if its row lacks `Kernels::dtype`.
template <class Kernels>
TileKernel find_among(engine::Op op, RealOperand real_operand) {
  switch (op) {
#define ARGAND_ROW(name, ...)                                                      \
  case engine::Op::name:                                                           \
    if constexpr (engine::info(engine::Op::name).kinds.contains(Kernels::dtype)) { \
      return Kernels::template find<engine::Op::name>(real_operand);               \
    }                                                                              \
    break;
    ARGAND_KERNEL_OPS(ARGAND_ROW, ARGAND_ROW, ARGAND_ROW)
#undef ARGAND_ROW
  }
  return nullptr;
}

// Each is a translation unit of its own, so that they compile side by side.
TileKernel find_float32_kernel(engine::Op op);
TileKernel find_float64_kernel(engine::Op op);
TileKernel find_complex64_kernel(engine::Op op, RealOperand real_operand);
TileKernel find_complex128_kernel(engine::Op op, RealOperand real_operand);

}  // namespace argand::cpu::ARGAND_TARGET
