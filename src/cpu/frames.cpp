#include "engine/frames.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/interrupt.hpp"
#include "cpu/fft/transform.hpp"
#include "cpu/sample_kernels.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using engine::Framing;

/// Rows of real or complex samples, as the parts that they are made of.
template <class T>
struct Signals {
  explicit Signals(const View& view)
      : data(view.as<T>()), parts(is_complex(view.dtype) ? 2 : 1), length(view.shape.back()) {}

  T* at(std::int64_t row, std::int64_t sample) const {
    return data + (row * length + sample) * parts;
  }

  /// `count` samples from `first` on: where they lie, or in `spare` if some are outside the row.
  const T* span(std::int64_t row, std::int64_t first, std::int64_t count, T* spare) const {
    if (first >= 0 && first + count <= length) return at(row, first);
    std::fill_n(spare, count * parts, T{0});
    const std::int64_t begin = std::max<std::int64_t>(first, 0);
    const std::int64_t end = std::min(first + count, length);
    if (begin < end) std::copy(at(row, begin), at(row, end), spare + (begin - first) * parts);
    return spare;
  }

  T* data;
  std::int64_t parts;
  std::int64_t length;
};

View scratch_view(const Shape& shape, DType dtype) {
  View view = new_view("frames", shape, dtype, Device::cpu);
  view.storage->allocate();
  return view;
}

/// A range of one axis.
View narrowed(View view, int axis, std::int64_t first, std::int64_t count) {
  view.offset += first * view.strides[axis] * itemsize(view.dtype);
  view.shape[axis] = count;
  return view;
}

/// Enough frames to fill the FFT's lanes, and few enough to stay in the cache.
std::int64_t frames_per_block(const Framing& framing, DType dtype) {
  return round_up(ceil_div(64 << 10, framing.length * itemsize(dtype)), 16);
}

/// Transforms the last axis by the method that suits a batch of `whole` frames.
void transform_frames(const View& input, const View& output, bool inverse, std::int64_t whole) {
  using engine::FftForm;
  const FftForm real_form = inverse ? FftForm::to_real : FftForm::from_real;
  const engine::FftProblem problem{input.dtype == output.dtype ? FftForm::complex : real_form,
                                   {input.shape.size() - 1},
                                   inverse,
                                   false,
                                   1,
                                   whole * (inverse ? input : output).shape.back()};
  engine::backend<engine::FftKernels>("fft", Device::cpu).transform(problem, input, output);
}

template <class T>
SampleKernels<T> sample_kernels() {
  if constexpr (sizeof(T) == 4) {
    return ARGAND_DISPATCH(sample_kernels_float32)();
  } else {
    return ARGAND_DISPATCH(sample_kernels_float64)();
  }
}

template <class T>
void analyze_frames(const Framing& framing, const View& input, const View& window,
                    const View& spectra) {
  const SampleKernels<T> kernels = sample_kernels<T>();
  const Signals<T> signals(input);
  const std::int64_t frames = spectra.shape[1];
  const std::int64_t total = spectra.shape[0] * frames;
  const std::int64_t block = std::min(frames_per_block(framing, input.dtype), total);
  const std::int64_t bins = spectra.shape[2];
  const View lines{spectra.storage, spectra.offset, spectra.dtype, {total, bins}, {bins, 1}};
  parallel_for(ceil_div(total, block), 1, [&](std::int64_t begin, std::int64_t end) {
    const View scratch = scratch_view({block, framing.length}, input.dtype);
    const Signals<T> windowed(scratch);
    for (std::int64_t first = begin * block; first < end * block; first += block) {
      const std::int64_t count = std::min(block, total - first);
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t start = framing.first + (first + i) % frames * framing.hop;
        T* to = windowed.at(i, 0);
        kernels.multiply(signals.span((first + i) / frames, start, framing.length, to),
                         window.as<T>(), to, framing.length * signals.parts);
      }
      transform_frames(narrowed(scratch, 0, 0, count), narrowed(lines, 0, first, count), false,
                       total);
    }
  });
}

