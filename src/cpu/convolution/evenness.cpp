#include "cpu/convolution/evenness.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace argand::cpu::convolution {
namespace {

/// Some tap of each output must read at least this share of the tile's mean energy.
constexpr double least_energy_share = 1.0 / 256;
/// Each filter must have at least this share of what is usual for its input and its output.
constexpr double least_filter_share = 1.0 / 256;

/// The sum of the magnitudes in each filter, in the order of the weights.
template <class T>
std::vector<T> filter_sizes(const Correlation& task) {
  std::vector<T> sizes(task.groups * task.input_channels * task.output_channels);
  const std::int64_t taps = task.taps();
  parallel_for(std::ssize(sizes), 8192 / taps, [&](std::int64_t begin, std::int64_t end) {
    const auto* weight = reinterpret_cast<const T*>(task.weights) + 2 * begin * taps;
    for (std::int64_t filter = begin; filter < end; ++filter) {
      T sum = 0;
      for (std::int64_t tap = 0; tap < taps; ++tap, weight += 2) {
        sum += std::abs(weight[0]) + std::abs(weight[1]);
      }
      sizes[filter] = sum;
    }
  });
  return sizes;
}

template <class T>
bool find_gains(const Correlation& task, T* gains) {
  const std::int64_t inputs = task.input_channels, outputs = task.output_channels;
  const std::int64_t to_step = task.is_transposed ? 1 : inputs;
  const std::int64_t from_step = task.is_transposed ? outputs : 1;
  const std::vector<T> sizes = filter_sizes<T>(task);
  for (std::int64_t group = 0; group < task.groups; ++group, gains += inputs) {
    // Of the shares that a channel has in each output.
    std::vector<double> sums(inputs), least(inputs, 1);
    for (std::int64_t to = 0; to < outputs; ++to) {
      const T* row = sizes.data() + group * inputs * outputs + to * to_step;
      double total = 0;
      for (std::int64_t from = 0; from < inputs; ++from) total += row[from * from_step];
      if (total == 0) continue;
      const double scale = 1 / total;
      for (std::int64_t from = 0; from < inputs; ++from) {
        const double share = row[from * from_step] * scale;
        sums[from] += share;
        least[from] = std::min(least[from], share);
      }
    }
    const double greatest = std::ranges::max(sums);
    for (std::int64_t from = 0; from < inputs; ++from) {
      const double gain = sums[from] == 0 ? 0 : sums[from] / greatest;
      gains[from] = static_cast<T>(gain * gain);
      if (gain != 0 && !std::isnormal(gains[from])) return false;
      if (least[from] * static_cast<double>(outputs) < least_filter_share * sums[from])
        return false;
    }
  }
  return true;
}

template <class T>
bool are_samples_even(const TilePlan& plan, const std::byte* energies, const Point& positions) {
  const auto* energy = reinterpret_cast<const T(*)[2]>(energies);
  const Point reach{1, plan.axes[1].reach, plan.axes[2].reach, plan.axes[3].reach};
  T total = 0;
  for_each_point({1, reach[1], reach[2], 1}, [&](const Point& row) {
    const auto* values = energy + dot(row, plan.input.slot_steps);
    T sum = 0;
    for (std::int64_t i = 0; i < reach[3]; ++i) sum += values[i][0];
    total += sum;
  });
  const auto least =
      static_cast<T>(total * least_energy_share / static_cast<double>(volume(reach)));
  const std::int64_t middle = plan.window[plan.window.size() / 2];
  // Energies that have underflowed tell nothing.
  bool result = std::isnormal(least);
  for_each_point(positions, [&](const Point& position) {
    const auto* first = energy + dot(position, plan.input.position_steps);
    if (first[middle][0] >= least) return;
    result = result && std::any_of(plan.window.begin(), plan.window.end(),
                                   [&](std::int64_t slot) { return first[slot][0] >= least; });
  });
  return result;
}

template <class T>
bool are_taps_even(const Correlation& task) {
  constexpr T least_share = 1.0 / 1024;
  const std::int64_t filters = task.groups * task.input_channels * task.output_channels;
  std::vector<T> sums(task.taps());
  const auto* weight = reinterpret_cast<const T*>(task.weights);
  for (std::int64_t filter = 0; filter < filters; ++filter) {
    for (T& sum : sums) {
      sum += std::abs(weight[0]) + std::abs(weight[1]);
      weight += 2;
    }
  }
  const auto [least, greatest] = std::ranges::minmax(sums);
  return least >= least_share * greatest;
}

bool is_single(const Correlation& task) { return task.dtype == DType::complex64; }

}  // namespace

Buffer equal_gains(const Correlation& task) {
  const std::int64_t channels = task.groups * task.input_channels;
  Buffer gains(channels * itemsize(real_type(task.dtype)));
  if (is_single(task)) {
    std::fill_n(reinterpret_cast<float*>(gains.data()), channels, 1);
  } else {
    std::fill_n(reinterpret_cast<double*>(gains.data()), channels, 1);
  }
  return gains;
}

std::optional<Buffer> filter_gains(const Correlation& task) {
  Buffer gains = equal_gains(task);
  const bool found = is_single(task) ? find_gains(task, reinterpret_cast<float*>(gains.data()))
                                     : find_gains(task, reinterpret_cast<double*>(gains.data()));
  return found ? std::optional(std::move(gains)) : std::nullopt;
}

bool has_even_samples(const TilePlan& plan, const std::byte* energies, const Point& positions) {
  return is_single(plan.task) ? are_samples_even<float>(plan, energies, positions)
                              : are_samples_even<double>(plan, energies, positions);
}

bool has_even_taps(const Correlation& task) {
  return is_single(task) ? are_taps_even<float>(task) : are_taps_even<double>(task);
}

}  // namespace argand::cpu::convolution
