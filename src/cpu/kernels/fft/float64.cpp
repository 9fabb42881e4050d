#include "cpu/kernels/fft/program.hpp"

namespace argand::cpu::ARGAND_TARGET {

const fft::Kernels<double>& fft_float64_kernels() { return fft::kernels<double>; }

}  // namespace argand::cpu::ARGAND_TARGET
