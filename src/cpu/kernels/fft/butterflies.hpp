#pragma once

#include "cpu/kernels/fft/block.hpp"
#include "cpu/kernels/fft/dft.hpp"

namespace argand::cpu::ARGAND_TARGET::fft {

/// Where a step of butterflies meets memory outside the work area.
template <class T>
struct Edges {
  /// If set, `Port::legs` of lines that the step reads or writes itself.
  const Slot* source_legs = nullptr;
  const Slot* target_legs = nullptr;
  /// If set, memory the size of the block's lines, to be brought into the cache meanwhile.
  const T* upcoming = nullptr;
};

/// Stands for any radix that is not unrolled.
inline constexpr int looped = 0;

/// The legs of one butterfly in the work area.
template <class T>
struct InWorkArea {
  Packet<T>* first;
  std::int64_t leg_bytes;

  ARGAND_FFT_INLINE Packet<T>& slot(int leg) const { return *offset_by(first, leg * leg_bytes); }
  ARGAND_FFT_INLINE Packet<T> read(int leg) const { return get(slot(leg)); }
  ARGAND_FFT_INLINE void write(int leg, const Packet<T>& value) const { put(slot(leg), value); }
};

/// The legs of one butterfly in a source whose lines lie side by side.
template <class T, bool Scaled>
struct FromColumns {
  const T* first;
  const T* ahead;  ///< Where a later butterfly will come.
  const Slot* elements;
  std::int64_t step_bytes;
  Vector<T> scale;

  ARGAND_FFT_INLINE Packet<T> read(int leg) const {
    const std::int64_t offset = elements[leg] * step_bytes;
    prefetch_packet(offset_by(ahead, offset));
    const Packet<T> value = load_interleaved(offset_by(first, offset));
    return Scaled ? value * scale : get(value);
  }
};

/// The same in a target. Stores wait for their cache lines without holding anything up.
template <class T>
struct ToColumns {
  T* first;
  const Slot* elements;
  std::int64_t step_bytes;

  ARGAND_FFT_INLINE void write(int leg, const Packet<T>& value) const {
    store_interleaved(offset_by(first, elements[leg] * step_bytes), value);
  }
};

/// The legs of one butterfly in short rows whose elements move singly.
template <class T>
struct FromRows {
  const T* const* lines;
  const T* upcoming;  ///< In the next group's lines, of which each leg fetches its share.
  const Slot* elements;
  Vector<T> scale;

  ARGAND_FFT_INLINE Packet<T> read(int leg) const {
    constexpr int half = lanes<T> / 2;
    const std::int64_t offset = 2 * std::int64_t{elements[leg]};
    prefetch_packet(upcoming + 2 * lanes<T> * leg);
    return split<T>(load_blocks<half>(lines, offset), load_blocks<half>(lines + half, offset)) *
           scale;
  }
};

template <int Radix, bool Twiddled, class T, class From, class To>
ARGAND_FFT_INLINE void butterfly(const Step<T>& step, const T* twiddles, const From& from,
                                 const To& to) {
  const auto input = [&](int j) ARGAND_FFT_LAMBDA {
    if (!Twiddled || j == 0) return Term<T>{from.read(j)};
    return Term<T>{from.read(j), broadcast_complex(twiddles + 2 * (j - 1)), true};
  };
  const auto output = [&](int k, const Packet<T>& value) ARGAND_FFT_LAMBDA { to.write(k, value); };
  if constexpr (Radix == looped) {
    looped_dft(step.radix, step.roots, input, output);
  } else {
    dft<Radix, T>(input, output);
  }
}

// The loops below take copies, since any store could change the originals for all that the compiler
// knows.

template <int Radix>
struct Butterflies {
  template <class T>
  static std::int64_t radix_of(const Step<T>& step) {
    return Radix == looped ? step.radix : Radix;
  }

  template <bool Twiddled, class T>
  static const T* twiddles_of(const Step<T>& step, std::int64_t run) {
    return Twiddled ? step.factors + 2 * (radix_of(step) - 1) * run : nullptr;
  }

  template <class T>
  static InWorkArea<T> legs_from(const Step<T>& step, Packet<T>* first) {
    return {opaque(first), opaque(step.leg * std::int64_t{sizeof(Packet<T>)})};
  }

