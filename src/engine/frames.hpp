#pragma once

#include <cstdint>

#include "core/view.hpp"

namespace argand::engine {

/// Frame f of a signal is the `length` samples from `first + f * hop` on, with zeros where the
/// signal has none.
struct Framing {
  std::int64_t length;
  std::int64_t hop;
  std::int64_t first;
};

/// Works through the frames of signals a few at a time, so that they never leave the cache. It only
/// saves time: on a device without it, the ops are composed from others.
///
/// The views are not empty and have one precision, single or double. Signals are row-major
/// matrices, with one signal in each row. A real frame has half a spectrum. A window is contiguous
/// and real, with a factor for each part of each sample.
class FrameKernels {
 public:
  virtual ~FrameKernels() = default;

  /// The FFT of each windowed frame, into the row-major `spectra` of shape (rows, frames, bins).
  virtual void analyze(const Framing& framing, const View& signals, const View& window,
                       const View& spectra) const = 0;

  /// Adds up the windowed, unscaled inverse FFTs of `spectra`, which has any strides.
  virtual void synthesize(const Framing& framing, const View& spectra, const View& window,
                          const View& signals) const = 0;

  /// Multiplies each frame's spectrum by its row of `responses`, and lays the last `hop` samples of
  /// each inverse FFT end to end. The rows of `responses` are contiguous.
  virtual void filter(const Framing& framing, const View& signals, const View& responses,
                      const View& out) const = 0;

  /// With a hop of 1, the sum of each frame times its row of `taps`, which has any strides. `out`
  /// is complex if either is. Returns false, having written nothing, unless the taps are finite.
  virtual bool weigh(const Framing& framing, const View& signals, const View& taps,
                     const View& out) const = 0;
};

}  // namespace argand::engine
