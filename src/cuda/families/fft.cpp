#include "engine/fft.hpp"

#include <algorithm>
#include <vector>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/families/fft_plans.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/kernels/fft.hpp"
#include "engine/backend.hpp"

// cuFFT takes up to three axes at once, side by side in memory. The data is moved only where it
// does not lie so, and those copies also shift, scale and conjugate.

namespace argand::cuda {
namespace {

using engine::FftForm;

/// What a copy does to the data besides moving it.
struct Adjustment {
  bool is_needed() const { return scale != 1 || conjugate || moves(); }
  bool moves() const {
    return std::ranges::any_of(shifts, [](Index shift) { return shift != 0; });
  }

  Dims shifts;  ///< For each axis, as in `items::Rearrange`.
  double scale = 1;
  bool conjugate = false;
};

void rearrange(const View& from, const View& to, const Adjustment& adjustment) {
  items::Rearrange kernel{elements(from), elements(to), adjustment.scale, adjustment.conjugate};
  const Axes order = memory_order(to.strides);
  for (int i = order.size() - 1; i >= 0; --i) {
    const std::int64_t axis = order[i];
    const items::Rearrange::Axis next{to.shape[axis], adjustment.shifts[axis], from.strides[axis],
                                      to.strides[axis]};
    if (next.length == 1) continue;
    items::Rearrange::Axis& last = kernel.axes[std::max(kernel.rank - 1, 0)];
    if (kernel.rank > 0 && last.shift == 0 && next.from_step == last.from_step * last.length &&
        next.to_step == last.to_step * last.length) {
      last.shift = next.shift * last.length;
      last.length *= next.length;
    } else {
      // Both views are in memory, which bounds their rank.
      kernel.axes[kernel.rank++] = next;
    }
  }
  for_each_item(to.shape.product(), kernel, {to.dtype});
}

/// The axes of one call of cuFFT, and the memory order that it needs.
struct FftPass {
  FftPass(const Axes& transformed, FftForm pass_form, const Shape& shape)
      : axes(transformed), form(pass_form) {
    Axes others;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (axes.contains(axis) || shape[axis] == 1) continue;
      others.push_back(axis);
      count *= shape[axis];
    }
    interleaved = form == FftForm::complex && !others.empty() && others[0] > axes.back();
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (!axes.contains(axis) && !others.contains(axis)) order.push_back(axis);
    }
    for (const std::int64_t axis : interleaved ? axes : others) order.push_back(axis);
    for (const std::int64_t axis : interleaved ? others : axes) order.push_back(axis);
  }

  bool suits(const View& view) const {
    const Strides wanted = dense_strides(view.shape, order);
    for (int axis = 0; axis < view.shape.size(); ++axis) {
      if (view.shape[axis] != 1 && view.strides[axis] != wanted[axis]) return false;
    }
    return is_aligned(view, complex_type(view.dtype));
  }

  View temporary_like(const View& like) const {
    View view = temporary(like.shape, like.dtype);
    view.strides = dense_strides(view.shape, order);
    return view;
  }

  Axes axes;
  FftForm form;
  Index count = 1;
  bool interleaved;
  Axes order;
};

/// A halved axis ends the pass that is next to the real data.
std::vector<FftPass> fft_passes(const engine::FftProblem& problem, const Shape& spectrum) {
  Axes axes = problem.axes;
  const int halved = problem.form == FftForm::complex ? 0 : 1;
  for (int i = axes.size() - halved - 1; i >= 0; --i) {
    if (spectrum[axes[i]] == 1) axes.erase(i);
  }
  std::sort(axes.begin(), axes.end() - halved);
  std::vector<FftPass> passes;
  for (int end = axes.size(); end > 0; end -= 3) {
    passes.emplace_back(Axes(axes.begin() + std::max(end - 3, 0), axes.begin() + end),
                        passes.empty() ? problem.form : FftForm::complex, spectrum);
  }
  if (problem.form == FftForm::to_real) std::ranges::reverse(passes);
  return passes;
}

