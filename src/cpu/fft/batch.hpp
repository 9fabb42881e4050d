#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "argand/shape.hpp"
#include "cpu/fft/kernels.hpp"

namespace argand::cpu::fft {

/// The axes along which a transform repeats, outermost first, merged wherever both arrays allow.
class Batch {
 public:
  Batch() = default;
  /// All of the axes but `transformed`.
  Batch(const Shape& shape, int transformed, const Strides& source, const Strides& target) {
    for (int i = 0; i < shape.size(); ++i) {
      if (i == transformed || shape[i] == 1) continue;
      std::int64_t count = shape[i];
      if (!counts_.empty() && source_.back() == source[i] * count &&
          target_.back() == target[i] * count) {
        count *= counts_.back();
        erase(counts_.size() - 1);
      }
      counts_.push_back(count);
      source_.push_back(source[i]);
      target_.push_back(target[i]);
    }
  }

  std::int64_t size() const { return counts_.product(); }
  std::int64_t inner_source_stride() const { return counts_.empty() ? 0 : source_.back(); }

  /// Hands one axis over to `job`: one that fills the lanes and whose lines lie close together.
  template <class T>
  void spread_over_lanes(int lanes, LaneJob<T>& job) {
    if (counts_.empty()) return;
    const auto badness = [&](int i) {
      return std::pair(2 * counts_[i] < lanes ? lanes - counts_[i] : 0,
                       std::min(std::abs(source_[i]), target_[i]));
    };
    int best = 0;
    for (int i = 1; i < counts_.size(); ++i) {
      if (badness(i) <= badness(best)) best = i;
    }
    job.count = counts_[best];
    job.source.pitch = source_[best];
    job.target.pitch = target_[best];
    erase(best);
  }

  /// `job`, moved to the `index`th position in row-major order.
  template <class T>
  LaneJob<T> at(std::int64_t index, LaneJob<T> job) const {
    for (int i = counts_.size() - 1; index != 0; --i) {
      const std::int64_t position = i == 0 ? index : index % counts_[i];
      index = i == 0 ? 0 : index / counts_[i];
      job.source.data += position * source_[i];
      job.target.data += position * target_[i];
    }
    return job;
  }

 private:
  void erase(int i) {
    counts_.erase(i);
    source_.erase(i);
    target_.erase(i);
  }

  Dims counts_;
  Strides source_;
  Strides target_;
};

}  // namespace argand::cpu::fft
