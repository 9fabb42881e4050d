#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "argand/runtime.hpp"
#include "cpu/fft/axis_plan.hpp"
#include "engine/backend.hpp"

// Orders a transform's axes and shares them among threads, so that each image of a stack stays in
// one core's cache from one axis to the next.

namespace argand::cpu::fft {
namespace {

/// Small images are taken together until they fill about this much.
constexpr std::int64_t slab_bytes = 128 << 10;

template <class T>
Array<T> array_of(const View& view) {
  Array<T> array{view.as<T>(), view.strides};
  if (is_complex(view.dtype)) {
    for (std::int64_t& stride : array.strides) stride *= 2;
  }
  return array;
}

template <class T>
class Schedule {
 public:
  Schedule(const engine::FftProblem& problem, const View& input, const View& output)
      : to_real_(problem.form == FftForm::to_real),
        shape_(to_real_ ? input.shape : output.shape),
        input_(array_of<T>(input)),
        output_(array_of<T>(output)) {
    // The innermost axis goes first, but a halved one must be next to the real data.
    Axes axes = problem.axes;
    const bool halved = problem.form != FftForm::complex;
    std::sort(axes.begin(), axes.end() - int{halved}, std::greater{});
    if (halved) std::rotate(axes.begin(), axes.end() - 1, axes.end());

    plans_.reserve(axes.size());
    for (const std::int64_t axis : axes) {
      const bool first = plans_.empty();
      const std::int64_t length = (to_real_ ? output : input).shape[axis];
      const std::int64_t origin = problem.centered ? length / 2 : 0;
      const FftForm form = first ? problem.form : FftForm::complex;
      const Transform transform{length, form, problem.inverse,
                                form == FftForm::to_real ? 0 : origin,
                                form == FftForm::from_real ? 0 : origin};
      const bool reads_input = to_real_ ? axis == axes.back() : first;
      const bool contiguous =
          output.strides[axis] == 1 && (!reads_input || input.strides[axis] == 1);
      cycles_ += plans_
                     .emplace_back(transform, axis,
                                   std::max(problem.whole_size, shape_.product()) / shape_[axis],
                                   contiguous, first ? problem.scale : 1)
                     .cycles();
    }
  }

  void run() const { run(plans_, shape_, input_, output_, Threads::all); }

 private:
  using Plans = std::span<const AxisPlan<T>>;

  /// Runs `plans` on a part of the array: in order, or in reverse if the result is real.
  void run(Plans plans, const Shape& shape, const Array<T>& source, const Array<T>& target,
           Threads threads) const {
    if (plans.size() == 1) return plans[0].run(shape, source, target, threads);
    // Slabs are cut along the outermost axis that none of the plans transforms.
    const auto transformed = [&](int axis) {
      return std::ranges::any_of(plans, [&](const auto& plan) { return plan.axis() == axis; });
    };
    int axis = 0;
    while (shape[axis] == 1 && !transformed(axis)) ++axis;
    const std::int64_t bytes = shape.product() * 2 * std::int64_t{sizeof(T)};
    if (transformed(axis) || bytes <= slab_bytes / 2) {
      return run_axis_by_axis(plans, shape, source, target, threads);
    }

    const std::int64_t count = shape[axis];
    const std::int64_t thickness = std::max<std::int64_t>(slab_bytes / (bytes / count), 1);
    const auto run_slabs = [&](std::int64_t begin, std::int64_t end, Threads within_slab) {
      for (std::int64_t first = begin; first < end; first += thickness) {
        Shape slab = shape;
        slab[axis] = std::min(thickness, end - first);
        const Array<T> from{source.data + first * source.strides[axis], source.strides};
        const Array<T> to{target.data + first * target.strides[axis], target.strides};
        if (slab[axis] == 1) {
          run(plans, slab, from, to, within_slab);
        } else {
          run_axis_by_axis(plans, slab, from, to, within_slab);
        }
      }
    };
    // Each thread takes whole slabs, and all share any large ones that are left over.
    const std::int64_t shared = thickness == 1 ? count % num_threads() : 0;
    const double cycles = cycles_ * shape.product() / count / shape_.product();
    for_ranges(threads, count - shared, cycles,
               [&](std::int64_t begin, std::int64_t end) { run_slabs(begin, end, Threads::one); });
    run_slabs(count - shared, count, threads);
  }

  void run_axis_by_axis(Plans plans, const Shape& shape, const Array<T>& source,
                        const Array<T>& target, Threads threads) const {
    const Plans inner = plans.first(plans.size() - 1);
    if (!to_real_) {
      run(inner, shape, source, target, threads);
      return plans.back().run(shape, target, target, threads);
    }
    // The real target is too small for the spectrum, and the input must stay as it is.
    const bool reads_input = plans.size() == plans_.size();
    const Buffer buffer =
        reads_input ? Buffer(shape.product() * 2 * std::int64_t{sizeof(T)}) : Buffer();
    Array<T> spectrum = source;
    if (reads_input) {
      spectrum = {buffer.as<T>(), contiguous_strides(shape)};
      for (std::int64_t& stride : spectrum.strides) stride *= 2;
    }
    plans.back().run(shape, source, spectrum, threads);
    run(inner, shape, spectrum, target, threads);
  }

  bool to_real_;
  Shape shape_;  ///< That of the complex side.
  Array<T> input_;
  Array<T> output_;
  std::vector<AxisPlan<T>> plans_;
  double cycles_ = 0;
};

class CpuFft final : public engine::FftKernels {
 public:
  void transform(const engine::FftProblem& problem, const View& input,
                 const View& output) const override {
    if (real_type(input.dtype) == DType::float32) {
      Schedule<float>(problem, input, output).run();
    } else {
      Schedule<double>(problem, input, output).run();
    }
  }
};

const engine::Registration<engine::FftKernels, CpuFft> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu::fft
