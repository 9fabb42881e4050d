#pragma once

#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

// Discrete Fourier transforms, with NumPy's conventions. A result keeps its argument's precision.
// Integers become double precision, and narrow dtypes are computed in single precision.

namespace argand::fft {

/// Which direction divides by the number of samples. With `ortho`, each divides by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

/// For a transform along one axis.
struct Options {
  /// The transform's length, to which the input is cut or padded with zeros.
  std::optional<std::int64_t> n = {};
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
  /// Gives `fftshift(transform(ifftshift(x)))`, at no extra cost unless the input is cut or padded.
  /// The axis that holds half a spectrum is not shifted.
  bool centered = false;
};

/// For a transform along several axes.
struct OptionsN {
  /// The length along each of the axes. -1 stands for the default.
  std::optional<Shape> s = {};
  /// By default the last two, or for the `n` forms as many as `s` has, or else all.
  std::optional<Axes> axes = {};
  Norm norm = Norm::backward;
  bool centered = false;
};

/// Complex transforms along one axis, two or any number, and their inverses.
Tensor fft(const Tensor& x, const Options& options = {});
Tensor fft2(const Tensor& x, const OptionsN& options = {});
Tensor fftn(const Tensor& x, const OptionsN& options = {});
Tensor ifft(const Tensor& x, const Options& options = {});
Tensor ifft2(const Tensor& x, const OptionsN& options = {});
Tensor ifftn(const Tensor& x, const OptionsN& options = {});

/// Transforms of real input. The last of the axes keeps only the first n / 2 + 1 frequencies.
Tensor rfft(const Tensor& x, const Options& options = {});
Tensor rfft2(const Tensor& x, const OptionsN& options = {});
Tensor rfftn(const Tensor& x, const OptionsN& options = {});

/// Their inverses. By default m frequencies give 2(m - 1) samples.
Tensor irfft(const Tensor& x, const Options& options = {});
Tensor irfft2(const Tensor& x, const OptionsN& options = {});
Tensor irfftn(const Tensor& x, const OptionsN& options = {});

/// The real spectrum of a Hermitian signal, from the signal's first half.
Tensor hfft(const Tensor& x, const Options& options = {});
Tensor hfft2(const Tensor& x, const OptionsN& options = {});
Tensor hfftn(const Tensor& x, const OptionsN& options = {});

/// Their inverses.
Tensor ihfft(const Tensor& x, const Options& options = {});
Tensor ihfft2(const Tensor& x, const OptionsN& options = {});
Tensor ihfftn(const Tensor& x, const OptionsN& options = {});

/// Moves position 0 to position n / 2 along the given axes, or all of them.
Tensor fftshift(const Tensor& x, const std::optional<Axes>& axes = {});
/// Its inverse.
Tensor ifftshift(const Tensor& x, const std::optional<Axes>& axes = {});

/// The frequency of each output of `fft`, or of `rfft`, for `n` samples spaced `d` apart.
Tensor fftfreq(std::int64_t n, double d = 1, DType dtype = DType::float64,
               Device device = Device::cpu);
Tensor rfftfreq(std::int64_t n, double d = 1, DType dtype = DType::float64,
                Device device = Device::cpu);

/// The least length from `target` on with no prime factor above 7. For `real` input it is also
/// even.
std::int64_t next_fast_len(std::int64_t target, bool real = false);

}  // namespace argand::fft
