#include "cpu/kernels/elementwise_lanes.hpp"

namespace argand::cpu::ARGAND_TARGET {

std::int64_t lane_block(DType dtype) {
  // Four vectors, as `RealKernels` and `ComplexKernels` have it.
  const std::int64_t scalars = dtype == DType::float32 || dtype == DType::complex64
                                   ? 4 * xsimd::batch<float>::size
                                   : 4 * xsimd::batch<double>::size;
  return dtype == DType::complex64 || dtype == DType::complex128 ? scalars / 2 : scalars;
}

TileKernel find_float32_kernel(engine::Op op) {
  return find_among<RealKernels<float>>(op, RealOperand::none);
}

}  // namespace argand::cpu::ARGAND_TARGET
