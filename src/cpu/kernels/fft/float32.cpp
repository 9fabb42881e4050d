#include "cpu/kernels/fft/program.hpp"

namespace argand::cpu::ARGAND_TARGET {

const fft::Kernels<float>& fft_float32_kernels() { return fft::kernels<float>; }

}  // namespace argand::cpu::ARGAND_TARGET
