#include <algorithm>
#include <bit>

#include "cpu/fft/line_plan.hpp"
#include "cpu/fft/plan_cache.hpp"
#include "cpu/fft/recipe.hpp"
#include "cpu/fft/roots.hpp"

namespace argand::cpu::fft {
namespace {

/// Twiddles for a line larger than this are made from two small tables as they are needed.
constexpr std::int64_t largest_twiddle_table = 128 << 10;

/// A line up to this size pauses in memory that stays in the cache; a larger one in its target.
constexpr std::int64_t largest_detour = 32 << 10;

template <class T>
void multiply(const T* a, const T* b, T scale, T* target, std::int64_t count, Threads threads) {
  for_ranges(threads, count, 0.125 * sizeof(T), [&](std::int64_t begin, std::int64_t end) {
    active_kernels<T>().multiply(a + 2 * begin, b + 2 * begin, scale, target + 2 * begin,
                                 end - begin);
  });
}

}  // namespace

// Input j is at row j / columns and column j % columns; output k comes from row k % rows and column
// k / rows. The origins split in the same way.
template <class T>
FoldedPlan<T>::FoldedPlan(const Transform& transform, std::int64_t rows)
    : rows_(rows), columns_(transform.length / rows) {
  const std::int64_t column_origin = transform.input_origin % columns_;
  const std::int64_t row_origin = transform.output_origin % rows_;
  first_ = cached<LanePlan<T>>(
      {rows_, FftForm::complex, transform.inverse, transform.input_origin / columns_, row_origin});
  second_ = cached<LanePlan<T>>({columns_, FftForm::complex, transform.inverse, column_origin,
                                 transform.output_origin / rows_});

  in_registers_ = planner_for<T>().folds_in_registers(transform, rows);
  const bool factored =
      !in_registers_ && transform.length * 2 * std::int64_t{sizeof(T)} > largest_twiddle_table;
  fine_bits_ = factored ? static_cast<int>(std::bit_width(std::uint64_t(rows_))) / 2 : 0;
  const std::int64_t fine_count = std::int64_t{1} << fine_bits_;
  const int lanes = active_kernels<T>().lanes;
  const Roots roots(transform.length, transform.inverse);
  const auto append_row = [&](Table<T>& table, std::int64_t first_column, std::int64_t row) {
    append_slot(table, [&](int i) { return roots((first_column + i - column_origin) * row); });
  };
  for (std::int64_t next = 0; next < columns_; next += lanes) {
    const std::int64_t first = std::min(next, columns_ - lanes);
    for (std::int64_t row = 0; row < rows_; row += fine_count) {
      append_row(coarse_, first, row - row_origin);
    }
    for (std::int64_t row = 0; factored && row < fine_count; ++row) append_row(fine_, first, row);
  }
}

template <class T>
std::int64_t FoldedPlan<T>::bytes() const {
  return bytes_of(coarse_) + bytes_of(fine_) + first_->bytes() + second_->bytes();
}

template <class T>
void FoldedPlan<T>::run(const LineJob<T>& job, T* middle, Threads threads) const {
  if (in_registers_) {
    return second_->run(FoldJob<T>{job.source, job.target, job.next_source, job.scale,
                                   first_->program().input.legs + 1, coarse_.data(), job.factors});
  }
  const Twist<T> twist{coarse_.data(), fine_.data(),
                       static_cast<int>(((rows_ - 1) >> fine_bits_) + 1), fine_bits_};
  first_->run({.source = {job.source, 2 * columns_, 2},
               .target = {middle, 2, 2 * rows_},
               .count = columns_,
               .scale = job.scale,
               .twist = &twist},
              {}, threads);
  second_->run({{middle, 2 * rows_, 2}, {job.target, 2 * rows_, 2}, rows_, 1}, {}, threads);
}

template <class T>
ComplexLinePlan<T>::ComplexLinePlan(const Transform& transform) : transform_(transform) {
  const LineRecipe recipe = planner_for<T>().line_recipe(transform);
  inner_length_ = recipe.inner_length;
  if (inner_length_ == transform.length) {
    forward_.emplace(transform, recipe.rows);
  } else {
    prepare_convolution(recipe.rows);
  }
}

// Since 2jk = j^2 + k^2 - (k - j)^2, any DFT is a convolution between two chirps.
template <class T>
void ComplexLinePlan<T>::prepare_convolution(std::int64_t rows) {
  forward_.emplace(Transform{inner_length_}, rows);
  backward_.emplace(Transform{.length = inner_length_, .inverse = true}, rows);
  const std::int64_t n = transform_.length;
  const std::int64_t lag = transform_.input_origin - transform_.output_origin;
  const auto even_chirp = chirp<T>(n, transform_.inverse, n + std::abs(lag));

  chirp_origin_ = std::max(transform_.input_origin, transform_.output_origin);
  chirp_.reserve(2 * (n + std::abs(lag)));
  for (std::int64_t j = 0; j < n + std::abs(lag); ++j) {
    append(chirp_, even_chirp[std::abs(j - chirp_origin_)]);
  }

  const Buffer buffer(2 * inner_length_ * std::int64_t{sizeof(T)});
  auto* kernel = buffer.as<std::complex<T>>();
  std::fill(kernel + n, kernel + inner_length_ - n + 1, 0);
  for (std::int64_t j = 1 - n; j < n; ++j) {
    kernel[wrap(j, inner_length_)] = conj(even_chirp[std::abs(j + lag)]);
  }
  spectrum_.resize(2 * inner_length_);
  forward_->run({buffer.as<T>(), spectrum_.data(), nullptr, 1}, spectrum_.data(), Threads::all);
}

template <class T>
std::int64_t ComplexLinePlan<T>::bytes() const {
  return forward_->bytes() * (backward_ ? 2 : 1) + bytes_of(chirp_) + bytes_of(spectrum_);
}

template <class T>
bool ComplexLinePlan<T>::goes_through_work(bool in_place) const {
  return forward_->needs_middle() &&
         (in_place || inner_length_ * 2 * std::int64_t{sizeof(T)} <= largest_detour);
}

template <class T>
std::int64_t ComplexLinePlan<T>::work_size(bool in_place) const {
  if (backward_) return 4 * inner_length_;
  return goes_through_work(in_place) ? 2 * inner_length_ : 0;
}

template <class T>
void ComplexLinePlan<T>::run(const LineJob<T>& job, T* work, Threads threads) const {
  if (!backward_) {
    T* middle = goes_through_work(job.source == job.target) ? work : job.target;
    return forward_->run(job, middle, threads);
  }
  const std::int64_t n = transform_.length;
  const auto chirp_from = [&](std::int64_t origin) {
    return &chirp_[2 * (chirp_origin_ - origin)];
  };
  T* signal = work;
  T* frequencies = work + 2 * inner_length_;
  multiply<T>(job.source, chirp_from(transform_.input_origin), job.scale, signal, n, threads);
  for_ranges(threads, 2 * (inner_length_ - n), 0.25, [&](std::int64_t begin, std::int64_t end) {
    std::fill(signal + 2 * n + begin, signal + 2 * n + end, 0);
  });
  forward_->run({signal, frequencies, spectrum_.data(), 1}, frequencies, threads);
  multiply<T>(frequencies, spectrum_.data(), static_cast<T>(1 / static_cast<double>(inner_length_)),
              frequencies, inner_length_, threads);
  backward_->run({frequencies, signal, job.next_source, 1}, signal, threads);
  multiply<T>(signal, chirp_from(transform_.output_origin), 1, job.target, n, threads);
}

template class FoldedPlan<float>;
template class FoldedPlan<double>;
template class ComplexLinePlan<float>;
template class ComplexLinePlan<double>;

}  // namespace argand::cpu::fft