/// A block owns the samples from its first frame's start to the next block's, and transforms again
/// the earlier frames that reach into them. So no sum depends on how blocks are shared out.
template <class T>
void synthesize_frames(const Framing& framing, const View& spectra, const View& window,
                       const View& output) {
  const SampleKernels<T> kernels = sample_kernels<T>();
  const Signals<T> signals(output);
  const std::int64_t frames = spectra.shape[1];
  const std::int64_t earlier = (framing.length - 1) / framing.hop;
  const std::int64_t room =
      round_up(std::max(2 * frames_per_block(framing, output.dtype), 8 * earlier), 16);
  const std::int64_t owned = room - earlier;
  const std::int64_t blocks = ceil_div(frames, owned);
  const std::int64_t height = std::clamp<std::int64_t>(owned / frames, 1, spectra.shape[0]);
  const auto start_of = [&](std::int64_t frame) { return framing.first + frame * framing.hop; };
  const auto clamped = [&](std::int64_t i) {
    return std::clamp<std::int64_t>(i, 0, signals.length);
  };

  const auto run_block = [&](std::int64_t top, std::int64_t block, View scratch) {
    const std::int64_t rows = std::min(height, spectra.shape[0] - top);
    const std::int64_t first = std::max<std::int64_t>(block * owned - earlier, 0);
    const std::int64_t count = std::min((block + 1) * owned, frames) - first;
    scratch.shape = {rows, count, framing.length};
    scratch.strides = contiguous_strides(scratch.shape);
    transform_frames(narrowed(narrowed(spectra, 0, top, rows), 1, first, count), scratch, true,
                     spectra.shape[0] * frames);
    const Signals<T> pieces(scratch);
    const std::int64_t low = block == 0 ? 0 : clamped(start_of(block * owned));
    const std::int64_t high =
        block == blocks - 1 ? signals.length : clamped(start_of(first + count));
    for (std::int64_t row = 0; row < rows; ++row) {
      std::fill(signals.at(top + row, low), signals.at(top + row, high), T{0});
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t start = start_of(first + i);
        const std::int64_t begin = std::max(start, low);
        const std::int64_t end = std::min(start + framing.length, high);
        if (begin >= end) continue;
        kernels.multiply_add(pieces.at(row * count + i, begin - start),
                             window.as<T>() + (begin - start) * signals.parts,
                             signals.at(top + row, begin), (end - begin) * signals.parts);
      }
    }
  };
  parallel_for(ceil_div(spectra.shape[0], height) * blocks, 1,
               [&](std::int64_t i, std::int64_t end) {
                 const View scratch =
                     scratch_view({height, std::min(room, frames), framing.length}, output.dtype);
                 for (; i < end; ++i) run_block(i / blocks * height, i % blocks, scratch);
               });
}

template <class T>
void filter_frames(const Framing& framing, const View& input, const View& responses,
                   const View& output) {
  const Signals<T> signals(input);
  const Signals<T> results(output);
  const std::int64_t frames = ceil_div(results.length, framing.hop);
  const std::int64_t total = output.shape[0] * frames;
  const std::int64_t block = std::min(frames_per_block(framing, input.dtype), total);
  const std::int64_t bins = responses.shape[1];
  const auto multiply = fft::active_kernels<T>().multiply;
  parallel_for(ceil_div(total, block), 1, [&](std::int64_t begin, std::int64_t end) {
    const View samples = scratch_view({block, framing.length}, input.dtype);
    const View spectra =
        is_complex(input.dtype) ? samples : scratch_view({block, bins}, responses.dtype);
    const Signals<T> pieces(samples);
    for (std::int64_t first = begin * block; first < end * block; first += block) {
      const std::int64_t count = std::min(block, total - first);
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t start = framing.first + (first + i) % frames * framing.hop;
        T* to = pieces.at(i, 0);
        const T* from = signals.span((first + i) / frames, start, framing.length, to);
        if (from != to) std::copy_n(from, framing.length * signals.parts, to);
      }
      transform_frames(narrowed(samples, 0, 0, count), narrowed(spectra, 0, 0, count), false,
                       block);
      for (std::int64_t i = 0; i < count; ++i) {
        T* spectrum = spectra.as<T>() + 2 * i * bins;
        multiply(spectrum, responses.as<T>() + 2 * ((first + i) / frames) * responses.strides[0],
                 T{1} / static_cast<T>(framing.length), spectrum, bins);
      }
      transform_frames(narrowed(spectra, 0, 0, count), narrowed(samples, 0, 0, count), true, block);
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t start = (first + i) % frames * framing.hop;
        std::copy_n(pieces.at(i, framing.length - framing.hop),
                    std::min(framing.hop, results.length - start) * signals.parts,
                    results.at((first + i) / frames, start));
      }
    }
  });
}

