#include "cpu/kernels/nufft/points.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

template <class T>
nufft::Kernels<T> gridding_kernels() {
  using namespace gridding;
  return {stack<T>, move_tile<false, T>, visit_block<false, T>, visit_block<true, T>,
          carry<T>, move_tile<true, T>};
}

}  // namespace

nufft::Kernels<float> nufft_kernels_float32() { return gridding_kernels<float>(); }
nufft::Kernels<double> nufft_kernels_float64() { return gridding_kernels<double>(); }

void nufft_footprints(double* angles, const double* lengths, int width, std::int32_t* firsts,
                      int count) {
  using Two = Lane<double, 0, 1>;
  using Batch = Two::Vector;
  using Cells = generic::Vector<std::int32_t, generic::register_bytes / 2>;
  const auto load = [](const double* from) {
    return Two(Batch::load_unaligned(from), Batch::load_unaligned(from + Batch::size));
  };
  for (int i = 0; i < count; i += Two::size) {
    const auto [first, offset] = math::footprint(load(angles + i), load(lengths + i), Two(width));
#pragma GCC unroll 2
    for (int k = 0; k < 2; ++k) {
      offset.part[k].store_unaligned(angles + i + k * Batch::size);
      generic::store_unaligned(firsts + i + k * Batch::size,
                               __builtin_convertvector(first.part[k].data, Cells));
    }
  }
}

}  // namespace argand::cpu::ARGAND_TARGET
