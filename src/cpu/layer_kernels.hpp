#pragma once

#include <cstdint>

#include "cpu/isa.hpp"

// Each kernel works on one run of `count` real values, or of complex ones where it says so, and
// touches no memory beyond it. See engine/layers.hpp for what they compute.

namespace argand::cpu {

/// The means of a run's values at even and at odd positions, and the factor on what is left.
template <class T>
struct Standardization {
  T even_mean, odd_mean, scale;
};

template <class T>
struct GradientRun {
  const T* x;
  const T* g;
  T* dx;
  const T* weight;  ///< May be null.
  T* sums;          ///< May be null. The weight's gradient so far, and then the bias's.
};

/// Values with the factors of their channels: one channel for each value or, if `shared`, one for
/// all.
template <class T>
struct ChannelRun {
  const T* x;
  const T* g;  ///< May be null.
  const T* factors;
  std::int64_t channels;  ///< The step from one kind of factor, or of sum, to the next.
  bool shared;
};

template <class T>
struct SgdFactors {
  T decay, momentum, gain, rate;
};

template <class T>
struct AdamFactors {
  T coupled_decay, mean_kept, mean_gain, rms_kept, rms_gain, shrink, rate, eps;
};

/// Which mean a run loses: none, its own, or one for each part of its complex values.
enum class Centering : std::uint8_t { none, real, complex };

template <class T>
struct RunKernels {
  /// With a null `g` these give values, and otherwise gradients.
  void (*rectify)(const T* x, const T* g, T* out, std::int64_t count, T negative_slope);
  void (*gelu)(const T* x, const T* g, T* out, std::int64_t count);

  /// Returns the greatest of `x`.
  T (*softmax)(const T* x, T* y, std::int64_t count, bool logarithm);
  void (*softmax_gradient)(const T* y, const T* g, T* dx, std::int64_t count, bool logarithm);

  /// Sets the means, and returns the sum of the squared deviations.
  T (*moments)(const T* x, std::int64_t count, Centering centering, Standardization<T>& found);
  /// `shift` stands in for a null `bias`.
  void (*standardize)(const T* x, T* y, std::int64_t count, const Standardization<T>& by,
                      const T* weight, const T* bias, T shift);
  /// `terms` is the number of values, real or complex, that the statistics were taken over.
  void (*standardize_gradient)(const GradientRun<T>& run, std::int64_t count, T terms,
                               Centering centering, const Standardization<T>& by);

  /// Adds to `sums`.
  void (*channel_sums)(const ChannelRun<T>& run, T* sums, std::int64_t count);
  void (*channel_map)(const ChannelRun<T>& run, T* out, std::int64_t count);

  /// On complex values, with a bias for each or, if `shared`, one for all.
  void (*modrelu)(const T* z, const T* bias, bool shared, T* y, std::int64_t count);
  void (*modrelu_gradient)(const T* z, const T* g, const T* bias, bool shared, T* dz, T* radial,
                           std::int64_t count);

  void (*sgd)(const SgdFactors<T>& factors, const T* gradient, T* parameter, T* velocity,
              std::int64_t count);
  /// Indexed by whether the values, but for `rms`, are complex.
  void (*adam[2])(const AdamFactors<T>& factors, const T* gradient, T* parameter, T* mean, T* rms,
                  std::int64_t count);
};

ARGAND_PER_TARGET(RunKernels<float> run_kernels_float32())
ARGAND_PER_TARGET(RunKernels<double> run_kernels_float64())

}  // namespace argand::cpu
