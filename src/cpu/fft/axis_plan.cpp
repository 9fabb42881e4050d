#include "cpu/fft/axis_plan.hpp"

#include <algorithm>

#include "cpu/fft/plan_cache.hpp"
#include "cpu/fft/recipe.hpp"

namespace argand::cpu::fft {
namespace {

/// For an element to be copied in and out.
constexpr double staging_cycles = 5;
/// What a slot costs on top to be untangled along its line.
constexpr double untangling_cycles = 3;
/// No method may depend on the number of threads, so this stands in for it.
constexpr std::int64_t many_lines = 4;
/// A thread's work area may exceed these only where it is a small part of the array. Strided lines
/// get more, since one at a time they would read every cache line many times.
constexpr std::int64_t small_work_area = 2200 << 10;
constexpr std::int64_t small_strided_work_area = 16 << 20;

/// What a slot costs on top to come from rows and go back.
template <class T>
double transposing_cycles(std::int64_t length) {
  return moves_singly<T> && 2 * length * std::int64_t{sizeof(T)} < short_row_bytes ? 3 : 4.5;
}

/// How each method would do a complex transform.
template <class T>
struct Recipes {
  explicit Recipes(const Transform& transform) {
    Planner planner = planner_for<T>();
    lane = planner.lane_recipe(transform.length);
    line = planner.line_recipe(transform);
  }
  std::int64_t bytes() const { return sizeof(Recipes); }

  LaneRecipe lane;
  LineRecipe line;
};

template <class T>
void run_by_line(const LinePlan<T>& plan, const Batch& batch, const LaneJob<T>& job, double cycles,
                 Threads threads) {
  const auto run_lines = [&](std::int64_t begin, std::int64_t end, Threads within_line) {
    if (begin == end) return;
    const Buffer work(plan.work_size(job.source, job.target) * std::int64_t{sizeof(T)});
    for (std::int64_t line = begin; line < end; ++line) {
      plan.run(batch.at(line, job), work.as<T>(), within_line);
    }
  };
  constexpr double cycles_worth_sharing = 60000;
  const std::int64_t lines = batch.size();
  const std::int64_t whole = cycles > cycles_worth_sharing ? evenly_shared(lines) : lines;
  for_ranges(threads, whole, cycles,
             [&](std::int64_t begin, std::int64_t end) { run_lines(begin, end, Threads::one); });
  run_lines(whole, lines, threads);
}

}  // namespace

template <class T>
AxisPlan<T>::AxisPlan(const Transform& transform, int axis, std::int64_t lines, bool contiguous,
                      double scale)
    : axis_(axis) {
  const bool comes_out_doubled = transform.is_halved() && transform.form == FftForm::from_real;
  scale_ = static_cast<T>(comes_out_doubled ? scale / 2 : scale);

  Transform each_line = transform;
  each_line.is_one_of_many = lines >= many_lines;
  const auto recipes = cached<Recipes<T>>(each_line.core());
  const std::int64_t length = transform.complex_length();
  const int lanes = active_kernels<T>().lanes;
  const bool staged = !contiguous || (transform.form != FftForm::complex && !transform.is_halved());
  line_cycles_ = recipes->line.cycles + (staged ? staging_cycles * transform.length : 0);
  if (transform.is_halved()) line_cycles_ += untangling_cycles * length / lanes;
  const double by_line = line_cycles_ * lines;

  const std::int64_t area = recipes->lane.slots() * lanes;
  const std::int64_t allowance = contiguous ? small_work_area : small_strided_work_area;
  const bool area_is_small =
      area * 2 * std::int64_t{sizeof(T)} <= allowance || 8 * area <= length * lines;
  const double group_cycles =
      recipes->lane.cycles + (contiguous ? transposing_cycles<T>(length) * length : 0);
  const double in_lanes = area_is_small ? group_cycles * ceil_div(lines, lanes) : impossible;

  cycles_ = std::min(by_line, in_lanes);
  if (in_lanes <= by_line) {
    lane_plan_ = cached<LanePlan<T>>(transform);
  } else {
    line_plan_ = cached<LinePlan<T>>(each_line);
  }
}

template <class T>
bool AxisPlan<T>::takes_factors(std::int64_t lines) const {
  if (line_plan_) return line_plan_->takes_factors();
  // Lanes left empty at the end of each run would cost more than a separate product.
  const int lanes = active_kernels<T>().lanes;
  return lane_plan_->program().input.scalars >= 2 * lanes &&
         15 * round_up(lines, lanes) <= 16 * lines;
}

template <class T>
void AxisPlan<T>::run(const Shape& shape, const Array<T>& source, const Array<T>& target,
                      Threads threads) const {
  Batch batch(shape, axis_, source.strides, target.strides, source.factor_strides);
  LaneJob<T> first_line{
      .source = {source.data, source.strides[axis_], batch.inner_source_stride()},
      .target = {target.data, target.strides[axis_], 0},
      .count = 1,
      .scale = scale_,
      .factors = {source.factors.data, batch.inner_factor_stride(), source.factors.kind}};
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
