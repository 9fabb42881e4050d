#include "cpu/convolution/kernels.hpp"
#include "cpu/kernels/convolution/registers.hpp"
#include "cpu/kernels/shuffle.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using namespace convolution;
using fft::broadcast;
using fft::load;
using fft::multiply_add;
using fft::offset_by;
using fft::store;
using generic::Pattern;
using generic::rearrange;

template <class T>
struct Direct {
  using Vector = fft::Vector<T>;
  static constexpr int lanes = fft::lanes<T>;
  static constexpr int most_rows = generic::register_bytes == 64 ? most_panel_rows : 4;

  /// Moves a vector's worth of adjacent elements.
  template <int Parts, bool Packs>
  ARGAND_FFT_INLINE static void move(T* elements, T* slots, std::int64_t plane) {
    if constexpr (Parts == 1) {
      Packs ? store(slots, load(elements)) : store(elements, load(slots));
    } else if constexpr (Packs) {
      const fft::Packet<T> parts = fft::load_interleaved(elements);
      store(slots, fft::shuffle<fft::OutOfLaneOrder<T>>(parts.re, parts.re));
      store(slots + plane, fft::shuffle<fft::OutOfLaneOrder<T>>(parts.im, parts.im));
    } else {
      const Vector re = load(slots), im = load(slots + plane);
      store(elements, rearrange<Pattern::zip, 0>(re, im));
      store(elements + lanes, rearrange<Pattern::zip, 1>(re, im));
    }
  }

  template <int Parts, bool Packs>
  static void transfer(const Transfer& shared, std::int64_t plane) {
    const Transfer task = shared;
    for (std::int64_t channel = 0; channel < task.channels; ++channel) {
      T* const tensor = reinterpret_cast<T*>(task.tensor) + channel * task.channel_step * Parts;
      T* const scratch = reinterpret_cast<T*>(task.scratch) + channel * plane * Parts;
      for (const Run* run = task.runs; run != task.runs + task.run_count; ++run) {
        T* const elements = tensor + run->element * Parts;
        T* const slots = scratch + run->slot;
        const std::int64_t count = run->count, end = count + run->zeros;
        if (task.step == 1 && count >= lanes) {
          const std::int64_t last = count - lanes;
          for (std::int64_t i = 0; i < last; i += lanes) {
            move<Parts, Packs>(elements + i * Parts, slots + i, plane);
          }
          move<Parts, Packs>(elements + last * Parts, slots + last, plane);
        } else {
          T* element = elements;
          for (std::int64_t i = 0; i < count; ++i, element += task.step * Parts) {
            ARGAND_FFT_UNROLL
            for (int part = 0; part < Parts; ++part) {
              T& slot = slots[part * plane + i];
              Packs ? slot = element[part] : element[part] = slot;
            }
          }
        }
        for (std::int64_t i = count; Packs && i < end; i = fft::opaque(i + lanes)) {
          store(slots + i, Vector{});
          if constexpr (Parts == 2) store(slots + plane + i, Vector{});
        }
      }
    }
  }

  /// sums[r][c] += row(r) column(c), with the shorter side held in registers.
  template <int Rows, int Columns, class Row, class Column>
  ARGAND_FFT_INLINE static void add_outer_product(Vector (&sums)[Rows * Columns], const Row& row,
                                                  const Column& column) {
    constexpr bool holds_rows = Rows < Columns;
    constexpr int held_count = holds_rows ? Rows : Columns;
    Vector held[held_count];
    ARGAND_FFT_UNROLL
    for (int i = 0; i < held_count; ++i) held[i] = holds_rows ? row(i) : column(i);
    ARGAND_FFT_UNROLL
    for (int j = 0; j < Rows + Columns - held_count; ++j) {
      Vector passing = holds_rows ? column(j) : row(j);
      if constexpr (held_count > 1) passing = in_register(passing);
      ARGAND_FFT_UNROLL
      for (int i = 0; i < held_count; ++i) {
        Vector& sum = sums[holds_rows ? i * Columns + j : j * Columns + i];
        sum = multiply_add(held[i], passing, sum);
      }
    }
  }