/// Each row of taps as its real parts and then any imaginary ones. Empty unless all are finite.
template <class T>
std::vector<T> planes_of(const View& taps) {
  const std::int64_t parts = is_complex(taps.dtype) ? 2 : 1;
  const std::int64_t rows = taps.strides[0] == 0 ? 1 : taps.shape[0];
  std::vector<T> planes(rows * parts * taps.shape[1]);
  T* to = planes.data();
  for (std::int64_t plane = 0; plane < rows * parts; ++plane) {
    const T* from = taps.as<T>() + plane / parts * taps.strides[0] * parts + plane % parts;
    for (std::int64_t k = 0; k < taps.shape[1]; ++k, ++to) {
      *to = from[k * taps.strides[1] * parts];
      if (!std::isfinite(*to)) return {};
    }
  }
  return planes;
}

/// out = a + i b, where each of their `count` values has `parts`.
template <class T>
void add_turned(const T* a, const T* b, std::int64_t parts, std::int64_t count, T* out) {
  for (std::int64_t i = 0; i < count; ++i) {
    out[2 * i] = parts == 1 ? a[i] : a[2 * i] - b[2 * i + 1];
    out[2 * i + 1] = parts == 1 ? b[i] : a[2 * i + 1] + b[2 * i];
  }
}

template <class T>
bool weigh_frames(const Framing& framing, const View& input, const View& taps, const View& output) {
  const std::vector<T> planes = planes_of<T>(taps);
  if (planes.empty()) return false;
  const int tap_parts = is_complex(taps.dtype) ? 2 : 1;
  const std::int64_t row_step = taps.strides[0] == 0 ? 0 : tap_parts * framing.length;
  // Taps are summed in runs, which keeps their samples in the cache and rounding errors small.
  constexpr std::int64_t run = 256;
  constexpr std::int64_t block = 4 * weighed_together;
  constexpr std::int64_t products_per_thread = 1 << 16;
  const SampleKernels<T> kernels = sample_kernels<T>();
  const Signals<T> signals(input);
  const Signals<T> results(output);
  const std::int64_t blocks = ceil_div(results.length, block);
  const std::int64_t grain = ceil_div(products_per_thread, block * (framing.length + 8));
  parallel_for(output.shape[0] * blocks, grain, [&](std::int64_t i, std::int64_t end) {
    alignas(64) T sums[2][2 * block];
    alignas(64) T spare[2 * (block + run)];
    for (; i < end; ++i) {
      const std::int64_t row = i / blocks;
      const std::int64_t first = i % blocks * block;
      const std::int64_t count = std::min(block, results.length - first);
      const std::int64_t padded = round_up(count, weighed_together);
      for (int part = 0; part < tap_parts; ++part)
        std::fill_n(sums[part], padded * signals.parts, T{0});
      for (std::int64_t k = 0; k < framing.length; k += run) {
        const std::int64_t start = framing.first + first + k;
        const std::int64_t tap_count = std::min(run, framing.length - k);
        if (start + count + tap_count <= 0 || start >= signals.length) continue;
        const T* samples = signals.span(row, start, padded + tap_count - 1, spare);
        for (int part = 0; part < tap_parts; ++part) {
          kernels.weigh(samples, signals.parts, &planes[row * row_step + part * framing.length + k],
                        tap_count, sums[part], count * signals.parts);
        }
      }
      if (tap_parts == 2) {
        add_turned(sums[0], sums[1], signals.parts, count, results.at(row, first));
      } else {
        std::copy_n(sums[0], count * signals.parts, results.at(row, first));
      }
    }
  });
  return true;
}

class CpuFrames final : public engine::FrameKernels {
 public:
  void analyze(const Framing& framing, const View& signals, const View& window,
               const View& spectra) const override {
    const Interruptible scope(spectra.shape.product());
    (is_single(window) ? analyze_frames<float> : analyze_frames<double>)(framing, signals, window,
                                                                         spectra);
  }
  void synthesize(const Framing& framing, const View& spectra, const View& window,
                  const View& signals) const override {
    const Interruptible scope(spectra.shape.product());
    (is_single(window) ? synthesize_frames<float> : synthesize_frames<double>)(framing, spectra,
                                                                               window, signals);
  }
  void filter(const Framing& framing, const View& signals, const View& responses,
              const View& out) const override {
    const Interruptible scope(out.shape.product());
    (is_single(out) ? filter_frames<float> : filter_frames<double>)(framing, signals, responses,
                                                                    out);
  }
  bool weigh(const Framing& framing, const View& signals, const View& taps,
             const View& out) const override {
    const Interruptible scope(1.0 * out.shape.product() * framing.length);
    return (is_single(out) ? weigh_frames<float> : weigh_frames<double>)(framing, signals, taps,
                                                                         out);
  }

 private:
  static bool is_single(const View& view) { return real_type(view.dtype) == DType::float32; }
};

const engine::Registration<engine::FrameKernels, CpuFrames> frames_registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
