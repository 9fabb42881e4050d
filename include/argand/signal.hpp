#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "argand/manipulation.hpp"

// Short-time transforms as in PyTorch; windows, convolution and the analytic signal as in SciPy.

namespace argand::signal {

struct WindowOptions {
  /// One period of a periodic window, for spectra. Otherwise it is symmetric, for filters.
  bool periodic = true;
  /// Kaiser's beta, the Gaussian's deviation and the exponential's decay length, which are needed,
  /// or Tukey's tapered fraction and Hamming's constant term, by default 0.5 and 0.54.
  std::optional<double> parameter = {};
  DType dtype = DType::float64;
  Device device = Device::cpu;
};

/// The window named "boxcar", "hann", "hamming", "blackman", "blackmanharris", "nuttall",
/// "flattop", "bartlett", "triang", "cosine", "tukey", "gaussian", "exponential" or "kaiser".
Tensor get_window(std::string_view name, std::int64_t length, const WindowOptions& options = {});

/// What a transform and its inverse must agree on.
struct FrameOptions {
  /// By default a quarter of `n_fft`.
  std::optional<std::int64_t> hop_length = {};
  /// By default the length of `window`, or `n_fft`. A shorter window is centred among zeros.
  std::optional<std::int64_t> win_length = {};
  /// By default all ones. It is rounded to the signal's precision.
  std::optional<Tensor> window = {};
  /// Whether frame t is centred on sample t * hop_length, or else starts there.
  bool center = true;
  /// Divides the spectra by sqrt(n_fft).
  bool normalized = false;
  /// Whether there are only the first n_fft / 2 + 1 frequencies: by default, where that is
  /// possible.
  std::optional<bool> onesided = {};
};

/// The spectra of the frames along the last axis, with shape (..., frequencies, frames). `pad_mode`
/// extends the signal for centred frames. For others, `align_to_window` starts the window, and not
/// the zeros around it, at sample t * hop_length.
Tensor stft(const Tensor& x, std::int64_t n_fft, const FrameOptions& options = {},
            PadMode pad_mode = PadMode::reflect, bool align_to_window = false);

/// The least-squares inverse of `stft`, cut or padded with zeros to `length`. Throws if the windows
/// leave a sample uncovered.
Tensor istft(const Tensor& spectra, std::int64_t n_fft, const FrameOptions& options = {},
             std::optional<std::int64_t> length = {}, bool return_complex = false);

/// Which results a convolution keeps.
enum class Mode : std::uint8_t {
  full,   ///< All.
  same,   ///< The middle ones, as many as the first operand has values.
  valid,  ///< Those for which one operand covers the other.
};

enum class Method : std::uint8_t {
  automatic,  ///< The quicker, but `direct` for integers and values that are not finite.
  direct,     ///< Each result is a sum of products, and is exact for integers.
  fft,        ///< Errors are relative to the largest result. Integers become float64.
};

struct ConvolveOptions {
  Mode mode = Mode::full;
  Method method = Method::automatic;
  /// By default all. The others broadcast.
  std::optional<Axes> axes = {};
};

/// The convolution of two tensors with as many axes.
Tensor convolve(const Tensor& a, const Tensor& b, const ConvolveOptions& options = {});
/// The convolution of `a` with the reversed conjugate of `b`.
Tensor correlate(const Tensor& a, const Tensor& b, const ConvolveOptions& options = {});

/// `convolve` by FFTs. A signal that is much longer than its filter is transformed in blocks.
inline Tensor fftconvolve(const Tensor& a, const Tensor& b, Mode mode = Mode::full,
                          const std::optional<Axes>& axes = {}) {
  return convolve(a, b, {mode, Method::fft, axes});
}

/// The analytic signal: `x`, cut or padded to `n` samples, with its negative frequencies removed
/// and its positive ones doubled.
Tensor hilbert(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t axis = -1);

}  // namespace argand::signal

namespace argand {

/// NumPy's, for vectors: direct sums, and `same` keeps as many results as the longer has values.
Tensor convolve(const Tensor& a, const Tensor& v, signal::Mode mode = signal::Mode::full);
Tensor correlate(const Tensor& a, const Tensor& v, signal::Mode mode = signal::Mode::valid);

}  // namespace argand
