#pragma once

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

}  // namespace argand::cpu::resampling
