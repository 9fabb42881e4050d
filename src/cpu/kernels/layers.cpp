#include "cpu/kernels/lane_run.hpp"
#include "cpu/layer_kernels.hpp"
#include "math/exponential.hpp"
#include "math/modulus.hpp"
#include "math/normal_tail.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using math::Complex;

/// `value` at every position, with no detour through double precision.
template <class T>
ARGAND_INLINE RunLane<T> repeated(T value) {
  return RunLane<T>(xsimd::batch<T>(value), xsimd::batch<T>(value));
}

template <class T>
[[gnu::flatten]] void rectify(const T* x, const T* g, T* out, std::int64_t count,
                              T negative_slope) {
  using R = RunLane<T>;
  const R slope = repeated(negative_slope);
  const T* passed = g != nullptr ? g : x;
  for_each_stretch<T, Body::is_short>(0, count, [&](auto at) {
    const R value = at.load(passed);
    at.store(out, select(at.load(x) <= 0, negative_slope == 0 ? R(0) : slope * value, value));
  });
}

template <class T>
[[gnu::flatten]] void gelu(const T* x, const T* g, T* out, std::int64_t count) {
  using R = RunLane<T>;
  constexpr double normal_peak = 0.39894228040143267794, saturated = 9;
  // Both are the rectifier's, but for a part that is symmetric about 0 and dies out.
  for_each_stretch<T>(0, count, [&](auto at) {
    const R value = at.load(x);
    const R t = lesser(R(saturated), math::abs(value));
    const R tail = math::bounded_exp(math::log_normal_tail(t));
    if (g == nullptr) {
      at.store(out, mul_add(select(t == saturated, R(0), -t), tail, greater_of(R(0), value)));
      return;
    }
    const R bend = mul_add(t * -normal_peak, math::bounded_exp(-0.5 * t * t), tail);
    const R left = select(t == saturated, R(0), bend);
    at.store(out, at.load(g) * select_by_sign(value, left, 1 - left));
  });
}

/// e^x for x up to 0.
template <class R>
ARGAND_INLINE R decay(R x) {
  if (all(x > -math::exp_limit<R>)) [[likely]]
    return math::bounded_exp(x);
  return math::exp(x);
}

template <class T>
[[gnu::flatten]] T softmax(const T* x, T* y, std::int64_t count, bool logarithm) {
  using R = RunLane<T>;
  R peak = -math::infinity<R>();
  for_each_stretch<T, Body::is_short>(
      0, count, [&](auto at) { peak = greater_of(at.pad(at.load(x), peak), peak); });
  const T greatest = xsimd::reduce_max(xsimd::max(peak.part[0], peak.part[1]));
  peak = repeated(greatest);
  R power = 0;  // A partial stretch stays here, since reading back a masked store stalls.
  const T sum = sum_across(sum_stretches<T>(count, [&](auto at) {
    power = decay(at.pad(at.load(x) - peak, 0));
    if (!logarithm && at.is_whole()) at.store(y, power);
    return power;
  }));
  if (logarithm) {
    const R offset = repeated<T>(sizeof(T) == 4 ? __builtin_logf(sum) : __builtin_log(sum));
    for_each_stretch<T>(0, count, [&](auto at) { at.store(y, at.load(x) - peak - offset); });
  } else {
    const R factor = repeated(1 / sum);
    for_each_stretch<T>(
        0, count, [&](auto at) { at.store(y, (at.is_whole() ? at.load(y) : power) * factor); });
  }
  // NaN never wins a comparison above, but must not pass for a row of -infinity.
  if (sum == sum) return greatest;
  for (std::int64_t i = 0; i < count; ++i) {
    if (x[i] != x[i]) return x[i];
  }
  return greatest;
}

template <class T>
[[gnu::flatten]] void softmax_gradient(const T* y, const T* g, T* dx, std::int64_t count,
                                       bool logarithm) {
  const RunLane<T> sum = repeated(sum_across(sum_stretches<T>(
      count, [&](auto at) { return logarithm ? at.load(g) : at.load(g) * at.load(y); })));
  for_each_stretch<T>(0, count, [&](auto at) {
    at.store(
        dx, logarithm ? at.load(g) - math::exp(at.load(y)) * sum : at.load(y) * (at.load(g) - sum));
  });
}

template <class T>
ARGAND_INLINE RunLane<T> alternating(RunLane<T> even, RunLane<T> odd) {
  const RunLane<T> halves = lane_positions<T>() * 0.5;
  return select(round_down(halves) == halves, even, odd);
}

template <class T>
ARGAND_INLINE RunLane<T> means_in(const Standardization<T>& by) {
  return alternating(repeated(by.even_mean), repeated(by.odd_mean));
}

/// From the sums at each position of the lane.
template <class T>
ARGAND_INLINE Standardization<T> means_of(RunLane<T> sums, std::int64_t count,
                                          Centering centering) {
  if (centering == Centering::none) return {};
  const auto terms = static_cast<T>(count);
  if (centering == Centering::real) return {sum_across(sums) / terms, sum_across(sums) / terms, 0};
  return {sum_across(alternating<T>(sums, 0)) / (terms / 2),
          sum_across(alternating<T>(0, sums)) / (terms / 2), 0};
}

