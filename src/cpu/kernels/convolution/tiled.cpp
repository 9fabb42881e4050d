#include "cpu/convolution/kernels.hpp"
#include "cpu/kernels/convolution/registers.hpp"
#include "cpu/kernels/fft/dft.hpp"
#include "cpu/kernels/shuffle.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using namespace convolution;
using fft::broadcast;
using fft::load;
using fft::multiply_add;
using fft::store;

template <class T>
struct Tiles {
  using Vector = fft::Vector<T>;
  using Packet = fft::Packet<T>;
  static constexpr int lanes = fft::lanes<T>;
  /// The reals in a packet, and the elements in a vector.
  static constexpr std::int64_t packet = 2 * lanes, square = lanes / 2;
  static constexpr int most_rows = generic::register_bytes == 64 ? 12 : 6;
  static constexpr std::int64_t prefetched_packets = 64;

  /// The larger, or NaN if either is.
  template <class V>
  ARGAND_FFT_INLINE static V raised(V old, V energy) {
    return (energy > old) | (energy != energy) ? energy : old;  // NOLINT(misc-redundant-expression)
  }

  ARGAND_FFT_INLINE static void square_to_lanes(const T* elements, const Transfer& task, T* slots,
                                                const T* gains, T* energies) {
    Vector rows[lanes];
    Vector squares[2] = {};
    ARGAND_FFT_UNROLL
    for (int i = 0; i < lanes; ++i) {
      rows[i] = i < task.channels ? load(elements + 2 * i * task.channel_step) : Vector{};
      squares[i % 2] = multiply_add(rows[i] * rows[i], broadcast(gains[i]), squares[i % 2]);
    }
    if (energies != nullptr) {
      const Vector sum = squares[0] + squares[1];
      const Vector energy = sum + generic::rearrange<generic::Pattern::swap, 1>(sum, sum);
      store(energies, raised(load(energies), energy));
    }
    fft::transpose<T>(rows);
    ARGAND_FFT_UNROLL
    for (int i = 0; i < lanes; ++i) store(slots + i * lanes, rows[i]);
  }

  static void to_lanes(const Transfer& shared, const std::byte* channel_gains,
                       std::byte* energies) {
    const Transfer task = shared;
    T gains[lanes] = {};
    for (std::int64_t i = 0; energies != nullptr && i < task.channels; ++i) {
      gains[i] = reinterpret_cast<const T*>(channel_gains)[i];
    }
    for (const Run* run = task.runs; run != task.runs + task.run_count; ++run) {
      const T* const elements = reinterpret_cast<T*>(task.tensor) + 2 * run->element;
      T* const slots = reinterpret_cast<T*>(task.scratch) + run->slot * packet;
      const auto energy_at = [&, first = run->slot](std::int64_t i) ARGAND_FFT_LAMBDA {
        return energies != nullptr ? reinterpret_cast<T*>(energies) + 2 * (first + i) : nullptr;
      };
      const std::int64_t count = run->count, end = count + run->zeros;
      const bool is_short = count < square;
      for (std::int64_t i = is_short ? 0 : count; i < end; i = fft::opaque(i + 1)) {
        store(slots + i * packet, Vector{});
        store(slots + i * packet + lanes, Vector{});
      }
      for (std::int64_t next = 0; !is_short && next < count; next += square) {
        const std::int64_t i = next + square <= count ? next : count - square;
        square_to_lanes(elements + 2 * i, task, slots + i * packet, gains, energy_at(i));
      }
      for (std::int64_t i = 0; is_short && i < count; ++i) {
        T energy = 0;
        for (std::int64_t lane = 0; lane < task.channels; ++lane) {
          const T* z = elements + 2 * (lane * task.channel_step + i);
          slots[i * packet + lane] = z[0];
          slots[i * packet + lanes + lane] = z[1];
          energy += (z[0] * z[0] + z[1] * z[1]) * gains[lane];
        }
        if (T* old = energy_at(i)) *old = raised(*old, energy);
      }
    }
  }

