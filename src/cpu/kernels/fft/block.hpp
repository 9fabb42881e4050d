#pragma once

#include "cpu/kernels/fft/vector.hpp"

namespace argand::cpu::ARGAND_TARGET::fft {

/// Groups that run together. Their work areas follow one another.
template <class T>
struct Block {
  Packet<T>* work;
  std::int64_t slots;
  int groups;
  /// The block's own lines.
  Lines<const T> source;
  Lines<T> target;
  std::int64_t count;
  T scale;
  Factors<T> factors = {};
  /// For a block without lines of its own to prefetch: other memory of their size, or null.
  const T* wanted_next = nullptr;

  Packet<T>* area(int group) const { return work + group * slots; }

  /// A group's first line. A last, partial group moves back to overlap the one before.
  std::int64_t first_line(int group) const {
    const std::int64_t line = std::int64_t{group} * lanes<T>;
    return line == 0 || line + lanes<T> <= count ? line : count - lanes<T>;
  }

  /// Whether one vector load takes the same element of every line of a group.
  template <class Scalar>
  bool side_by_side(const Lines<Scalar>& lines, const Port& port) const {
    return lines.pitch == (port.is_complex ? 2 : 1) && count >= lanes<T>;
  }
};

/// Whether each line is contiguous and fills a vector.
template <class T>
bool is_rows(const Lines<T>& lines, const Port& port) {
  return lines.step == (port.is_complex ? 2 : 1) && port.scalars >= lanes<std::remove_const_t<T>>;
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