template <class T>
[[gnu::flatten]] T moments(const T* x, std::int64_t count, Centering centering,
                           Standardization<T>& found) {
  using R = RunLane<T>;
  const std::int64_t summed = centering == Centering::none ? 0 : count;
  found = means_of(sum_stretches<T, Body::is_short>(summed, [&](auto at) { return at.load(x); }),
                   count, centering);
  const R mean = means_in(found);
  return sum_across(sum_stretches<T, Body::is_short>(
      count, [&](auto at) { return math::abs2(at.load(x) - mean); }));
}

template <class T>
[[gnu::flatten]] void standardize(const T* x, T* y, std::int64_t count,
                                  const Standardization<T>& by, const T* weight, const T* bias,
                                  T shift) {
  using R = RunLane<T>;
  const R mean = means_in(by), scale = repeated(by.scale), offset = repeated(shift);
  for_each_stretch<T, Body::is_short>(0, count, [&](auto at) {
    at.store(y, mul_add(at.load(x) - mean, weight != nullptr ? scale * at.load(weight) : scale,
                        bias != nullptr ? at.load(bias) : offset));
  });
}

template <class T>
[[gnu::flatten]] void standardize_gradient(const GradientRun<T>& given, std::int64_t count, T terms,
                                           Centering centering, const Standardization<T>& by) {
  using R = RunLane<T>;
  const GradientRun<T> run = given;  // Stores cannot alias a copy.
  const R mean = means_in(by), scale = repeated(by.scale);
  const auto standard = [&](auto at) { return (at.load(run.x) - mean) * scale; };
  const auto weighted = [&](auto at) {
    return run.weight != nullptr ? at.load(run.g) * at.load(run.weight) : at.load(run.g);
  };
  const std::int64_t summed = centering == Centering::none ? 0 : count;
  const R drift = means_in(means_of(sum_stretches<T>(summed, weighted), count, centering));
  const R stretch = repeated(
      sum_across(sum_stretches<T>(count, [&](auto at) { return weighted(at) * standard(at); })) /
      terms);
  for_each_stretch<T>(0, count, [&](auto at) {
    const R unit = standard(at), g = at.load(run.g);
    at.store(run.dx, mul_add(-unit, stretch, weighted(at) - drift) * scale);
    if (run.sums == nullptr) return;
    at.store(run.sums, mul_add(g, unit, at.load(run.sums)));
    at.store(run.sums + count, g + at.load(run.sums + count));
  });
}

/// The factor in one row of the table, for a stretch's channels.
template <class T>
ARGAND_INLINE RunLane<T> factor_at(const ChannelRun<T>& run, int row, auto at) {
  const T* factors = run.factors + row * run.channels;
  return run.shared ? repeated(*factors) : at.load(factors);
}

template <class T>
ARGAND_INLINE RunLane<T> unit_at(const ChannelRun<T>& run, auto at) {
  return (at.load(run.x) - factor_at(run, 0, at)) * factor_at(run, 1, at);
}

template <class T>
[[gnu::flatten]] void channel_sums(const ChannelRun<T>& given, T* sums, std::int64_t count) {
  const ChannelRun<T> run = given;  // Stores cannot alias a copy.
  const auto weight = [&](auto at) { return run.g != nullptr ? at.load(run.g) : unit_at(run, at); };
  T* products = sums + run.channels;
  if (run.shared) {
    if (run.g != nullptr)
      *sums += sum_across(sum_stretches<T>(count, [&](auto at) { return at.load(run.g); }));
    *products +=
        sum_across(sum_stretches<T>(count, [&](auto at) { return weight(at) * unit_at(run, at); }));
    return;
  }
  for_each_stretch<T>(0, count, [&](auto at) {
    const RunLane<T> g = weight(at), unit = unit_at(run, at);
    if (run.g != nullptr) at.store(sums, at.load(sums) + g);
    at.store(products, mul_add(g, unit, at.load(products)));
  });
}

template <class T>
[[gnu::flatten]] void channel_map(const ChannelRun<T>& given, T* out, std::int64_t count) {
  const ChannelRun<T> run = given;  // Stores cannot alias a copy.
  for_each_stretch<T>(0, count, [&](auto at) {
    const RunLane<T> y = mul_add(unit_at(run, at), factor_at(run, 2, at), factor_at(run, 3, at));
    at.store(out, run.g != nullptr ? mul_add(at.load(run.g), factor_at(run, 4, at), y) : y);
  });
}

/// z's direction, which is 0 at 0, and its modulus before and after the bias.
template <class R>
struct Shifted {
  ARGAND_INLINE Shifted(Complex<R> z, R bias)
      : modulus(math::abs(z)),
        divisor(select(modulus == 0, math::infinity<R>(), modulus)),
        kept(greater_of(R(0), modulus + bias)),
        unit{z.re / divisor, z.im / divisor} {}

