#pragma once

#include <cstdint>

#include "core/view.hpp"
#include "engine/lines.hpp"

namespace argand::engine {

struct Softmax {
  bool logarithm = false;
  /// A row that is all -infinity gives zeros and not NaN, as attention wants.
  bool may_be_hidden = false;
  /// If not 0, row r uses only its values up to position r % causal_period + causal_offset, and the
  /// rest give 0.
  std::int64_t causal_period = 0;
  std::int64_t causal_offset = 0;
};

/// A real activation that has a kernel.
struct Activation {
  enum Kind : std::uint8_t { rectifier, gelu } kind;
  double negative_slope = 0;  ///< Of a rectifier.
};

/// An array of shape (samples, groups, channels, points), with statistics for each sample's group,
/// and a weight and a bias for each group's channel.
struct Groups {
  std::int64_t samples;
  std::int64_t groups;
  std::int64_t channels;
  std::int64_t points;
  bool centers;  ///< Whether the mean is subtracted.
};

/// What `standardize` finds for each group: the mean, and 1 / sqrt(variance + eps).
struct GroupStatistics {
  const View& mean;
  const View& scale;
};

/// With g the gradient plus `decay` times p: v = momentum v + gain g, and p = p - rate v. Without a
/// velocity, g stands in for v.
struct SgdStep {
  double decay;
  double momentum;
  double gain;
  double rate;
};

/// With g the gradient plus `coupled_decay` times p: m = mean_kept m + mean_gain g,
/// r = hypot(rms_kept r, rms_gain |g|), and then p = shrink p - rate m / (r + eps).
struct AdamStep {
  double coupled_decay;
  double mean_kept, mean_gain;
  double rms_kept, rms_gain;
  double shrink;
  double rate;
  double eps;
};

/// One-pass kernels for the hottest parts of a network. A device need not have them, since each
/// caller can also compose its work from tensor ops.
///
/// Views are contiguous and not empty, and have one precision, single or double. A null pointer
/// leaves its view out.
class LayerKernels {
 public:
  virtual ~LayerKernels() = default;

  /// On each part of `x`: the activation or, given the gradient `g` of that, the gradient of `x`.
  virtual void activate(const Activation& activation, const View& x, const View* g,
                        const View& out) const = 0;

  /// Along real rows of `length` values. Returns whether the greatest of each row is finite.
  virtual bool softmax(const View& x, std::int64_t length, const Softmax& kind,
                       const View& y) const = 0;
  virtual void softmax_gradient(const View& y, const View& g, std::int64_t length, bool logarithm,
                                const View& dx) const = 0;

  /// y = (x - mean) scale weight + bias. Only a real `x` may have the last two. Returns false, with
  /// the results unspecified, if a sum of squares is out of the range in which it is accurate.
  virtual bool standardize(const View& x, const Groups& groups, double eps, const View* weight,
                           const View* bias, const GroupStatistics& statistics,
                           const View& y) const = 0;
  /// With a weight, there must be one group and one point. `sums`, of shape (parts, 2, channels),
  /// then gets the gradients of the weight and the bias from each of so many runs of samples.
  virtual void standardize_gradient(const View& x, const View& g, const Groups& groups,
                                    const View* weight, const GroupStatistics& statistics,
                                    const View& dx, const View* sums) const = 0;

  // These two take real lines, and `factors` with a column for each position along them. Its first
  // two rows give u = (x - mean) scale.

  /// `sums`, of shape (parts, 2, length), gets those of g and g u, over each of so many runs of the
  /// outer axis. For a null `g` it gets 0 and that of u^2.
  virtual void channel_sums(const View& x, const View* g, const Lines& lines, const View& factors,
                            const View& sums) const = 0;
  /// a u + b + c g, by the next rows of `factors`.
  virtual void channel_map(const View& x, const View* g, const Lines& lines, const View& factors,
                           const View& out) const = 0;

  /// For a complex `z`, with a real bias for each position along the lines.
  virtual void modrelu(const View& z, const Lines& lines, const View& bias,
                       const View& y) const = 0;
  /// `radial` gets each element's share of its bias's gradient.
  virtual void modrelu_gradient(const View& z, const View& g, const Lines& lines, const View& bias,
                                const View& dz, const View& radial) const = 0;

  virtual void sgd(const SgdStep& step, const View& gradient, const View& parameter,
                   const View* velocity) const = 0;
  virtual void adam(const AdamStep& step, const View& gradient, const View& parameter,
                    const View& mean, const View& rms) const = 0;
};

}  // namespace argand::engine
