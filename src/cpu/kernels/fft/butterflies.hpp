#pragma once

#include "cpu/kernels/fft/block.hpp"
#include "cpu/kernels/fft/dft.hpp"

namespace argand::cpu::ARGAND_TARGET::fft {

/// Where a step of butterflies meets memory outside the work area.
template <class T>
struct Edges {
  /// If set, `Port::legs` of lines that lie side by side, which the step reads or writes itself.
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

/// The legs of one butterfly in lines that lie side by side.
template <class Scalar, bool Scaled = false, class T = std::remove_const_t<Scalar>>
struct InColumns {
  Scalar* first;
  Scalar* ahead;  ///< One element on, where a later butterfly will come.
  const Slot* legs;
  std::int64_t step_bytes;
  Vector<T> scale;

  ARGAND_FFT_INLINE Scalar* visit(int leg) const {
    const std::int64_t offset = legs[leg] * step_bytes;
    prefetch_packet<T>(offset_by(ahead, offset));
    return offset_by(first, offset);
  }
  ARGAND_FFT_INLINE Packet<T> read(int leg) const { return load_interleaved(visit(leg)); }
  ARGAND_FFT_INLINE void write(int leg, const Packet<T>& value) const {
    store_interleaved(visit(leg), Scaled ? value * scale : get(value));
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

  /// `Last` says that the legs are neighbours, and that each butterfly has twiddles of its own.
  template <bool Twiddled, bool Last, class T>
  [[gnu::noinline]] static void in_place(const Step<T> step, const Block<T>& block,
                                         const T* upcoming) {
    const std::int64_t radix = radix_of(step);
    const std::int64_t leg_bytes = (Last ? 1 : step.leg) * std::int64_t{sizeof(Packet<T>)};
    for (int group = 0; group < block.groups; ++group) {
      Packet<T>* const area = block.area(group);
      const T* twiddles = step.factors;
      for (int run = 0; run < step.count; ++run, twiddles += Twiddled ? 2 * (radix - 1) : 0) {
        Packet<T>* first = area + step.from[run];
        for (Packet<T>* const end = first + (Last ? 1 : step.span); first != end; ++first) {
          if (upcoming != nullptr) {
            ARGAND_FFT_UNROLL
            for (int j = 0; j < radix; ++j) prefetch_packet(upcoming + 2 * lanes<T> * j);
            upcoming += 2 * lanes<T> * radix;
          }
          const auto legs = [&]() ARGAND_FFT_LAMBDA {
            return InWorkArea<T>{opaque(first), Last ? leg_bytes : opaque(leg_bytes)};
          };
          butterfly<Radix, Twiddled>(step, twiddles, legs(), legs());
        }
      }
    }
  }

  template <class T>
  [[gnu::noinline]] static void from_columns(const Step<T> step, const Block<T> block,
                                             const Slot* legs) {
    const std::int64_t leg_bytes = step.leg * std::int64_t{sizeof(Packet<T>)};
    const std::int64_t step_bytes = opaque(block.source.step * std::int64_t{sizeof(T)});
    Packet<T>* const start = block.work + step.from[0];
    for (int i = 0; i < step.span; ++i, legs += radix_of(step)) {
      for (int group = 0; group < block.groups; ++group) {
        const T* source = block.source.data + 2 * block.first_line(group);
        butterfly<Radix, false, T>(
            step, nullptr,
            InColumns<const T>{
                opaque(source), opaque(source + block.source.step), legs, step_bytes, {}},
            InWorkArea<T>{opaque(start + i + group * block.slots), opaque(leg_bytes)});
      }
    }
  }

  template <bool Twiddled, bool Scaled, class T>
  [[gnu::noinline]] static void to_columns(const Step<T> step, const Block<T> block,
                                           const Slot* legs) {
    const std::int64_t radix = radix_of(step);
    const std::int64_t step_bytes = opaque(block.target.step * std::int64_t{sizeof(T)});
    const Vector<T> scale = broadcast(block.scale);
    for (int run = 0; run < step.count; ++run, legs += radix) {
      for (int group = 0; group < block.groups; ++group) {
        T* target = block.target.data + 2 * block.first_line(group);
        butterfly<Radix, Twiddled>(
            step, step.factors + 2 * (radix - 1) * run,
            InWorkArea<T>{block.area(group) + step.from[run], sizeof(Packet<T>)},
            InColumns<T, Scaled>{opaque(target), opaque(target + block.target.step), legs,
                                 step_bytes, scale});
      }
    }
  }

  /// Only a transform's first step has no twiddles.
  template <class T>
  static void run(const Step<T>& step, const Block<T>& block, const Edges<T>& edges) {
    if (edges.source_legs != nullptr) return from_columns(step, block, edges.source_legs);
    if (edges.target_legs != nullptr) {
      if (step.factors == nullptr) return to_columns<false, true>(step, block, edges.target_legs);
      if (block.scale == 1) return to_columns<true, false>(step, block, edges.target_legs);
      return to_columns<true, true>(step, block, edges.target_legs);
    }
    if (step.factors == nullptr) return in_place<false, false>(step, block, edges.upcoming);
    if (step.span == 1) return in_place<true, true>(step, block, edges.upcoming);
    in_place<true, false>(step, block, edges.upcoming);
  }
};

template <class T>
void butterflies(const Step<T>& step, const Block<T>& block, const Edges<T>& edges) {
  switch (step.radix) {
#define ARGAND_CASE(radix) \
  case radix:              \
    return Butterflies<radix>::run(step, block, edges);
    ARGAND_CASE(2)
    ARGAND_CASE(3)
    ARGAND_CASE(4)
    ARGAND_CASE(5)
    ARGAND_CASE(6)
    ARGAND_CASE(7)
    ARGAND_CASE(8)
    ARGAND_CASE(9)
    ARGAND_CASE(10)
    ARGAND_CASE(11)
    ARGAND_CASE(12)
    ARGAND_CASE(13)
    ARGAND_CASE(15)
    ARGAND_CASE(16)
#undef ARGAND_CASE
    default:
      return Butterflies<looped>::run(step, block, edges);
  }
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