  template <int Rows>
  static void sums(const Panel& panel, const std::byte* weights) {
    constexpr int columns = 2 * Rows > most_rows ? 3 : 6;
    for (std::int64_t first = 0; first < panel.position_count; first += columns) {
      const T* weight = reinterpret_cast<const T*>(weights);
      const T* inputs[columns];
      Vector totals[Rows * columns];
      ARGAND_FFT_UNROLL
      for (int c = 0; c < columns; ++c) {
        inputs[c] = reinterpret_cast<const T*>(panel.planes + panel.positions[first + c]);
        ARGAND_FFT_UNROLL
        for (int r = 0; r < Rows; ++r) totals[r * columns + c] = broadcast(weight[r]);
      }
      for (const auto *at = panel.shifts, *end = at + panel.shift_count; at != end; ++at) {
        weight += Rows;
        add_outer_product<Rows, columns>(
            totals, [&](int r) ARGAND_FFT_LAMBDA { return broadcast(weight[r]); },
            [&](int c) ARGAND_FFT_LAMBDA { return load(offset_by(inputs[c], *at)); });
      }
      T* row = reinterpret_cast<T*>(panel.rows) + first * lanes;
      const std::int64_t row_slots = panel.row_slots;
      ARGAND_FFT_UNROLL
      for (int r = 0; r < Rows; ++r, row += row_slots) {
        ARGAND_FFT_UNROLL
        for (int c = 0; c < columns; ++c) store(row + c * lanes, totals[r * columns + c]);
      }
    }
  }

  /// Lane i holds the sum of the lanes of vector `First + i`, once `Span` is the whole width.
  template <int First, int Span, int Count>
  ARGAND_FFT_INLINE static Vector lane_sums(const Vector (&vectors)[Count]) {
    if constexpr (First >= Count) {
      return Vector{};
    } else if constexpr (Span == 1) {
      return vectors[First];
    } else {
      constexpr int half = Span / 2;
      const Vector a = lane_sums<First, half>(vectors), b = lane_sums<First + half, half>(vectors);
      const Vector others = rearrange<Pattern::blend, half>(b, a);
      return rearrange<Pattern::blend, half>(a, b) + rearrange<Pattern::swap, half>(others, others);
    }
  }

  template <int First = 0, int Count>
  ARGAND_FFT_INLINE static void add_lane_sums(const Vector (&vectors)[Count], T*& totals) {
    store(totals, load(totals) + lane_sums<First, lanes>(vectors));
    totals += lanes;
    if constexpr (First + lanes < Count) add_lane_sums<First + lanes>(vectors, totals);
  }

  template <int Rows>
  static void dots(const Panel& panel, std::byte* totals) {
    constexpr int columns = shifts_per_block(Rows);
    T* total = reinterpret_cast<T*>(totals);
    const std::int64_t row_slots = panel.row_slots;
    for (std::int64_t first = 0; first < panel.shift_count; first += columns) {
      const T* inputs[columns];
      ARGAND_FFT_UNROLL
      for (int c = 0; c < columns; ++c) {
        inputs[c] = reinterpret_cast<const T*>(panel.planes + panel.shifts[first + c]);
      }
      Vector products[Rows * columns];
#pragma GCC unroll 32
      for (int i = 0; i < Rows * columns; ++i) products[i] = Vector{};
      const T* rows = reinterpret_cast<const T*>(panel.rows);
      for (const auto *at = panel.positions, *end = at + panel.position_count; at != end; ++at) {
        add_outer_product<Rows, columns>(
            products, [&](int r) ARGAND_FFT_LAMBDA { return load(rows + r * row_slots); },
            [&](int c) ARGAND_FFT_LAMBDA { return load(offset_by(inputs[c], *at)); });
        rows += lanes;
      }
      add_lane_sums(products, total);
    }
  }

  template <int Parts>
  static DirectKernels table() {
    return {lanes,
            most_rows,
            transfer<Parts, true>,
            transfer<Parts, false>,
            add_vectors<T>,
            {{sums<1>, dots<1>},
             {sums<2>, dots<2>},
             {sums<4>, dots<4>},
             {sums<most_rows>, dots<most_rows>}}};
  }
};

}  // namespace

DirectKernels find_direct_kernels(DType dtype) {
  if (dtype == DType::float32) return Direct<float>::table<1>();
  if (dtype == DType::float64) return Direct<double>::table<1>();
  return dtype == DType::complex64 ? Direct<float>::table<2>() : Direct<double>::table<2>();
}

}  // namespace argand::cpu::ARGAND_TARGET
