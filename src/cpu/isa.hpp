#pragma once

#include <cstdint>

// Every .cpp file under cpu/kernels is compiled once per instruction set, with ARGAND_TARGET naming
// its namespace: `namespace argand::cpu::ARGAND_TARGET`. Such a file must emit no function outside
// that namespace, the standard library's included, or the linker may keep a copy that the CPU
// cannot run. So kernels take plain structs, and planning, allocation and errors stay outside.

namespace argand::cpu {

enum class Isa : std::uint8_t { baseline, avx2, avx512 };

/// Chosen on first use. Throws `ValueError` if `ARGAND_ISA` names one that is not available.
Isa active_isa();

template <class Function>
Function* for_active_isa(Function* baseline, Function* avx2, Function* avx512) {
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return avx512;
  return isa == Isa::avx2 ? avx2 : baseline;
}

}  // namespace argand::cpu

/// Inside `argand::cpu`, declares a function in each target's namespace.
#define ARGAND_PER_TARGET(...) \
  namespace baseline {         \
  __VA_ARGS__;                 \
  }                            \
  namespace avx2 {             \
  __VA_ARGS__;                 \
  }                            \
  namespace avx512 {           \
  __VA_ARGS__;                 \
  }

/// A pointer to the active target's version of a function declared with ARGAND_PER_TARGET. The
/// build points the ARGAND_*_NAMESPACE of a target that it leaves out at one that it holds.
#define ARGAND_DISPATCH(function)                                     \
  ::argand::cpu::for_active_isa(&ARGAND_BASELINE_NAMESPACE::function, \
                                &ARGAND_AVX2_NAMESPACE::function,     \
                                &ARGAND_AVX512_NAMESPACE::function)
