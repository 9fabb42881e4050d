#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fft.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/reduce.hpp"
#include "argand/signal.hpp"
#include "autograd/record.hpp"
#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "ops/composite.hpp"
#include "ops/signal/framing.hpp"

namespace argand::signal {
namespace {

/// The kernels take a real window, and give it no gradient.
const engine::FrameKernels* kernels_for(const Tensor& x, const Tensor& window) {
  return window.is_complex() || autograd::records({window}) ? nullptr : frame_kernels_for(x);
}

Tensor factor_for_each_part(const Tensor& window, bool is_complex) {
  return is_complex ? repeat(window, 2) : dense(window, window.dtype());
}

/// How many frequencies each entry of a half spectrum stands for.
Tensor mirror_counts(std::int64_t length, const Tensor& like) {
  Tensor counts = ones({length / 2 + 1}, real_type(like.dtype()), like.device());
  assign(slice(counts, 0, {1, (length + 1) / 2}), 2);
  return counts;
}

Tensor synthesize(const Tensor& spectra, const Tensor& window, const Framing& framing,
                  std::int64_t length, bool is_real);

/// From signals (rows, samples) to spectra (rows, count, bins). A real signal has half a spectrum.
Tensor analyze(const Tensor& x, const Tensor& window, const Framing& framing, std::int64_t count) {
  const bool is_real = !x.is_complex();
  const engine::FrameKernels* kernels = kernels_for(x, window);
  if (kernels == nullptr) {
    return fuse([&] {
      return (is_real ? fft::rfft : fft::fft)(frames_of(x, 1, framing, count) * window, {});
    });
  }
  const Shape shape{x.shape(0), count, is_real ? framing.length / 2 + 1 : framing.length};
  Tensor spectra = allocate_tensor("stft", shape, complex_type(x.dtype()), x.device());
  kernels->analyze(framing, engine::read(dense(x, x.dtype())),
                   engine::read(factor_for_each_part(window, !is_real)), view_of(spectra));
  if (autograd::records({x})) {
    autograd::record(
        "stft", {x}, {spectra}, {window}, [framing, is_real](autograd::Backward& pass) {
          const Tensor w = pass.saved(0);
          const Tensor g =
              is_real ? pass.grad() * reciprocal(mirror_counts(framing.length, w)) : pass.grad();
          pass.give(0, synthesize(g, w, framing, pass.shape(0)[1], is_real));
        });
  }
  return spectra;
}

/// The adjoint of `analyze` for a real window, except that it counts each mirror image.
Tensor synthesize(const Tensor& spectra, const Tensor& window, const Framing& framing,
                  std::int64_t length, bool is_real) {
  const engine::FrameKernels* kernels = length > 0 ? kernels_for(spectra, window) : nullptr;
  if (kernels == nullptr) {
    const fft::Options unscaled{.n = framing.length, .norm = fft::Norm::forward};
    return overlap_add((is_real ? fft::irfft : fft::ifft)(spectra, unscaled) * window, framing,
                       length);
  }
  Tensor x = allocate_tensor("istft", {spectra.shape(0), length},
                             is_real ? window.dtype() : spectra.dtype(), spectra.device());
  kernels->synthesize(framing, engine::read(spectra),
                      engine::read(factor_for_each_part(window, !is_real)), view_of(x));
  if (autograd::records({spectra})) {
    autograd::record(
        "istft", {spectra}, {x}, {window}, [framing, is_real](autograd::Backward& pass) {
          const Tensor g = analyze(pass.grad(), pass.saved(0), framing, pass.shape(0)[1]);
          pass.give(0, is_real ? g * mirror_counts(framing.length, g) : g);
        });
  }
  return x;
}

/// The options, checked and with their defaults filled in.
struct Frames {
  Frames(std::string_view op, const Tensor& x, std::int64_t n_fft, const FrameOptions& options)
      : hop(options.hop_length.value_or(n_fft / 4)),
        width(options.win_length.value_or(options.window ? options.window->size() : n_fft)) {
    if (n_fft < 1 || hop < 1 || width < 1 || width > n_fft) {
      fail(op, "it needs hop_length > 0 and 0 < win_length <= n_fft, but they are ", hop, ", ",
           width, " and ", n_fft);
    }
    if (options.window && options.window->shape() != Shape{width})
      fail(op, "the window has shape ", options.window->shape(), ", but win_length is ", width);
    const DType part = real_type(compute_type(floating_type(x.dtype())));
    const Tensor given = options.window ? *options.window : ones({width}, part, x.device());
    require_same_device(op, x.device(), given.device());
    window = excerpt(to_dtype(given, given.is_complex() ? complex_type(part) : part), 0,
                     -((n_fft - width) / 2), n_fft);
  }

