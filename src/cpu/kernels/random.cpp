#include <type_traits>

#include "cpu/kernels/shuffle.hpp"
#include "cpu/random_kernels.hpp"
#include "math/philox.hpp"
#include "math/random_draws.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace argand::cpu::ARGAND_TARGET {
namespace {

using namespace generic;
namespace draws = math::draws;
using Words = Vector<std::uint64_t>;

ARGAND_INLINE Words multiply_low_halves(Words a, Words b) {
#if defined(__AVX512F__)
  return Words(_mm512_maskz_mul_epu32(0xFF, __m512i(a), __m512i(b)));
#elif defined(__AVX2__)
  return Words(_mm256_mul_epu32(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
  return Words(_mm_mul_epu32(__m128i(a), __m128i(b)));
#else
  return (a & 0xFFFFFFFFU) * b;
#endif
}

template <class T>
using Bits = Vector<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
void to_uniform(T* values, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += lanes<Bits<T>>) {
    store_unaligned(values + i, draws::fraction<T, Vector<T>, Vector<int>>(
                                    load_unaligned<Bits<T>>(values + i)));
  }
}

template <class T>
void to_disc(const T* bits, T* fractions, T* angles, std::int64_t count) {
  constexpr int width = lanes<Bits<T>>;
  for (std::int64_t i = 0; i < count; i += width) {
    const auto a = load_unaligned<Bits<T>>(bits + 2 * i);
    const auto b = load_unaligned<Bits<T>>(bits + 2 * i + width);
    store_unaligned(fractions + i, draws::positive_fraction<T, Vector<T>, Vector<int>>(
                                       rearrange<Pattern::unzip, 0>(a, b)));
    store_unaligned(angles + i,
                    draws::angle<T, Vector<T>, Vector<int>>(rearrange<Pattern::unzip, 1>(a, b)));
  }
}

template <class T>
void scaled_root(T* values, T factor, std::int64_t count) {
  for (T* block = values; block < values + count; block += lanes<Bits<T>>) {
    for (int i = 0; i < lanes<Bits<T>>; ++i) {
      const T square = block[i] * factor;
      block[i] = sizeof(T) == 4 ? __builtin_sqrtf(square) : __builtin_sqrt(square);
    }
  }
}

template <class T>
void affine(T* values, T scale, T shift, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += lanes<Bits<T>>) {
    store_unaligned(values + i, load_unaligned<Vector<T>>(values + i) * scale + shift);
  }
}

}  // namespace

RandomKernels<float> random_kernels_float32() { return {to_uniform, to_disc, scaled_root, affine}; }
RandomKernels<double> random_kernels_float64() {
  return {to_uniform, to_disc, scaled_root, affine};
}

void random_blocks(std::uint64_t seed, std::uint64_t first, std::uint64_t attempt, void* out,
                   std::int64_t count) {
  const auto multiply = [](Words a, unsigned n) { return multiply_low_halves(a, Words{} + n); };
  auto* words = static_cast<std::uint64_t*>(out);
  Words counters = lane_numbers<Words>() + first;
  for (std::int64_t i = 0; i < count; i += lanes<Words>, counters += lanes<Words>) {
    const auto [low, high] = math::philox<Words>({counters, Words{} + attempt}, seed, multiply);
    store_unaligned(words + 2 * i, rearrange<Pattern::zip, 0>(low, high));
    store_unaligned(words + 2 * i + lanes<Words>, rearrange<Pattern::zip, 1>(low, high));
  }
}

}  // namespace argand::cpu::ARGAND_TARGET
