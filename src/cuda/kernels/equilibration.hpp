#pragma once

#include "cuda/kernels/number.hpp"
#include "math/pivots.hpp"

// Scaling matrices by powers of two, which is exact. Each array is a batch with no gaps.

namespace argand::gpu::items {

/// For each matrix of a batch, `length` exponents, which it may share with others. Null is all 0.
struct SharedExponents {
  ARGAND_INLINE const int* of(Index matrix) const {
    return values == nullptr ? nullptr : values + sources.offsets(matrix).of[0] * length;
  }

  const int* values;
  Index length;
  Walk<1> sources;
};

/// An item is a row or a column, whose elements count as divided by 2 to the power of `shifts`.
struct FindExponents {
  static constexpr Name name{"equilibration", "FindExponents"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Index matrix = i / lines;
    const T* line = a.as<T>() + matrix * lines * shifts.length + i % lines * line_step;
    const int* shift = shifts.of(matrix);
    math::careful::ExponentRange range;
    for (Index k = 0; k < shifts.length; ++k)
      range.include(to_number(line[k * step]), shift != nullptr ? shift[k] : 0);
    out[i] = finds_middle ? range.middle<RealOf<T>>() : range.greatest();
  }

  Elements a;
  Index lines, line_step, step;
  bool finds_middle;
  int* out;
  SharedExponents shifts;
};

/// Element (j, k) of a row-major matrix gets 2 to the power of `sign * fast[k] - slow[j]`.
struct ShiftExponents {
  static constexpr Name name{"equilibration", "ShiftExponents"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, slow.length, width);
    const int shift =
        sign * fast[place.outer * width + place.inner] - slow.of(place.outer)[place.middle];
    a.as<T>()[i] = from_number<T>(math::careful::scalbn(to_number(a.as<T>()[i]), shift));
  }

  Elements a;
  Index width;
  const int* fast;
  int sign;
  SharedExponents slow;
};

}  // namespace argand::gpu::items