  std::int64_t hop;
  std::int64_t width;
  Tensor window;  ///< Of length `n_fft`.
};

/// The squared windows of `count` frames, added up. Away from the ends it repeats with every hop.
Tensor window_envelope(const Tensor& window, const Framing& framing, std::int64_t count,
                       std::int64_t length) {
  const std::int64_t pieces = ceil_div(framing.length, framing.hop);
  const std::int64_t few = std::min(count, pieces);
  const Tensor ends =
      overlap_add(broadcast_to(square(window), {few, framing.length}),
                  {framing.length, framing.hop, 0}, (few + pieces - 1) * framing.hop);
  const Tensor row = arange(0, count + pieces - 1, 1, {}, window.device());
  const Tensor source = fuse([&] { return minimum(row, maximum(row - (count - few), few - 1)); });
  return excerpt(ravel(take(reshape(ends, {-1, framing.hop}), source, 0)), 0, -framing.first,
                 length);
}

}  // namespace

Tensor stft(const Tensor& x, std::int64_t n_fft, const FrameOptions& options, PadMode pad_mode,
            bool align_to_window) {
  if (x.ndim() == 0) fail("stft", "the signal must have an axis");
  if (align_to_window && options.center) fail("stft", "align_to_window needs center=False");
  const Frames frames("stft", x, n_fft, options);
  const bool is_complex = x.is_complex() || frames.window.is_complex();
  if (is_complex && options.onesided == true)
    fail("stft", "a complex signal or window has no one-sided spectrum");
  const std::int64_t length = x.shape(-1);
  const std::int64_t margin = options.center ? n_fft / 2 : 0;
  const std::int64_t reach = align_to_window ? frames.width : n_fft;
  if (length + 2 * margin < reach || length == 0)
    fail("stft", "a signal of ", length, " samples is too short for a frame of ", reach);

  const DType dtype = floating_type(x.dtype());
  const bool is_real = options.onesided.value_or(!is_complex);
  Tensor rows =
      to_dtype(as_rows(x, batch_of(x)), compute_type(is_real ? dtype : complex_type(dtype)));
  Framing framing{n_fft, frames.hop, -margin - (n_fft - reach) / 2};
  if (margin > 0 && pad_mode != PadMode::constant) {
    rows = pad(rows, {0, margin}, {0, margin}, pad_mode);
    framing.first = 0;
  }
  const Tensor window = options.normalized ? frames.window / std::sqrt(n_fft) : frames.window;
  const Tensor spectra =
      analyze(rows, window, framing, 1 + (length + 2 * margin - reach) / frames.hop);
  const Shape shape = with_last(with_last(batch_of(x), spectra.shape(1)), spectra.shape(2));
  return matrix_transpose(reshape(to_dtype(spectra, complex_type(dtype)), shape));
}

Tensor istft(const Tensor& spectra, std::int64_t n_fft, const FrameOptions& options,
             std::optional<std::int64_t> length, bool return_complex) {
  if (!spectra.is_complex())
    fail<TypeError>("istft", "the spectra must be complex, but are ", spectra.dtype());
  if (spectra.ndim() < 2 || spectra.shape(-1) == 0)
    fail("istft", "it needs frequencies by at least one frame, not shape ", spectra.shape());
  const bool onesided = options.onesided.value_or(spectra.shape(-2) != n_fft);
  if (spectra.shape(-2) != (onesided ? n_fft / 2 + 1 : n_fft)) {
    fail("istft", "n_fft = ", n_fft, " does not give a ", onesided ? "one" : "two",
         "-sided spectrum of ", spectra.shape(-2), " frequencies");
  }
  const Frames frames("istft", spectra, n_fft, options);
  if (frames.hop > frames.width) {
    fail("istft", "hop_length = ", frames.hop, " leaves gaps between windows of ", frames.width,
         " samples, which breaks the nonzero overlap-add (NOLA) condition");
  }
  if (return_complex && onesided) fail("istft", "a one-sided spectrum gives a real signal");
  if (frames.window.is_complex() && !return_complex)
    fail("istft", "a complex window needs return_complex=True");
  if (length.value_or(0) < 0) fail("istft", "length must not be negative, but is ", *length);

  const std::int64_t count = spectra.shape(-1);
  const std::int64_t margin = options.center ? n_fft / 2 : 0;
  const std::int64_t covered = n_fft + frames.hop * (count - 1) - margin;
  const std::int64_t wanted = length.value_or(covered - margin);
  const std::int64_t samples = std::min(wanted, covered);
  const Framing framing{n_fft, frames.hop, -margin};
  const Tensor envelope = window_envelope(frames.window, framing, count, samples);
  if (samples > 0) {
    const auto least = fuse([&] { return min(abs(envelope.detach())); }).item<double>();
    if (!(least >= 1e-11)) {
      fail(
          "istft", "the squared windows overlap-add to ", least,
          " at some sample, which breaks the "
          "nonzero overlap-add (NOLA) condition; use a shorter hop, center=True or another window");
    }
  }

  const Shape batch = batch_of(spectra, 2);
  const std::int64_t bins = return_complex ? n_fft : n_fft / 2 + 1;
  const Tensor rows = reshape(matrix_transpose(widened(slice(spectra, -2, {0, bins}))),
                              {batch.product(), count, bins});
  const Tensor window =
      frames.window / (options.normalized ? std::sqrt(n_fft) : static_cast<double>(n_fft));
  // In a scope, the quotient takes over the memory of the sums.
  const Tensor x =
      fuse([&] { return synthesize(rows, window, framing, samples, !return_complex) / envelope; });
  return to_dtype(reshape(excerpt(x, 1, 0, wanted), with_last(batch, wanted)),
                  return_complex ? spectra.dtype() : real_type(spectra.dtype()));
}

}  // namespace argand::signal
