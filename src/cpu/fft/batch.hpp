#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "argand/shape.hpp"
#include "cpu/fft/kernels.hpp"

namespace argand::cpu::fft {

/// The axes along which a transform repeats, outermost first, merged wherever every array allows.
class Batch {
 public:
  Batch() = default;
  /// All of the axes but `transformed`. Without `Factors`, their strides are empty.
  Batch(const Shape& shape, int transformed, const Strides& source, const Strides& target,
        const Strides& factors) {
    for (int i = 0; i < shape.size(); ++i) {
      if (i == transformed || shape[i] == 1) continue;
      std::int64_t count = shape[i];
      const std::int64_t factor_stride = factors.empty() ? 0 : factors[i];
      if (!counts_.empty() && source_.back() == source[i] * count &&
          target_.back() == target[i] * count && factors_.back() == factor_stride * count) {
        count *= counts_.back();
        erase(counts_.size() - 1);
      }
      counts_.push_back(count);
      source_.push_back(source[i]);
      target_.push_back(target[i]);
      factors_.push_back(factor_stride);
    }
  }

  std::int64_t size() const { return counts_.product(); }
  std::int64_t inner_source_stride() const { return counts_.empty() ? 0 : source_.back(); }
  std::int64_t inner_factor_stride() const { return counts_.empty() ? 0 : factors_.back(); }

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
    job.factors.pitch = factors_[best];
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
      job.factors.data += position * factors_[i];
    }
    return job;
  }

 private:
  void erase(int i) {
    counts_.erase(i);
    source_.erase(i);
    target_.erase(i);
    factors_.erase(i);
  }

  Dims counts_;
  Strides source_;
  Strides target_;
  Strides factors_;
};

}  // namespace argand::cpu::fft
