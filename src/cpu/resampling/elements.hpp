#pragma once

#include "argand/dtype.hpp"

namespace argand::cpu::resampling {

template <class T, int Count>
struct RealsOf {
  using type [[gnu::vector_size(Count * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
};
template <class T>
struct RealsOf<T, 1> {
  using type = T;
};

/// Reals that are scaled and added alike, such as the parts of an element. It may be unaligned,
/// which a template argument would forget, so templates take `T` and `Count`.
template <class T, int Count>
using Reals = typename RealsOf<T, Count>::type;

/// Calls `function.operator()<T, Parts>()` for an inexact compute type.
template <class Function>
void visit_parts(DType dtype, const Function& function) {
  if (dtype == DType::float32) function.template operator()<float, 1>();
  if (dtype == DType::float64) function.template operator()<double, 1>();
  if (dtype == DType::complex64) function.template operator()<float, 2>();
  if (dtype == DType::complex128) function.template operator()<double, 2>();
}

}  // namespace argand::cpu::resampling
