#pragma once

namespace argand::cpu {

template <class T, int count>
struct PackOf {
  using type [[gnu::vector_size(count * sizeof(T))]] = T;
};
template <class T>
struct PackOf<T, 1> {
  using type = T;
};

/// One value, or a vector of a few that any instruction set handles: for code that is built once.
template <class T, int count>
using Pack = typename PackOf<T, count>::type;

}  // namespace argand::cpu