/// cuFFT's result is undefined if the imaginary parts that symmetry forbids are not 0.
void keep_hermitian(const View& spectra, const FftBatch& batch) {
  const Shape& lengths = batch.lengths;
  const int rank = lengths.size();
  const items::KeepHermitian kernel{elements(spectra), rank > 2 ? lengths[0] : 1,
                                    rank > 1 ? lengths[rank - 2] : 1, lengths.back() / 2 + 1,
                                    2 - lengths.back() % 2};
  for_each_item(batch.count * kernel.rows * kernel.columns * kernel.planes, kernel,
                {spectra.dtype});
}

class FftRun {
 public:
  FftRun(const engine::FftProblem& problem, const View& input, const View& output)
      : samples_(problem.form == FftForm::to_real ? output.shape : input.shape),
        output_(output),
        inverse_(problem.form == FftForm::complex ? problem.inverse
                                                  : problem.form == FftForm::to_real),
        before_{Dims::filled(samples_.size(), 0)},
        after_{before_.shifts, problem.scale},
        data_(input),
        may_overwrite_(address(input) == address(output)) {
    // A real form's other direction is the conjugate of its usual one.
    (problem.form == FftForm::to_real ? before_ : after_).conjugate = problem.inverse != inverse_;
    for (const std::int64_t axis : problem.centered ? problem.axes : Axes{}) {
      const std::int64_t n = samples_[axis];
      const bool is_last = axis == problem.axes.back();
      if (!is_last || problem.form != FftForm::to_real) before_.shifts[axis] = n / 2;
      if (!is_last || problem.form != FftForm::from_real) after_.shifts[axis] = (n - n / 2) % n;
    }
    passes_ = fft_passes(problem, problem.form == FftForm::to_real ? input.shape : output.shape);
  }

  void run() {
    for (const FftPass& pass : passes_) run(pass);
    if (address(data_) != address(output_) || after_.is_needed()) rearrange(data_, output_, after_);
  }

 private:
  /// Whether the pass may leave its result in the output, for the last copy to adjust in place.
  bool ends_in_output(const FftPass& pass) const {
    return &pass == &passes_.back() && !after_.moves() && pass.suits(output_);
  }

  void run(const FftPass& pass) {
    const bool is_complex = pass.form == FftForm::complex;
    if (!pass.suits(data_) || before_.is_needed() ||
        (pass.form == FftForm::to_real && !may_overwrite_)) {
      const bool into_output =
          is_complex && ends_in_output(pass) && address(data_) != address(output_);
      const View moved = into_output ? output_ : pass.temporary_like(data_);
      rearrange(data_, moved, std::exchange(before_, {Dims::filled(samples_.size(), 0)}));
      data_ = moved;
      may_overwrite_ = true;
    }
    const bool in_place = is_complex && may_overwrite_ && address(data_) != address(output_);
    const View result = ends_in_output(pass) ? output_
                        : in_place           ? data_
                                             : pass.temporary_like(is_complex ? data_ : output_);
    FftBatch batch{{}, pass.count, pass.interleaved, data_.dtype, result.dtype};
    for (const std::int64_t axis : pass.axes) batch.lengths.push_back(samples_[axis]);
    if (pass.form == FftForm::to_real) keep_hermitian(data_, batch);
    run_fft(batch, address(data_), address(result), inverse_);
    data_ = result;
    may_overwrite_ = true;
  }

  Shape samples_;
  const View& output_;
  bool inverse_;
  Adjustment before_, after_;
  std::vector<FftPass> passes_;
  View data_;
  bool may_overwrite_;
};

class CudaFft final : public engine::FftKernels {
 public:
  void transform(const engine::FftProblem& problem, const View& input,
                 const View& output) const override {
    FftRun(problem, input, output).run();
  }

  bool adjusts_in_passing() const override { return false; }
};

const engine::Registration<engine::FftKernels, CudaFft> fft_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
