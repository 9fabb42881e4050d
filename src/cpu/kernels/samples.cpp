#include "cpu/kernels/vector.hpp"
#include "cpu/sample_kernels.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace samples {
namespace {

using generic::load_unaligned;
using generic::store_unaligned;

template <class T, bool Adds>
void multiply(const T* a, const T* b, T* out, std::int64_t count) {
  using Vector = generic::Vector<T>;
  constexpr std::int64_t lanes = sizeof(Vector) / sizeof(T);
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const Vector product = load_unaligned<Vector>(a + i) * load_unaligned<Vector>(b + i);
    store_unaligned(out + i, Adds ? load_unaligned<Vector>(out + i) + product : product);
  }
#pragma GCC unroll 1
  for (; i < count; ++i) out[i] = Adds ? out[i] + a[i] * b[i] : a[i] * b[i];
}

template <class T>
void weigh(const T* samples, std::int64_t step, const T* taps, std::int64_t tap_count, T* out,
           std::int64_t count) {
  using Vector = generic::Vector<T>;
  constexpr std::int64_t lanes = sizeof(Vector) / sizeof(T);
  constexpr std::int64_t width = 8;
  static_assert(weighed_together % (width * lanes) == 0);
  for (std::int64_t i = 0; i < count; i += width * lanes) {
    Vector sums[width]{};
    for (std::int64_t k = 0; k < tap_count; ++k) {
#pragma GCC unroll 8
      for (std::int64_t j = 0; j < width; ++j)
        sums[j] += load_unaligned<Vector>(samples + i + k * step + j * lanes) * taps[k];
    }
#pragma GCC unroll 8
    for (std::int64_t j = 0; j < width; ++j)
      store_unaligned(out + i + j * lanes, load_unaligned<Vector>(out + i + j * lanes) + sums[j]);
  }
}

template <class T>
constexpr SampleKernels<T> kernels{multiply<T, false>, multiply<T, true>, weigh<T>};

}  // namespace
}  // namespace samples

SampleKernels<float> sample_kernels_float32() { return samples::kernels<float>; }
SampleKernels<double> sample_kernels_float64() { return samples::kernels<double>; }

}  // namespace argand::cpu::ARGAND_TARGET
