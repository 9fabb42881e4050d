#pragma once

#include "cuda/kernels/number.hpp"

namespace argand::gpu::items {

/// A matrix product of any strides. An item is an element of `c`.
struct DirectProduct {
  static constexpr Name name{"product", "DirectProduct"};

  struct Factor {
    Elements elements;
    Index step;  ///< Along the sum.
    bool conjugate;
  };

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const auto offsets = walk.offsets(i);
    const T* row = a.elements.as<T>() + offsets.of[0];
    const T* column = b.elements.as<T>() + offsets.of[1];
    T sum{};
    for (Index k = 0; k < depth; ++k) {
      sum = sum + conjugate_if(a.conjugate, row[k * a.step]) *
                      conjugate_if(b.conjugate, column[k * b.step]);
    }
    c.as<T>()[offsets.of[2]] = sum;
  }

  Factor a, b;
  Elements c;
  Index depth;
  Walk<3> walk;
};

}  // namespace argand::gpu::items
