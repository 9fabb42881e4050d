#pragma once

#include "cpu/kernels/fft/block.hpp"

// Copies between a block's lines and its work areas.

namespace argand::cpu::ARGAND_TARGET::fft {

template <class T>
Vector<T>* vectors_of(const Block<T>& block, int group) {
  return reinterpret_cast<Vector<T>*>(block.area(group));
}

/// Calls `visit` with the start of each vector's worth of a line. The last may overlap.
template <class T, class Visit>
ARGAND_FFT_INLINE void for_each_square(std::int64_t scalars, const Visit& visit) {
  for (std::int64_t next = 0; next < scalars; next += lanes<T>) {
    visit(opaque(next + lanes<T> <= scalars ? next : scalars - lanes<T>));
  }
}

template <class T>
ARGAND_FFT_INLINE void store_transposed(Vector<T>* square, T* const* starts, std::int64_t offset) {
  transpose<T>(square);
  ARGAND_FFT_UNROLL
  for (int lane = 0; lane < lanes<T>; ++lane) store(starts[lane] + offset, square[lane]);
}

/// Puts a packet of neighbouring elements, from each line of a group, into the slots at `places`.
template <class T>
ARGAND_FFT_INLINE void transpose_into(Packet<T>* area, const std::int32_t* places,
                                      const Packet<T>* rows) {
  ARGAND_FFT_UNROLL
  for (int part = 0; part < 2; ++part) {
    Vector<T> square[lanes<T>];
    ARGAND_FFT_UNROLL
    for (int lane = 0; lane < lanes<T>; ++lane) {
      const Packet<T>& row = rows[line_in_lane<T>(lane, lanes<T>)];
      square[lane] = part == 0 ? row.re : row.im;
    }
    transpose<T>(square);
    Vector<T>* const vectors = reinterpret_cast<Vector<T>*>(area) + part;
    ARGAND_FFT_UNROLL
    for (int lane = 0; lane < lanes<T>; ++lane) {
      *offset_by(vectors, places[2 * line_in_lane<T>(lane, lanes<T>)]) = square[lane];
    }
  }
}

inline std::int64_t scalar_offset(const Port& port, std::int64_t step, int scalar) {
  return port.is_complex ? scalar / 2 * step + scalar % 2 : scalar * step;
}

template <bool Scaled = true, class T>
void gather_rows(const Port port, const Block<T> block) {
  for (int group = 0; group < block.groups; ++group) {
    Vector<T>* const vectors = vectors_of(block, group);
    const T* starts[lanes<T>];
    find_lines(block, block.source, group, starts);
    for_each_square<T>(port.scalars, [&](std::int64_t offset) ARGAND_FFT_LAMBDA {
      Vector<T> square[lanes<T>];
      ARGAND_FFT_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) {
        square[lane] = load(starts[lane] + offset);
        if constexpr (Scaled) square[lane] *= block.scale;
      }
      transpose<T>(square);
      ARGAND_FFT_UNROLL
      for (int i = 0; i < lanes<T>; ++i) *offset_by(vectors, port.places[offset + i]) = square[i];
    });
  }
}

template <class T>
void scatter_rows(const Port port, const Block<T> block) {
  for (int group = 0; group < block.groups; ++group) {
    const Vector<T>* const vectors = vectors_of(block, group);
    T* starts[lanes<T>];
    find_lines(block, block.target, group, starts);
    for_each_square<T>(port.scalars, [&](std::int64_t offset) ARGAND_FFT_LAMBDA {
      Vector<T> square[lanes<T>];
      ARGAND_FFT_UNROLL
      for (int i = 0; i < lanes<T>; ++i) {
        square[i] = *offset_by(vectors, port.places[offset + i]);
      }
      store_transposed(square, starts, offset);
    });
  }
}