  template <bool Twiddled, class T>
  [[gnu::noinline]] static void in_place(const Step<T> step, const Block<T>& block,
                                         const T* upcoming) {
    const std::int64_t radix = radix_of(step);
    for (int group = 0; group < block.groups; ++group) {
      Packet<T>* const area = block.area(group);
      for (int run = 0; run < step.count; ++run) {
        Packet<T>* first = area + step.from[run];
        Packet<T>* const end = first + step.span;
        do {
          if (upcoming != nullptr) {
            ARGAND_FFT_UNROLL
            for (int j = 0; j < radix; ++j) prefetch_packet(upcoming + 2 * lanes<T> * j);
            upcoming += 2 * lanes<T> * radix;
          }
          butterfly<Radix, Twiddled>(step, twiddles_of<Twiddled>(step, run), legs_from(step, first),
                                     legs_from(step, first));
        } while (++first != end);
      }
    }
  }

  template <bool Scaled, class T>
  [[gnu::noinline]] static void from_columns(const Step<T> step, const Block<T> block,
                                             const Slot* legs) {
    const std::int64_t step_bytes = opaque(block.source.step * std::int64_t{sizeof(T)});
    const Vector<T> scale = broadcast(block.scale);
    Packet<T>* const start = block.work + step.from[0];
    const std::int64_t ahead = 2 * block.source.step;
    for (int i = 0; i < step.span; ++i, legs += radix_of(step) + 1) {
      for (int group = 0; group < block.groups; ++group) {
        const T* source = block.source.data + 2 * block.first_line(group);
        butterfly<Radix, false, T>(step, nullptr,
                                   FromColumns<T, Scaled>{opaque(source), opaque(source + ahead),
                                                          legs + 1, step_bytes, scale},
                                   legs_from(step, start + legs[0] + group * block.slots));
      }
    }
  }

  template <class T>
  [[gnu::noinline]] static void from_rows(const Step<T> step, const Block<T> block,
                                          const Slot* all_legs) {
    const std::int64_t radix = radix_of(step);
    for (int group = 0; group < block.groups; ++group) {
      const T* starts[lanes<T>];
      find_lines(block, block.source, group, starts);
      const T* lines[lanes<T>];
      ARGAND_FFT_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) {
        lines[line_in_lane<T>(lane, lanes<T>)] = starts[lane];
      }
      Packet<T>* const start = block.area(group) + step.from[0];
      const T* upcoming = lines[0] + lanes<T> * block.source.pitch;
      const Slot* legs = all_legs;
      for (int i = 0; i < step.span; ++i, legs += radix + 1, upcoming += 2 * lanes<T> * radix) {
        butterfly<Radix, false, T>(step, nullptr,
                                   FromRows<T>{lines, upcoming, legs + 1, broadcast(block.scale)},
                                   legs_from(step, start + legs[0]));
      }
    }
  }

  template <bool Twiddled, class T>
  [[gnu::noinline]] static void to_columns(const Step<T> step, const Block<T> block,
                                           const Slot* legs) {
    const std::int64_t step_bytes = opaque(block.target.step * std::int64_t{sizeof(T)});
    for (int run = 0; run < step.count; ++run, legs += radix_of(step)) {
      for (int group = 0; group < block.groups; ++group) {
        T* target = block.target.data + 2 * block.first_line(group);
        butterfly<Radix, Twiddled>(
            step, twiddles_of<Twiddled>(step, run),
            InWorkArea<T>{block.area(group) + step.from[run], sizeof(Packet<T>)},
            ToColumns<T>{opaque(target), legs, step_bytes});
      }
    }
  }

  template <class T>
  static void run_first(const Step<T>& step, const Block<T>& block, const Slot* legs) {
    if constexpr (moves_singly<T>) {
      if (!block.is_side_by_side(block.source)) return from_rows(step, block, legs);
    }
    if (block.scale == 1) return from_columns<false>(step, block, legs);
    from_columns<true>(step, block, legs);
  }

  template <bool Twiddled, class T>
  static void run_other(const Step<T>& step, const Block<T>& block, const Edges<T>& edges) {
    if (edges.target_legs == nullptr) return in_place<Twiddled>(step, block, edges.upcoming);
    to_columns<Twiddled>(step, block, edges.target_legs);
  }

  template <class T>
  static void run(const Step<T>& step, const Block<T>& block, const Edges<T>& edges) {
    if (edges.source_legs != nullptr) return run_first(step, block, edges.source_legs);
    if (step.factors == nullptr) return run_other<false>(step, block, edges);
    run_other<true>(step, block, edges);
  }
};

template <class T>
void butterflies(const Step<T>& step, const Block<T>& block, const Edges<T>& edges) {
  switch (step.radix) {
#define ARGAND_CASE(radix) \
  case radix:              \
    return Butterflies<radix>::run(step, block, edges);
    ARGAND_FFT_UNROLLED_RADICES(ARGAND_CASE)
#undef ARGAND_CASE
    default:
      return Butterflies<looped>::run(step, block, edges);
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
