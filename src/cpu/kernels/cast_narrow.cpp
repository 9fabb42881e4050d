#include "argand/float_format.hpp"
#include "core/missing_nan.hpp"
#include "cpu/kernels/cast_vector.hpp"
#include "math/minifloat.hpp"

namespace argand::cpu::ARGAND_TARGET::casts {
namespace {

namespace minifloat = math::minifloat;

template <DType D>
using Code = std::conditional_t<itemsize(D) == 1, std::uint8_t, std::uint16_t>;

template <DType D>
void decode_block(const Code<D>* in, float* out) {
  static constexpr FloatFormat format = float_format(D);
  int codes[block];
  convert_block(in, codes);
#pragma GCC unroll 4
  for (int i = 0; i < block; i += lanes<float>) {
    store(out + i, minifloat::decode<Vector<float>>(format, load(codes + i)));
  }
}

template <DType D, bool saturate>
void encode_block(const float* in, Code<D>* out) {
  static constexpr FloatFormat format = float_format(D);
  int codes[block];
#pragma GCC unroll 4
  for (int i = 0; i < block; i += lanes<float>) {
    store(codes + i, minifloat::encode<Vector<int>>(format, load(in + i), saturate));
  }
  convert_block(codes, out);
}

#ifdef __F16C__
template <>
void decode_block<DType::float16>(const std::uint16_t* in, float* out) {
#pragma GCC unroll 8
  for (int i = 0; i < block; i += 8) {
    const __m128i codes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i));
    _mm256_storeu_ps(out + i, _mm256_cvtph_ps(codes));
  }
}

/// It is the high byte of float16.
template <>
void decode_block<DType::float8_e5m2>(const std::uint8_t* in, float* out) {
#pragma GCC unroll 8
  for (int i = 0; i < block; i += 8) {
    const __m128i codes = _mm_unpacklo_epi8(_mm_setzero_si128(), _mm_loadu_si64(in + i));
    _mm256_storeu_ps(out + i, _mm256_cvtph_ps(codes));
  }
}

template <>
void encode_block<DType::float16, false>(const float* in, std::uint16_t* out) {
#pragma GCC unroll 8
  for (int i = 0; i < block; i += 8) {
    const __m128i codes = _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i), codes);
  }
}
#endif

#if defined(__F16C__) && !defined(__AVX512F__)
/// Rounds to odd into float16, whose low byte is then rounded away in lanes half as wide.
template <>
void encode_block<DType::float8_e5m2, false>(const float* in, std::uint8_t* out) {
  using Halves = Vector<std::uint16_t>;
  const auto to_halves = [](const float* values) {
    const auto bits = minifloat::reinterpret<Vector<int>>(load(values));
    const auto shortened = __builtin_bit_cast(__m256, minifloat::round_to_odd<16>(bits));
    return _mm256_cvtps_ph(shortened, _MM_FROUND_TO_NEAREST_INT);
  };
  std::uint16_t codes[block];
#pragma GCC unroll 2
  for (int i = 0; i < block; i += 16) {
    const auto bits =
        __builtin_bit_cast(Halves, _mm256_set_m128i(to_halves(in + i + 8), to_halves(in + i)));
    // A NaN's payload must not carry into its sign.
    const Halves tamed = minifloat::lesser(bits, (bits & 0x8000) | 0x7e00);
    store(codes + i, (tamed + 0x7f + ((tamed >> 8) & 1)) >> 8);
  }
  convert_block(codes, out);
}
#endif

/// Looks at exactly `count` values, since those past it are arbitrary.
bool contains_nan(const float* values, std::int64_t count) {
  Vector<int> is_nan{};
  std::int64_t i = 0;
  for (; i + lanes<float> <= count; i += lanes<float>) {
    is_nan |= ~minifloat::is_number(load(values + i));
  }
  for (; i < count; ++i) is_nan[0] |= minifloat::is_number(values[i]) ? 0 : -1;
  return any(is_nan);
}

template <DType D>
void encode_refusing_nan(const std::byte* in, std::byte* out, std::int64_t count) {
  by_blocks<float, Code<D>, encode_block<D, true>>(in, out, count);
  if (contains_nan(reinterpret_cast<const float*>(in), count)) fail_missing_nan(D);
}

}  // namespace

CastKernel find_decoder(DType from) {
  return visit_dtype(from, []<class T>(std::type_identity<T>) -> CastKernel {
    constexpr DType dtype = dtype_of<T>;
    if constexpr (is_narrow(dtype) && !is_complex(dtype)) {
      return by_blocks<Code<dtype>, float, decode_block<dtype>>;
    }
    return nullptr;
  });
}

CastKernel find_encoder(DType to, bool saturate) {
  return visit_dtype(to, [saturate]<class T>(std::type_identity<T>) -> CastKernel {
    constexpr DType dtype = dtype_of<T>;
    if constexpr (!is_narrow(dtype) || is_complex(dtype)) {
      return nullptr;
    } else if constexpr (float_format(dtype).has_nan) {
      return saturate ? by_blocks<float, Code<dtype>, encode_block<dtype, true>>
                      : by_blocks<float, Code<dtype>, encode_block<dtype, false>>;
    } else {
      return encode_refusing_nan<dtype>;
    }
  });
}

}  // namespace argand::cpu::ARGAND_TARGET::casts
