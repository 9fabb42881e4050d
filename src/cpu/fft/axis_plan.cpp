#include "cpu/fft/axis_plan.hpp"

#include <algorithm>

#include "argand/runtime.hpp"
#include "cpu/fft/plan_cache.hpp"
#include "cpu/fft/recipe.hpp"

namespace argand::cpu::fft {
namespace {

/// What each method would cost for a complex transform.
template <class T>
struct Estimate {
  explicit Estimate(const Transform& transform) {
    Planner planner = planner_for<T>();
    group_cycles = planner.lane_recipe(transform.length).cycles;
    line_cycles = planner.line_recipe(transform).cycles;
  }
  std::int64_t bytes() const { return sizeof(Estimate); }

  double group_cycles;
  double line_cycles;
};

template <class T>
void run_by_line(const LinePlan<T>& plan, const Batch& batch, const LaneJob<T>& job, double cycles,
                 Threads threads) {
  const auto run_lines = [&](std::int64_t begin, std::int64_t end, Threads within_line) {
    if (begin == end) return;
    const Buffer work(plan.work_size(job.source, job.target) * std::int64_t{sizeof(T)});
    for (std::int64_t line = begin; line < end; ++line) {
      const LaneJob<T> part = batch.at(line, job);
      plan.run(part.source, part.target, job.scale, work.as<T>(), within_line);
    }
  };
  // Each thread takes whole lines, and all share any long ones that are left over.
  constexpr double cycles_worth_sharing = 60000;
  const std::int64_t lines = batch.size();
  const std::int64_t shared = cycles > cycles_worth_sharing ? lines % num_threads() : 0;
  for_ranges(threads, lines - shared, cycles,
             [&](std::int64_t begin, std::int64_t end) { run_lines(begin, end, Threads::one); });
  run_lines(lines - shared, lines, threads);
}

}  // namespace

template <class T>
AxisPlan<T>::AxisPlan(const Transform& transform, int axis, std::int64_t lines, bool contiguous,
                      double scale)
    : axis_(axis) {
  const bool comes_out_doubled = transform.is_halved() && transform.form == FftForm::from_real;
  scale_ = static_cast<T>(comes_out_doubled ? scale / 2 : scale);

  // For an element to be copied in and out, and for a slot to be transposed in and out.
  constexpr double staging_cycles = 5;
  constexpr double transposing_cycles = 6;
  const auto estimate = cached<Estimate<T>>(transform.core());
  const bool staged = !contiguous || (transform.form != FftForm::complex && !transform.is_halved());
  line_cycles_ =
      estimate->line_cycles + (staged ? staging_cycles * static_cast<double>(transform.length) : 0);
  const double by_line = line_cycles_ * static_cast<double>(lines);
  const double transposing =
      contiguous ? transposing_cycles * static_cast<double>(transform.complex_length()) : 0;
  const double in_lanes = (estimate->group_cycles + transposing) *
                          static_cast<double>(ceil_div(lines, active_kernels<T>().lanes));
  cycles_ = std::min(by_line, in_lanes);
  if (in_lanes <= by_line) {
    lane_plan_ = cached<LanePlan<T>>(transform);
  } else {
    line_plan_ = cached<LinePlan<T>>(transform);
  }
}

template <class T>
void AxisPlan<T>::run(const Shape& shape, const Array<T>& source, const Array<T>& target,
                      Threads threads) const {
  Batch batch(shape, axis_, source.strides, target.strides);
  LaneJob<T> first_line{.source = {source.data, source.strides[axis_], batch.inner_source_stride()},
                        .target = {target.data, target.strides[axis_], 0},
                        .count = 1,
                        .scale = scale_};
  if (lane_plan_) {
    batch.spread_over_lanes(active_kernels<T>().lanes, first_line);
    lane_plan_->run(first_line, batch, threads);
  } else {
    run_by_line(*line_plan_, batch, first_line, line_cycles_, threads);
  }
}

template class AxisPlan<float>;
template class AxisPlan<double>;

}  // namespace argand::cpu::fft
