#include "cpu/block_kernels.hpp"
#include "cpu/kernels/cast_vector.hpp"
#include "math/minifloat.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace casts {
namespace {

namespace minifloat = math::minifloat;

/// As integers these bits order magnitudes, with NaN above infinity.
Vector<int> magnitudes(const float* values) {
  return minifloat::reinterpret<Vector<int>>(load(values)) & minifloat::float_magnitude;
}

float greatest_lane(Vector<int> bits) {
  int greatest = 0;
  for (int i = 0; i < lanes<int>; ++i) greatest = minifloat::greater(bits[i], greatest);
  return minifloat::reinterpret<float>(greatest);
}

[[gnu::flatten]] void find_maxima(const float* values, std::int64_t blocks, std::int64_t length,
                                  float* maxima) {
  for (std::int64_t b = 0; b < blocks; ++b, values += length) {
    Vector<int> greatest{};
    for (std::int64_t i = 0; i < length; i += lanes<float>) {
      greatest = minifloat::greater(magnitudes(values + i), greatest);
    }
    maxima[b] = greatest_lane(greatest);
  }
}

float largest_finite(const float* values, std::int64_t length) {
  Vector<int> greatest{};
  for (std::int64_t i = 0; i < length; i += lanes<float>) {
    const Vector<int> bits = magnitudes(values + i);
    greatest = minifloat::greater(bits < minifloat::float_infinity ? bits : 0, greatest);
  }
  return greatest_lane(greatest);
}

void divide(float* values, std::int64_t blocks, std::int64_t length, const float* scales) {
  for (std::int64_t b = 0; b < blocks; ++b, values += length) {
    const float scale = scales[b];
    for (std::int64_t i = 0; i < length; i += lanes<float>) {
      const Vector<float> quotient = load(values + i) / scale;
      store(values + i, minifloat::is_number(quotient) ? quotient : 0);
    }
  }
}

template <class Factor>
void multiply_in(const float* __restrict values, std::int64_t blocks, std::int64_t length,
                 const float* scales, Factor factor, float* __restrict products) {
  constexpr int run = 16;
  for (std::int64_t b = 0; b < blocks; ++b) {
    const float scale = scales[b];
    for (std::int64_t done = 0; done < length; done += run, values += run, products += run) {
#pragma GCC unroll 4
      for (int i = 0; i < run; ++i) products[i] = static_cast<float>(values[i] * scale * factor);
    }
  }
}

void multiply(const float* values, std::int64_t blocks, std::int64_t length, const float* scales,
              double factor, float* products) {
  const auto single = static_cast<float>(factor);
  if (single == factor) return multiply_in(values, blocks, length, scales, single, products);
  multiply_in(values, blocks, length, scales, factor, products);
}

}  // namespace
}  // namespace casts

BlockKernels block_kernels() {
  return {casts::find_maxima, casts::largest_finite, casts::divide, casts::multiply};
}

}  // namespace argand::cpu::ARGAND_TARGET
