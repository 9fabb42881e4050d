#include <concepts>
#include <limits>
#include <type_traits>

#include "argand/float_format.hpp"
#include "cpu/kernels/cast_vector.hpp"
#include "math/minifloat.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace casts {
namespace {

namespace minifloat = math::minifloat;

template <class From>
void truth_block(const From* __restrict in, std::uint8_t* __restrict out) {
#pragma GCC unroll 4
  for (int i = 0; i < block; ++i) out[i] = in[i] != 0;
}

template <class To>
void from_bool_block(const std::uint8_t* in, To* out) {
  std::uint8_t bits[block];
  truth_block(in, bits);
  convert_block(bits, out);
}

/// Whether every value truncates to a number that both int and `To` hold.
template <class To, class From>
bool fits_int(const From* in) {
  constexpr From end = 0x1p31;
  constexpr From below = std::is_signed_v<To> ? -end : -1;
  auto fits = Vector<From>{} == 0;
#pragma GCC unroll 8
  for (int i = 0; i < block; i += lanes<From>)
    fits &= (load(in + i) > below) & (load(in + i) < end);
  return !any(~fits);
}

/// Truncates and saturates, with NaN giving 0.
template <class From, class To>
void truncate_block(const From* in, To* out) {
  // Before AVX-512, vectors convert only to int, which is usually enough.
  if (sizeof(To) >= sizeof(int) && __builtin_expect(fits_int<To>(in), true)) {
    int integers[block];
    convert_block(in, integers);
    return convert_block(integers, out);
  }

  constexpr From first = std::numeric_limits<To>::min();
  constexpr From end = detail::power_of_two(std::numeric_limits<To>::digits);
  constexpr From last = end * (1 - std::numeric_limits<From>::epsilon() / 2);
  From clamped[block];
#pragma GCC unroll 8
  for (int i = 0; i < block; i += lanes<From>) {
    Vector<From> value = load(in + i);
    if (std::is_signed_v<To>) value = minifloat::is_number(value) ? value : 0;
    value = minifloat::greater(value, Vector<From>{} + first);
    store(clamped + i, minifloat::lesser(value, Vector<From>{} + last));
  }
  convert_block(clamped, out);

  constexpr To max = std::numeric_limits<To>::max();
  if constexpr (static_cast<To>(last) != max) {
    for (int i = 0; i < block; ++i) out[i] |= in[i] >= end ? max : 0;
  }
}

/// To float32 in a way that leaves the one real rounding to a narrow float's encoder.
template <class From>
void shorten_block(const From* in, float* out) {
  double wide[block];
  if constexpr (std::integral<From> && sizeof(From) == 8) {
    for (int i = 0; i < block; ++i) wide[i] = minifloat::widen_to_odd(in[i]);
  } else {
    convert_block(in, wide);
  }
#pragma GCC unroll 8
  for (int i = 0; i < block; i += lanes<double>) {
    store(wide + i, minifloat::shorten<Vector<std::int64_t>>(load(wide + i)));
  }
  convert_block(wide, out);
}

/// Integers convert to the same bits whatever the result's sign, so the two share a kernel.
template <class T>
using Unsigned = typename std::conditional_t<std::integral<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

template <class From, class To>
constexpr CastKernel plain_kernel() {
  using Byte = std::uint8_t;
  if constexpr (std::same_as<To, bool>) {
    using Source = Unsigned<std::conditional_t<std::same_as<From, bool>, Byte, From>>;
    return by_blocks<Source, Byte, truth_block<Source>>;
  } else if constexpr (std::same_as<From, bool>) {
    return by_blocks<Byte, Unsigned<To>, from_bool_block<Unsigned<To>>>;
  } else if constexpr (std::floating_point<From> && std::integral<To>) {
    return by_blocks<From, To, truncate_block<From, To>>;
  } else {
    constexpr bool keeps_low_bits = std::integral<To> && sizeof(To) <= sizeof(From);
    using Source = std::conditional_t<keeps_low_bits, Unsigned<From>, From>;
    return by_blocks<Source, Unsigned<To>, convert_block<Source, Unsigned<To>>>;
  }
}

template <class From>
CastKernel find_plain(DType to) {
  return visit_dtype(to, []<class To>(std::type_identity<To>) -> CastKernel {
    if constexpr (std::is_arithmetic_v<To>) return plain_kernel<From, To>();
    return nullptr;
  });
}

template <class From>
CastRoute route_from(DType to, bool saturate) {
  const CastKernel encoder = find_encoder(to, saturate);
  if (encoder == nullptr) return {find_plain<From>(to), nullptr};
  if constexpr (std::same_as<From, float>) {
    return {encoder, nullptr};
  } else if constexpr (sizeof(From) < sizeof(float)) {
    return {plain_kernel<From, float>(), encoder};
  } else {
    return {by_blocks<From, float, shorten_block<From>>, encoder};
  }
}

}  // namespace
}  // namespace casts

CastRoute find_cast_route(DType from, DType to, bool saturate) {
  if (const CastKernel decoder = casts::find_decoder(from)) {
    return {decoder, to == DType::float32 ? nullptr : casts::route_from<float>(to, saturate).first};
  }
  return visit_dtype(from, [&]<class From>(std::type_identity<From>) -> CastRoute {
    if constexpr (std::is_arithmetic_v<From>) return casts::route_from<From>(to, saturate);
    return {};
  });
}

}  // namespace argand::cpu::ARGAND_TARGET
