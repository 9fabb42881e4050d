#include "cpu/fft/schedule.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "cpu/fft/axis_plan.hpp"
#include "engine/backend.hpp"
#include "engine/product_transform.hpp"

// Orders a transform's axes and shares them among threads, so that each image of a stack stays in
// one core's cache from one axis to the next.

namespace argand::cpu::fft {
namespace {

/// Small images are taken together until they fill about this much.
constexpr std::int64_t slab_bytes = 128 << 10;

Strides in_scalars(const View& view) {
  Strides strides = view.strides;
  for (std::int64_t& stride : strides) stride *= is_complex(view.dtype) ? 2 : 1;
  return strides;
}

template <class T>
class Schedule final : public SlabTransform {
 public:
  /// Only the views' layouts are read.
  Schedule(const engine::FftProblem& problem, const View& input, const View& output)
      : to_real_(problem.form == FftForm::to_real),
        shape_(to_real_ ? input.shape : output.shape),
        input_strides_(in_scalars(input)),
        output_strides_(in_scalars(output)) {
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
                                   contiguous, reads_input ? problem.scale : 1)
                     .cycles();
    }
  }

  explicit Schedule(const engine::Step& step)
      : Schedule(*step.fft, step.view(step.inputs[0]), step.view(step.output)) {
    if (step.arity == 1) return;
    factor_strides_ = in_scalars(step.view(step.inputs[1]));
    factor_kind_ = step.op == engine::Op::multiply ? FactorKind::complex : FactorKind::conjugate;
    if (!is_complex(step.inputs[1].dtype)) factor_kind_ = FactorKind::real;
  }

  void run_whole(std::byte* input, std::byte* output) const {
    run_part(shape_, input, nullptr, output, Threads::all);
  }

  bool takes_factors() const override {
    const int last = shape_.size() - 1;
    return plans_[0].axis() == last && input_strides_[last] == 2 &&
           factor_strides_[last] == (factor_kind_ == FactorKind::real ? 1 : 2) &&
           plans_[0].takes_factors(last > 0 ? shape_[last - 1] : 1);
  }

  std::int64_t least_thickness() const override {
    std::int64_t thickness = 1;
    for (const AxisPlan<T>& plan : plans_) {
      const std::int64_t lines = shape_.product() / shape_[0] / shape_[plan.axis()];
      thickness = std::max(thickness, ceil_div(plan.lines_at_once(), lines));
    }
    return thickness;
  }

  void run_slab(std::int64_t thickness, std::byte* input, const std::byte* factors,
                std::byte* output, Threads threads) const override {
    Shape shape = shape_;
    shape[0] = thickness;
    run_part(shape, input, factors, output, threads);
  }

 private:
  using Plans = std::span<const AxisPlan<T>>;

  void run_part(const Shape& shape, std::byte* input, const std::byte* factors, std::byte* output,
                Threads threads) const {
    run(plans_, shape,
        {reinterpret_cast<T*>(input),
         input_strides_,
         {reinterpret_cast<const T*>(factors), 0, factor_kind_},
         factor_strides_},
        {reinterpret_cast<T*>(output), output_strides_}, threads);
  }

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
        const Array<T> from = source.from(axis, first);
        const Array<T> to = target.from(axis, first);
        if (slab[axis] == 1) {
          run(plans, slab, from, to, within_slab);
        } else {
          run_axis_by_axis(plans, slab, from, to, within_slab);
        }
      }
    };
    const std::int64_t whole = thickness == 1 ? evenly_shared(count) : count;
    const double cycles = cycles_ * shape.product() / count / shape_.product();
    for_ranges(threads, whole, cycles,
               [&](std::int64_t begin, std::int64_t end) { run_slabs(begin, end, Threads::one); });
    run_slabs(whole, count, threads);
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
  Strides input_strides_;
  Strides output_strides_;
  Strides factor_strides_;
  FactorKind factor_kind_ = FactorKind::none;
  std::vector<AxisPlan<T>> plans_;
  double cycles_ = 0;
};

class CpuFft final : public engine::FftKernels {
 public:
  void transform(const engine::FftProblem& problem, const View& input,
                 const View& output) const override {
    if (real_type(input.dtype) == DType::float32) {
      Schedule<float>(problem, input, output).run_whole(input.data(), output.data());
    } else {
      Schedule<double>(problem, input, output).run_whole(input.data(), output.data());
    }
  }
};

class CpuProductTransforms final : public engine::ProductTransforms {
 public:
  bool suits(const engine::Step& step) const override {
    // A smaller product costs less than planning twice.
    constexpr std::int64_t least_elements = 4096;
    return step.shape.product() >= least_elements && SlabTransform::plan(step)->takes_factors();
  }

  void run(const engine::Step& step) const override {
    SlabTransform::plan(step)->run_slab(step.shape[0], step.inputs[0].data(), step.inputs[1].data(),
                                        step.output.data(), Threads::all);
  }
};

const engine::Registration<engine::FftKernels, CpuFft> registration(Device::cpu);
const engine::Registration<engine::ProductTransforms, CpuProductTransforms> product_registration(
    Device::cpu);

}  // namespace

std::unique_ptr<const SlabTransform> SlabTransform::plan(const engine::Step& step) {
  if (step.output.dtype == DType::complex64) return std::make_unique<Schedule<float>>(step);
  return std::make_unique<Schedule<double>>(step);
}

}  // namespace argand::cpu::fft
