#include "cpu/kernels/elementwise_lanes.hpp"

namespace argand::cpu::ARGAND_TARGET {

TileKernel find_complex64_kernel(engine::Op op, RealOperand real_operand) {
  return find_among<ComplexKernels<float>>(op, real_operand);
}

}  // namespace argand::cpu::ARGAND_TARGET