  R modulus, divisor, kept;
  Complex<R> unit;
};

template <class T>
[[gnu::flatten]] void modrelu(const T* z, const T* bias, bool shared, T* y, std::int64_t count) {
  using R = RunLane<T>;
  const R first_bias = repeated(*bias);
  for_each_stretch<T>(0, count, [&](auto at) {
    const Shifted<R> s(at.load_complex(z), shared ? first_bias : at.load(bias));
    at.store(y, Complex<R>{s.unit.re * s.kept, s.unit.im * s.kept});
  });
}

template <class T>
[[gnu::flatten]] void modrelu_gradient(const T* z, const T* g, const T* bias, bool shared, T* dz,
                                       T* radial, std::int64_t count) {
  using R = RunLane<T>;
  const R first_bias = repeated(*bias);
  for_each_stretch<T>(0, count, [&](auto at) {
    const R b = shared ? first_bias : at.load(bias);
    const Shifted<R> s(at.load_complex(z), b);
    const Complex<R> given = at.load_complex(g);
    const Complex<R> turned = math::product_conj(given, s.unit);
    const Complex<R> local{select(s.kept == 0, R(0), turned.re), turned.im * (s.kept / s.divisor)};
    at.store(dz, select(b == 0, given, math::product(local, s.unit)));
    at.store(radial, local.re);
  });
}

template <class T>
[[gnu::flatten]] void sgd(const SgdFactors<T>& given, const T* gradient, T* parameter, T* velocity,
                          std::int64_t count) {
  using R = RunLane<T>;
  const SgdFactors<T> f = given;  // Stores cannot alias a copy.
  for_each_stretch<T>(0, count, [&](auto at) {
    const R p = at.load(parameter);
    R g = f.decay == 0 ? at.load(gradient) : mul_add(repeated(f.decay), p, at.load(gradient));
    if (velocity != nullptr) {
      g = mul_add(repeated(f.momentum), at.load(velocity), repeated(f.gain) * g);
      at.store(velocity, g);
    }
    at.store(parameter, mul_add(repeated(-f.rate), g, p));
  });
}

/// k a + b.
template <class R>
ARGAND_INLINE R plus_scaled(R k, R a, R b) {
  return mul_add(k, a, b);
}
template <class R>
ARGAND_INLINE Complex<R> plus_scaled(R k, Complex<R> a, Complex<R> b) {
  return {mul_add(k, a.re, b.re), mul_add(k, a.im, b.im)};
}

/// hypot(a, |b|), for a real or complex `b`.
template <class R>
ARGAND_INLINE R joint_modulus(R a, auto b) {
  const R squares = mul_add(a, a, math::abs2(b));
  if (all(math::is_moderate(squares))) [[likely]]
    return square_root(squares);
  // Zeros are common: the gradients of units that are off, and of rows that were not looked up.
  const auto usual = math::is_moderate(squares) | ((a == 0) & math::is_zero(b));
  if (all(usual)) return square_root(squares);
  return select(usual, square_root(squares), math::hypot(a, math::abs(b)));
}

template <class T, bool is_complex>
[[gnu::flatten]] void adam(const AdamFactors<T>& given, const T* gradient, T* parameter, T* mean,
                           T* rms, std::int64_t count) {
  using R = RunLane<T>;
  const AdamFactors<T> f = given;  // Stores cannot alias a copy.
  for_each_stretch<T>(0, count, [&](auto at) {
    const auto load = [&](const T* run) {
      if constexpr (is_complex) {
        return at.load_complex(run);
      } else {
        return at.load(run);
      }
    };
    const auto p = load(parameter);
    const auto g = f.coupled_decay == 0 ? load(gradient)
                                        : plus_scaled(repeated(f.coupled_decay), p, load(gradient));
    const auto m =
        plus_scaled(repeated(f.mean_gain), g, math::multiply(repeated(f.mean_kept), load(mean)));
    const R r =
        joint_modulus(repeated(f.rms_kept) * at.load(rms), math::multiply(repeated(f.rms_gain), g));
    at.store(mean, m);
    at.store(rms, r);
    at.store(parameter, plus_scaled(repeated(-f.rate), math::divide(m, r + repeated(f.eps)),
                                    math::multiply(repeated(f.shrink), p)));
  });
}

template <class T>
RunKernels<T> run_kernels() {
  return {rectify<T>,
          gelu<T>,
          softmax<T>,
          softmax_gradient<T>,
          moments<T>,
          standardize<T>,
          standardize_gradient<T>,
          channel_sums<T>,
          channel_map<T>,
          modrelu<T>,
          modrelu_gradient<T>,
          sgd<T>,
          {adam<T, false>, adam<T, true>}};
}

}  // namespace

RunKernels<float> run_kernels_float32() { return run_kernels<float>(); }
RunKernels<double> run_kernels_float64() { return run_kernels<double>(); }

}  // namespace argand::cpu::ARGAND_TARGET
