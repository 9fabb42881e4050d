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

  Packet<T>* area(int group) const { return work + group * slots; }

  /// A group's first line. A last, partial group moves back to overlap the one before.
  std::int64_t first_line(int group) const {
    const std::int64_t line = std::int64_t{group} * lanes<T>;
    return line == 0 || line + lanes<T> <= count ? line : count - lanes<T>;
  }

  /// Whether one vector load takes the same element of every line of a group.
  template <class Scalar>
  bool is_side_by_side(const Lines<Scalar>& lines, bool is_complex = true) const {
    return lines.pitch == (is_complex ? 2 : 1) && count >= lanes<T>;
  }
};

/// The start of each lane's line. With fewer lines than lanes, the spare lanes repeat the last.
template <class T, class Scalar>
ARGAND_FFT_INLINE void find_lines(const Block<T>& block, const Lines<Scalar>& lines, int group,
                                  Scalar** starts) {
  const std::int64_t first = block.first_line(group);
  ARGAND_FFT_UNROLL
  for (int lane = 0; lane < lanes<T>; ++lane) {
    const std::int64_t line = first + line_in_lane<T>(lane, lanes<T>);
    starts[lane] = opaque(lines.data + (line < block.count ? line : block.count - 1) * lines.pitch);
  }
}

/// Whether each line is contiguous and fills a vector.
template <class T>
bool is_rows(const Lines<T>& lines, const Port& port) {
  return lines.step == (port.is_complex ? 2 : 1) && port.scalars >= lanes<std::remove_const_t<T>>;
}

/// Whether lines are short rows, and lie so close together that one sweep through memory covers
/// them.
template <class T>
bool is_dense(const Lines<T>& lines, const Port& port) {
  return is_rows(lines, port) && port.scalars * sizeof(T) < short_row_bytes && lines.pitch > 0 &&
         lines.pitch <= port.scalars + 32;
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
