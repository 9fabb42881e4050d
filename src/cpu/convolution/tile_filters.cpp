#include "cpu/convolution/tile_filters.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "core/allocator.hpp"
#include "core/parallel.hpp"

namespace argand::cpu::convolution {
namespace {

/// The least that a channel's taps may have, on average, of the magnitude of all lags of a tile.
constexpr double least_lag_share = 1.0 / 64;

/// The sum of the magnitudes of the values in some packets.
template <class T>
T magnitude(const T* values, std::int64_t count) {
  constexpr int least_packet = 4;
  T sums[least_packet] = {};
  for (std::int64_t i = 0; i < count; i += least_packet) {
    for (int j = 0; j < least_packet; ++j) sums[j] += std::abs(values[i + j]);
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

/// One packet of a group's filter spectra, at every frequency: an input channel and piece, against
/// a block of output channels and a phase.
struct FilterPacket {
  FilterPacket(const TilePlan& plan, std::int64_t number) : plan(plan) {
    const std::int64_t lanes = plan.kernels.lanes;
    const std::int64_t pieces = std::ssize(plan.input.copies),
                       phases = std::ssize(plan.output.copies);
    const std::int64_t input_block = number / lanes % plan.input.blocks;
    const std::int64_t output_block = number / lanes / plan.input.blocks;
    from = input_block / pieces * lanes + number % lanes;
    piece = input_block % pieces;
    to = output_block / phases * lanes;
    phase = output_block % phases;
  }

  /// Copies its taps, with the inverse DFT's scale, to or from a tile. Returns if all are finite
  /// and, coming from a tile, stand clear of the rounding error of its other lags.
  template <class T>
  bool exchange(std::int64_t group, std::byte* tile, bool to_tile) const {
    const Correlation& task = plan.task;
    const std::int64_t lanes = plan.kernels.lanes;
    const std::int64_t channels = std::min(lanes, task.output_channels - to);
    const std::int64_t step = 2 * (task.filter(0, 1, 0) - task.filter(0, 0, 0));
    const double scale = 1 / static_cast<double>(plan.frequencies);
    double sum = 0, taps = 0;
    for (const TileTap& tap : plan.taps) {
      if (tap.phase != phase || tap.piece != piece) continue;
      T* weight =
          reinterpret_cast<T*>(task.weights) + 2 * (task.filter(group, to, from) + tap.index);
      ++taps;
      T* packet = reinterpret_cast<T*>(tile) + 2 * lanes * tap.place;
      for (std::int64_t lane = 0; lane < channels; ++lane, weight += step) {
        for (int part = 0; part < 2; ++part) {
          T& in_tile = packet[part * lanes + lane];
          const auto value = static_cast<T>((to_tile ? weight[part] : in_tile) * scale);
          (to_tile ? in_tile : weight[part]) = value;
        }
      }
      sum += magnitude(packet, 2 * lanes);
    }
    if (to_tile) return std::isfinite(sum);
    const double all = magnitude(reinterpret_cast<T*>(tile), 2 * lanes * plan.frequencies);
    return std::isfinite(all) && sum >= least_lag_share * taps * scale * all;
  }

  const TilePlan& plan;
  std::int64_t from, piece, to, phase;
};

}  // namespace

bool transform_filters(const TilePlan& plan, std::byte* spectra, bool inverse, std::int64_t count) {
  const TileTransform::Layout dense{plan.sizes, row_major_steps(plan.sizes)};
  const TileTransform transform(plan.kernels, plan.sizes, inverse ? plan.filters : dense,
                                inverse ? dense : plan.filters, inverse);
  const std::int64_t packets = plan.output.blocks * plan.input.blocks * plan.kernels.lanes;
  const std::int64_t group_bytes = plan.filters.steps[0] * plan.packet_bytes;
  const std::int64_t tile_bytes = plan.frequencies * plan.packet_bytes;
  const auto exchange = plan.task.dtype == DType::complex64 ? &FilterPacket::exchange<float>
                                                            : &FilterPacket::exchange<double>;
  if (count > 1) {
    const std::int64_t step = plan.filters.steps[3] * plan.packet_bytes;
    const std::int64_t matrices = plan.task.groups * plan.frequencies;
    parallel_for(matrices, 1024 / (packets * count), [&](auto begin, auto end) {
      for (auto i = begin; i < end; ++i) {
        add_partial_sums(plan.kernels.add, spectra + i * step, 2 * packets, count, matrices * step);
      }
    });
  }
  std::atomic<bool> suits = true;
  parallel_for(plan.task.groups * packets, 512 / plan.frequencies, [&](auto begin, auto end) {
    const Buffer tile(2 * tile_bytes);
    for (auto i = begin; i < end; ++i) {
      const FilterPacket packet(plan, i % packets);
      if (packet.from >= plan.task.input_channels) continue;
      std::byte* spectrum = spectra + i / packets * group_bytes + i % packets * plan.packet_bytes;
      if (inverse) {
        transform(spectrum, tile.data() + tile_bytes, tile.data());
      } else {
        std::memset(tile.data(), 0, tile_bytes);
      }
      if (!(packet.*exchange)(i / packets, tile.data(), !inverse)) suits = false;
      if (!inverse) transform(tile.data(), tile.data() + tile_bytes, spectrum);
    }
  });
  return suits;
}

}  // namespace argand::cpu::convolution
