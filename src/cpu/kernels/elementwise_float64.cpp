#include "cpu/kernels/elementwise_lanes.hpp"

namespace argand::cpu::ARGAND_TARGET {

TileKernel find_float64_kernel(engine::Op op) {
  return find_among<RealKernels<double>>(op, RealOperand::none);
}

}  // namespace argand::cpu::ARGAND_TARGET
