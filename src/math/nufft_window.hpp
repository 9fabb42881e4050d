#pragma once

#include "math/lane.hpp"

// Where a non-uniform FFT's point lies on its grid, and the window's weights around it.

namespace argand::math {

/// A finite angle of any size in turns, less whole ones. The lane holds doubles.
template <RealLane R>
ARGAND_INLINE Extended<R> turns_of_huge(R angle) {
  // Pieces that sum to 2^200 / (2 pi). The factor keeps the last from underflowing.
  constexpr double pieces[] = {
      0x1.45f306dc9c883p+197,  -0x1.6b01ec5417056p+143, -0x1.6447e493ad4cep+89,
      0x1.e21c820ff28b2p+35,   -0x1.508510ea79237p-20,  0x1.b8e909374b802p-76,
      -0x1.b6d115f62e6dep-130, -0x1.80f10a71a76b3p-185, 0x1.cfba208d7d4bbp-240,
      -0x1.2edec598e3f65p-296, -0x1.741037d8cdc54p-351, 0x1.cc1a99cfa4e42p-405,
      0x1.7e2ef7e4a0ec8p-460,  -0x1.da00087e99fc0p-520, -0x1.0d0ee74a5f593p-574,
      0x1.f6d367ecf27cbp-630,  0x1.36e9e8c7ecd3dp-687,  -0x1.00ae9456c229cp-741,
      -0x1.41a0e84c2f8c6p-798, -0x1.0eb5ada2b2809p-855, -0x1.0277039517bd5p-909};
  R head = 0;
  R tail = 0;
  for (const double piece : pieces) {
    const Extended<R> product = exact_product(angle * 0x1p-200, R(piece));
    for (int i = 0; i < 2; ++i) {
      const R part = i == 0 ? product.head : product.tail;
      const R fraction = part - round_even(part);
      const R sum = head + fraction;
      const R taken = sum - head;
      tail = tail + ((head - (sum - taken)) + (fraction - taken));
      head = sum - round_even(sum);
    }
  }
  return {head, tail};
}

/// The same, quickly for ordinary angles. It has twice the precision, since a transform multiplies
/// the error by its length.
template <RealLane R>
ARGAND_INLINE Extended<R> turns_of(R angle) {
  const Extended<R> product = exact_product(angle, R(0x1.45f306dc9c883p-3));
  const R head = product.head - round_even(product.head);
  const R tail = mul_add(angle, -0x1.6b01ec5417056p-57, product.tail);
  const auto ordinary = abs(angle) < 0x1p20;
  if (all(ordinary)) return {head, tail};
  const Extended<R> huge = turns_of_huge(angle);
  return {select(ordinary, head, huge.head), select(ordinary, tail, huge.tail)};
}

template <class R>
struct Footprint {
  R first;   ///< The first cell under the window: an integer from 0 to below the axis's length.
  R offset;  ///< From -1, where the window begins at that cell, to 1, where it begins one before.
};

/// The place of a window `width` cells wide, centred on `angle`, along an axis of `length` cells
/// whose angle 0 is at `length / 2`. The lane holds doubles.
template <RealLane R>
ARGAND_INLINE Footprint<R> footprint(R angle, R length, R width) {
  const Extended<R> turns = turns_of(angle);
  const Extended<R> cells = exact_product(turns.head, length);
  const R tail = mul_add(turns.tail, length, cells.tail);
  const R shift = (length - width) * 0.5;
  const R first = round_up((cells.head + tail) + shift);
  const R gap = ((first - shift) - cells.head) - tail;
  return {select(first < 0, first + length, select(first < length, first, first - length)),
          mul_add(gap, 2, -1)};
}

/// One piece of the window at `offset`. `coefficient(k)` is that of the kth power.
template <RealLane R, class Coefficient>
ARGAND_INLINE R window_weight(R offset, int terms, Coefficient coefficient) {
  R weight = coefficient(terms - 1);
  for (int k = terms - 2; k >= 0; --k) weight = mul_add(weight, offset, coefficient(k));
  return weight;
}

}  // namespace argand::math
