#include <algorithm>
#include <numbers>

#include "argand/convolution.hpp"
#include "argand/elementwise.hpp"
#include "argand/fft.hpp"
#include "argand/manipulation.hpp"
#include "argand/matmul.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "nn/spatial.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

/// The transform along one axis between `length` samples and the `modes` lowest frequencies. A few
/// rows of the DFT's matrix cost less than an FFT whose results are mostly dropped. Modes are
/// means, so they are in range if the samples are.
class LowModes {
 public:
  /// The axis counts from the end. With `is_real`, the samples are real and it must be the last.
  LowModes(int axis, std::int64_t length, std::int64_t modes, bool is_real, const Tensor& like)
      : axis_(axis), length_(length), modes_(modes), is_real_(is_real) {
    constexpr std::int64_t most_rows = 32, longest_row = 512;
    if (modes > most_rows || length > longest_row) return;
    std::vector<complex128> roots(length);
    for (std::int64_t i = 0; 2 * i <= length; ++i) {
      const double turns = static_cast<double>(i) / static_cast<double>(length);
      roots[i] = 2 * i == length ? -1 : std::polar(1.0, -2 * std::numbers::pi * turns);
      roots[(length - i) % length] = std::conj(roots[i]);
    }
    std::vector<complex128> analysis(modes * length), synthesis(modes * length);
    for (std::int64_t mode = 0; mode < modes; ++mode) {
      const std::int64_t frequency = mode < positive() ? mode : length - modes + mode;
      // A real signal's frequency also stands for its negative.
      const double count = is_real && 2 * frequency % length != 0 ? 2 : 1;
      for (std::int64_t i = 0, root = 0; i < length; ++i) {
        analysis[i * modes + mode] = roots[root] / static_cast<double>(length);
        synthesis[i * modes + mode] = (is_real ? roots[root] : std::conj(roots[root])) * count;
        root += frequency - (root + frequency < length ? 0 : length);
      }
    }
    const auto matrix = [&](const std::vector<complex128>& values) {
      const Tensor typed =
          to_dtype(asarray(values, Shape{length, modes}), complex_type(like.dtype()));
      return to_device(is_real ? view(typed, like.dtype()) : typed, like.device());
    };
    analysis_ = matrix(analysis);
    synthesis_ = copy(matrix_transpose(matrix(synthesis)));
  }

  Tensor analyse(const Tensor& x) const {
    if (analysis_.defined()) {
      const Tensor modes = times(x, analysis_);
      return is_real_ ? view(modes, complex_type(x.dtype())) : modes;
    }
    Tensor modes = by_fft(x, fft::Norm::forward);
    if (all(isfinite(modes)).item<bool>()) return modes;
    // A GPU's FFT scales after its sums, which may have overflowed.
    return by_fft(x / static_cast<double>(length_), fft::Norm::backward);
  }

  Tensor synthesise(const Tensor& modes) const {
    if (synthesis_.defined()) {
      return times(is_real_ ? view(ascontiguousarray(modes), synthesis_.dtype()) : modes,
                   synthesis_);
    }
    if (is_real_) return fft::irfft(modes, {.n = length_, .norm = fft::Norm::forward});
    Shape gap = modes.shape();
    gap[modes.ndim() + axis_] = length_ - modes_;
    const Tensor all =
        concat({slice(modes, axis_, {0, positive()}), zeros(gap, modes.dtype(), modes.device()),
                slice(modes, axis_, {positive()})},
               axis_);
    return fft::ifft(all, {.axis = axis_, .norm = fft::Norm::forward});
  }

 private:
  /// How many of the frequencies are not negative.
  std::int64_t positive() const { return is_real_ ? modes_ : (modes_ + 1) / 2; }

  Tensor by_fft(const Tensor& x, fft::Norm norm) const {
    if (is_real_) return slice(fft::rfft(x, {.norm = norm}), -1, {0, modes_});
    const Tensor all = fft::fft(x, {.axis = axis_, .norm = norm});
    return concat(
        {slice(all, axis_, {0, positive()}), slice(all, axis_, {length_ - modes_ + positive()})},
        axis_);
  }

  /// `matrix` is (length before, length after).
  Tensor times(const Tensor& x, const Tensor& matrix) const {
    if (axis_ == -1) return matmul(x, matrix);
    Shape shape = x.shape();
    shape[x.ndim() + axis_] = matrix.shape(1);
    Shape folded(x.shape().begin(), x.shape().end() + axis_ + 1);
    folded.push_back(Shape(shape.end() + axis_ + 1, shape.end()).product());
    return reshape(matmul(matrix_transpose(matrix), reshape(x, folded)), shape);
  }

  int axis_;
  std::int64_t length_, modes_;
  bool is_real_;
  Tensor analysis_, synthesis_;
};

Tensor convolve_spectrally(std::string_view op, int rank, const Tensor& input,
                           const Tensor& weight) {
  const SpatialInput x(op, input, rank);
  if (weight.ndim() != rank + 2 || weight.shape(0) != x.batched.shape(1)) {
    fail(op, "the weight must have ", rank + 2, " axes, the first for the ", x.batched.shape(1),
         " channels of the input, but has shape ", weight.shape());
  }
  DType dtype = floating_type(promote_types(input.dtype(), weight.dtype()));
  if (!input.is_complex()) dtype = real_type(dtype);
  Tensor values = to_dtype(x.batched, compute_type(dtype));
  std::vector<LowModes> axes;
  for (int i = 0; i < rank; ++i) {
    const bool is_real = i == rank - 1 && !input.is_complex();
    const std::int64_t most = is_real ? x.length(i) / 2 + 1 : x.length(i);
    const std::int64_t modes = weight.shape(i + 2);
    if (modes < 1 || modes > most) {
      fail(op, "an input of shape ", input.shape(), " has room for 1 to ", most,
           " modes along spatial axis ", i, ", but the weight has ", modes);
    }
    axes.emplace_back(i - rank, x.length(i), modes, is_real, values);
  }
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) values = axis->analyse(values);
  values = einsum("bi...,io...->bo...", {values, weight});
  for (const LowModes& axis : axes) values = axis.synthesise(values);
  return x.restore(to_dtype(values, dtype));
}

}  // namespace

Tensor spectral_conv1d(const Tensor& input, const Tensor& weight) {
  return convolve_spectrally("spectral_conv1d", 1, input, weight);
}

Tensor spectral_conv2d(const Tensor& input, const Tensor& weight) {
  return convolve_spectrally("spectral_conv2d", 2, input, weight);
}

Tensor spectral_conv3d(const Tensor& input, const Tensor& weight) {
  return convolve_spectrally("spectral_conv3d", 3, input, weight);
}

}  // namespace argand::nn
