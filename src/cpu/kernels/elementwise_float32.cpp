#include "cpu/kernels/elementwise_lanes.hpp"

namespace argand::cpu::ARGAND_TARGET {

TileKernel find_float32_kernel(engine::Op op) {
  return find_among<RealKernels<float>>(op, RealOperand::none);
}

}  // namespace argand::cpu::ARGAND_TARGET
