#pragma once

#include "cuda/kernels/number.hpp"
#include "math/block_scale.hpp"

#ifdef ARGAND_ITEM_KERNELS
#include "cuda/kernels/convert.hpp"
#endif

// The kernels' types are those of the values, of the format's elements and of its scales.

namespace argand::gpu::items {

/// Rows of `columns` values, as packed codes and a scale for each block.
struct Quantized {
  /// This many codes of any width fill whole bytes.
  static constexpr int group = 4;

  ARGAND_INLINE Index groups_per_row() const { return (columns + group - 1) / group; }

  template <class Scale>
  ARGAND_INLINE Scale& scale(Index row, Index column) const {
    const Index scale_row =
        row / height * ((height + block_rows - 1) / block_rows) + row % height / block_rows;
    return scales.as<Scale>()[scale_row * blocks_per_row + column / block_columns];
  }

  unsigned char* data;
  Elements scales;
  Index columns, row_bytes, blocks_per_row;
  Index height;  ///< The rows of one matrix.
  Index block_columns, block_rows;
  int bits;
  double global_scale;
};

/// Each of `parts` items reads every `parts`th value.
struct FindLargestFinite {
  static constexpr Name name{"quantize", "FindLargestFinite"};

  template <class Value>
  ARGAND_INLINE void at(Index part) const;

  Elements values;
  Index size, parts;
  Word* largest;  ///< The bits of a float.
};

/// An item is a block.
struct ChooseScales {
  static constexpr Name name{"quantize", "ChooseScales"};

  template <class Value, class Element, class Scale>
  ARGAND_INLINE void at(Index i) const;

  Elements values;
  Quantized parts;
  math::BlockScale rule;
};

/// An item is a group of codes.
struct EncodeBlocks {
  static constexpr Name name{"quantize", "EncodeBlocks"};

  template <class Value, class Element, class Scale>
  ARGAND_INLINE void at(Index i) const;

  Elements values;
  Quantized parts;
};

/// An item is a value.
struct DecodeBlocks {
  static constexpr Name name{"quantize", "DecodeBlocks"};

  template <class Value, class Element, class Scale>
  ARGAND_INLINE void at(Index i) const;

  Elements values;
  Quantized parts;
  Index first_row;
  /// A narrow dtype's greatest value can round up to an element beyond it, which must not come back
  /// infinite. So magnitudes from `limit` up to `reach` become `limit`.
  float limit;
  double reach;
};

#ifdef ARGAND_ITEM_KERNELS
/// A power-of-two scale divides exactly, so there even a float64 value is rounded only once.
template <class Scale, class Value>
ARGAND_INLINE float to_single(Value x) {
  if constexpr (is_same<Value, double> && is_same<Scale, float8_e8m0fnu>) return shorten(x);
  return convert<float>(x);
}

/// As integers these bits order magnitudes, with NaN above infinity.
ARGAND_INLINE int magnitude_bits(float x) {
  return bit_cast<int>(x) & math::minifloat::float_magnitude;
}

template <class Value>
ARGAND_INLINE void FindLargestFinite::at(Index part) const {
  int greatest = 0;
  for (Index i = part; i < size; i += parts) {
    const int bits = magnitude_bits(convert<float>(values.as<Value>()[i]));
    if (bits > greatest && bits < math::minifloat::float_infinity) greatest = bits;
  }
  atomicMax(largest, static_cast<Word>(greatest));
}

template <class Value, class Element, class Scale>
ARGAND_INLINE void ChooseScales::at(Index i) const {
  const Value* row = values.as<Value>() + i / parts.blocks_per_row * parts.columns;
  const Index first = i % parts.blocks_per_row * parts.block_columns;
  int greatest = 0;
  for (Index k = first; k < least(first + parts.block_columns, parts.columns); ++k) {
    greatest = math::minifloat::greater(magnitude_bits(to_single<Scale>(row[k])), greatest);
  }
  const auto maximum = bit_cast<float>(greatest);
  float scale = bit_cast<float>(math::minifloat::float_nan);
  if (greatest < math::minifloat::float_infinity) {
    scale = is_same<Scale, float8_e8m0fnu> ? rule.power_of_two(maximum) : rule.ratio(maximum);
  }
  parts.scales.as<Scale>()[i] = convert<Scale>(scale, true);
}

template <class Value, class Element, class Scale>
ARGAND_INLINE void EncodeBlocks::at(Index i) const {
  const Index row = i / parts.groups_per_row();
  const Index first = i % parts.groups_per_row() * Quantized::group;
  const auto count = static_cast<int>(least<Index>(Quantized::group, parts.columns - first));
  const auto scale = convert<float>(parts.scale<Scale>(row, first));
  unsigned codes = 0;
  for (int k = 0; k < count; ++k) {
    const float quotient = to_single<Scale>(values.as<Value>()[row * parts.columns + first + k]) /
                           (scale * static_cast<float>(parts.global_scale));
    // Under a scale of 0 or NaN every code means the same, so all are 0.
    const unsigned code =
        convert<Element>(scale == 0 || is_nan(quotient) ? 0 : quotient, true).bits;
    codes |= (code & ((1U << parts.bits) - 1)) << k * parts.bits;
  }
  unsigned char* bytes = parts.data + row * parts.row_bytes + first * parts.bits / 8;
  for (int k = 0; 8 * k < count * parts.bits; ++k)
    bytes[k] = static_cast<unsigned char>(codes >> 8 * k);
}

template <class Value, class Element, class Scale>
ARGAND_INLINE void DecodeBlocks::at(Index i) const {
  const Index row = first_row + i / parts.columns;
  const Index column = i % parts.columns;
  const unsigned char* bytes = parts.data + row * parts.row_bytes + column * parts.bits / 8;
  const auto shift = static_cast<int>(column * parts.bits % 8);
  const unsigned pair = shift + parts.bits > 8 ? bytes[0] | bytes[1] << 8 : bytes[0];
  const Element element{static_cast<unsigned char>(pair >> shift & ((1U << parts.bits) - 1))};
  const float scaled = convert<float>(element) * convert<float>(parts.scale<Scale>(row, column));
  auto value = static_cast<float>(scaled * parts.global_scale);
  if (value > limit && value <= reach) value = limit;
  if (-value > limit && -value <= reach) value = -limit;
  values.as<Value>()[i] = convert<Value>(value);
}
#endif

}  // namespace argand::gpu::items