template <bool Factored, class T>
void scatter_twisted(const Port port, const Block<T> block, const Twist<T> twist,
                     std::int64_t first_group) {
  for (int group = 0; group < block.groups; ++group) {
    const Vector<T>* const vectors = vectors_of(block, group);
    const auto* coarse = reinterpret_cast<const Packet<T>*>(twist.coarse) +
                         (first_group + group) * twist.coarse_count;
    const auto* fine = reinterpret_cast<const Packet<T>*>(twist.fine) +
                       (Factored ? (first_group + group) << twist.fine_bits : 0);
    T* starts[lanes<T>];
    find_lines(block, block.target, group, starts);
    for_each_square<T>(port.scalars, [&](std::int64_t offset) ARGAND_FFT_LAMBDA {
      Vector<T> square[lanes<T>];
      ARGAND_FFT_UNROLL
      for (int i = 0; i < lanes<T>; i += 2) {
        const std::int64_t k = (offset >> 1) + i / 2;
        const Vector<T>* parts = offset_by(vectors, port.places[offset + i]);
        const Packet<T> factor =
            Factored ? coarse[k >> twist.fine_bits] * fine[k & ((1 << twist.fine_bits) - 1)]
                     : get(coarse[k]);
        const Packet<T> value = Packet<T>{parts[0], parts[1]} * factor;
        square[i] = value.re;
        square[i + 1] = value.im;
      }
      store_transposed(square, starts, offset);
    });
  }
}

/// The hardware does not see long strides coming.
inline constexpr int rows_ahead = 6;

template <class T>
void gather_columns(const Port port, const Block<T> block) {
  const int parts = port.is_complex ? 2 : 1;
  const Vector<T> scale = broadcast(block.scale);
  const T* row = block.source.data;
  for (int scalar = 0; scalar < port.scalars; scalar += parts, row += block.source.step) {
    for (int group = 0; group < block.groups; ++group) {
      const T* source = row + parts * block.first_line(group);
      prefetch_packet(source + rows_ahead * block.source.step);
      Vector<T>* vector = offset_by(vectors_of(block, group), port.places[scalar]);
      if (port.is_complex) {
        put(*reinterpret_cast<Packet<T>*>(vector), load_interleaved(source) * scale);
      } else {
        *vector = shuffle<IntoLaneOrder<T>>(load(source), load(source)) * scale;
      }
    }
  }
}

template <class T>
void scatter_columns(const Port port, const Block<T> block) {
  const int parts = port.is_complex ? 2 : 1;
  T* row = block.target.data;
  for (int scalar = 0; scalar < port.scalars; scalar += parts, row += block.target.step) {
    for (int group = 0; group < block.groups; ++group) {
      T* target = row + parts * block.first_line(group);
      prefetch_packet<T>(target + rows_ahead * block.target.step);
      const Vector<T>* vector = offset_by(vectors_of(block, group), port.places[scalar]);
      if (port.is_complex) {
        store_interleaved(target, Packet<T>{vector[0], vector[1]});
      } else {
        store(target, shuffle<OutOfLaneOrder<T>>(*vector, *vector));
      }
    }
  }
}

template <class T>
void gather_strided(const Port port, const Block<T> block) {
  for (int group = 0; group < block.groups; ++group) {
    const T* starts[lanes<T>];
    find_lines(block, block.source, group, starts);
    for (int scalar = 0; scalar < port.scalars; ++scalar) {
      const std::int64_t offset = scalar_offset(port, block.source.step, scalar);
      Vector<T> vector{};
      ARGAND_FFT_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) vector[lane] = starts[lane][offset];
      *offset_by(vectors_of(block, group), port.places[scalar]) = vector * block.scale;
    }
  }
}

template <class T>
void scatter_strided(const Port port, const Block<T> block) {
  for (int group = 0; group < block.groups; ++group) {
    T* starts[lanes<T>];
    find_lines(block, block.target, group, starts);
    for (int scalar = 0; scalar < port.scalars; ++scalar) {
      const std::int64_t offset = scalar_offset(port, block.target.step, scalar);
      const Vector<T> vector = *offset_by(vectors_of(block, group), port.places[scalar]);
      ARGAND_FFT_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) starts[lane][offset] = vector[lane];
    }
  }
}

template <class T>
void gather(const Port& port, const Block<T>& block) {
  if (block.is_side_by_side(block.source, port.is_complex)) return gather_columns(port, block);
  if (!is_rows(block.source, port)) return gather_strided(port, block);
  if (block.scale == 1) return gather_rows<false>(port, block);
  gather_rows(port, block);
}

template <class T>
void scatter(const Port& port, const Block<T>& block) {
  if (block.is_side_by_side(block.target, port.is_complex)) return scatter_columns(port, block);
  if (is_rows(block.target, port)) return scatter_rows(port, block);
  scatter_strided(port, block);
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