  static void from_lanes(const Transfer& shared, const std::byte* bias) {
    const Transfer task = shared;
    Vector biases[2] = {};
    for (std::int64_t i = 0; bias != nullptr && i < 2 * task.channels; ++i) {
      biases[i % 2][i / 2] = reinterpret_cast<const T*>(bias)[i];
    }
    for (const Run* run = task.runs; run != task.runs + task.run_count; ++run) {
      T* const elements = reinterpret_cast<T*>(task.tensor) + 2 * run->element;
      const T* const slots = reinterpret_cast<T*>(task.scratch) + run->slot * packet;
      const std::int64_t count = run->count;
      for (std::int64_t next = 0; count >= square && next < count; next += square) {
        const std::int64_t first = next + square <= count ? next : count - square;
        Vector rows[lanes];
        ARGAND_FFT_UNROLL
        for (int i = 0; i < lanes; ++i) {
          rows[i] = load(slots + first * packet + i * lanes) + biases[i % 2];
        }
        fft::transpose<T>(rows);
        ARGAND_FFT_UNROLL
        for (int i = 0; i < lanes; ++i) {
          if (i < task.channels) store(elements + 2 * (i * task.channel_step + first), rows[i]);
        }
      }
      for (std::int64_t i = 0; count < square && i < 2 * count; ++i) {
        const Vector values = load(slots + i * lanes) + biases[i % 2];
        for (std::int64_t lane = 0; lane < task.channels; ++lane) {
          elements[2 * lane * task.channel_step + i] = values[lane];
        }
      }
    }
  }

  /// The inverse DFT is the forward one with the real and imaginary parts exchanged.
  template <int Size>
  static void dft(const TileLines& shared, const std::byte* source, std::byte* target) {
    const TileLines lines = shared;
    const std::int64_t re = lines.inverse ? lanes : 0, to_im = lanes - 2 * re;
    for (std::int64_t outer = 0; outer < lines.outer.count; ++outer) {
      const T* from =
          reinterpret_cast<const T*>(source) + outer * lines.outer.source_step * packet + re;
      T* to = reinterpret_cast<T*>(target) + outer * lines.outer.target_step * packet + re;
      for (std::int64_t inner = 0; inner < lines.inner.count; ++inner) {
        const std::int64_t source_step = fft::opaque(lines.source_step * packet);
        const std::int64_t target_step = fft::opaque(lines.target_step * packet);
        const std::int64_t inputs = fft::opaque(lines.inputs), outputs = fft::opaque(lines.outputs);
        fft::dft<Size, T>(
            [&](int j) ARGAND_FFT_LAMBDA {
              if (j > Size / 4 && j >= inputs) return fft::Term<T>{Packet{}};
              const T* at = from + j * source_step;
              return fft::Term<T>{{load(at), load(at + to_im)}};
            },
            [&](int k, const Packet& value) ARGAND_FFT_LAMBDA {
              if (k > Size / 4 && k >= outputs) return;
              store(to + k * target_step, value.re);
              store(to + k * target_step + to_im, value.im);
            });
        from += lines.inner.source_step * packet;
        to += lines.inner.target_step * packet;
      }
    }
  }

  /// sums[r] += a(r) b, where the numbers a are `Step` reals apart within packets.
  template <int Rows, std::int64_t Step, bool Conjugate>
  ARGAND_FFT_INLINE static void add_products(Packet (&sums)[Rows], const T* a, const T* b) {
    const Vector re = load(b), im = load(b + lanes);
    ARGAND_FFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Vector factor = broadcast(a[r * Step]);
      sums[r].re = multiply_add(factor, re, sums[r].re);
      sums[r].im = multiply_add(factor, im, sums[r].im);
    }
    ARGAND_FFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Vector factor = in_register(broadcast(a[r * Step + lanes]));
      sums[r].re = multiply_add(Conjugate ? factor : -factor, im, sums[r].re);
      sums[r].im = multiply_add(Conjugate ? -factor : factor, re, sums[r].im);
    }
  }

  /// Whole panels of `Rows` tiles from `tile` on, and then the rest in smaller ones.
  template <int Rows>
  static void multiply_tiles(const TileProduct& task, const T* weights, Packet* outputs,
                             std::int64_t tile) {
    // Eight tiles go as two fours, since a panel of two would wait on its own sums.
    const auto fits = [&] {
      return task.tiles - tile >= Rows && (Rows != 6 || task.tiles - tile != 8);
    };
    for (; fits(); tile += Rows) {
      Packet sums[Rows];
      ARGAND_FFT_UNROLL
      for (int r = 0; r < Rows; ++r) fft::put(sums[r], Packet{});
      for (std::int64_t block = 0; block < task.input_blocks; ++block) {
        const T* a =
            reinterpret_cast<T*>(task.inputs) + (block * task.tile_capacity + tile) * packet;
        const T* b = weights + block * lanes * packet;
        for (const T* end = a + task.widths[block]; a != end; ++a, b += packet) {
          add_products<Rows, packet, false>(sums, a, b);
          fft::prefetch_packet(b + prefetched_packets * packet);
        }
      }
      ARGAND_FFT_UNROLL
      for (int r = 0; r < Rows; ++r) fft::put(outputs[tile + r], sums[r]);
    }
    if constexpr (Rows > 1) {
      if (tile < task.tiles) multiply_tiles<Rows == 6 ? 4 : Rows / 2>(task, weights, outputs, tile);
    }
  }

  static void multiply(const TileProduct& task) {
    for (std::int64_t block = 0; block < task.output_blocks; ++block) {
      multiply_tiles<most_rows>(
          task, reinterpret_cast<T*>(task.weights) + block * task.input_blocks * lanes * packet,
          reinterpret_cast<Packet*>(task.outputs) + block * task.tile_capacity, 0);
    }
  }

  template <bool Adds>
  static void correlate(const TileProduct& shared) {
    constexpr int rows = lanes < most_rows * 2 / 3 ? lanes : most_rows * 2 / 3;
    const TileProduct task = shared;
    auto* weights = reinterpret_cast<Packet*>(task.weights);
    for (std::int64_t to = 0; to < task.output_blocks; ++to) {
      const T* const outputs =
          reinterpret_cast<T*>(task.outputs) + to * task.tile_capacity * packet;
      for (std::int64_t from = 0; from < task.input_blocks; ++from, weights += lanes) {
        const T* const inputs =
            reinterpret_cast<T*>(task.inputs) + from * task.tile_capacity * packet;
        for (int lane = 0; lane < task.widths[from]; lane += rows) {
          Packet sums[rows];
          ARGAND_FFT_UNROLL
          for (int r = 0; r < rows; ++r) {
            fft::put(sums[r], Packet{});
            fft::prefetch_packet(reinterpret_cast<T*>(weights + lane + r));
          }
          for (std::int64_t i = 0; i < task.tiles * packet; i += packet) {
            add_products<rows, 1, true>(sums, inputs + lane + i, outputs + i);
          }
          ARGAND_FFT_UNROLL
          for (int r = 0; r < rows; ++r) {
            fft::put(weights[lane + r], Adds ? weights[lane + r] + sums[r] : fft::get(sums[r]));
          }
        }
      }
    }
  }

  template <int... I>
  static TileKernels table(std::integer_sequence<int, I...> /*sizes*/) {
    return {lanes,         to_lanes,
            from_lanes,    {dft<tile_sizes[I]>...},
            multiply,      {correlate<false>, correlate<true>},
            add_vectors<T>};
  }
};

}  // namespace

TileKernels find_tile_kernels(DType dtype) {
  constexpr auto sizes = std::make_integer_sequence<int, tile_size_count>{};
  return dtype == DType::complex64 ? Tiles<float>::table(sizes) : Tiles<double>::table(sizes);
}

}  // namespace argand::cpu::ARGAND_TARGET
