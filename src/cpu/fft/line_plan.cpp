#include "cpu/fft/line_plan.hpp"

#include <algorithm>
#include <utility>

#include "cpu/fft/roots.hpp"

namespace argand::cpu::fft {
namespace {

/// Untangling goes in runs of this many frequencies, each with one coarse factor.
constexpr std::int64_t untangling_run = 1024;
constexpr double cycles_per_copy = 2;

template <class Body>
void for_each_index(Threads threads, std::int64_t count, const Body& body) {
  for_ranges(threads, count, cycles_per_copy, [&](std::int64_t begin, std::int64_t end) {
    const Body local = body;
    for (std::int64_t i = begin; i < end; ++i) local(i);
  });
}

}  // namespace

template <class T>
LinePlan<T>::LinePlan(const Transform& transform) : transform_(transform), core_(transform.core()) {
  if (!transform.is_halved()) return;
  const Roots roots(transform.length, transform.inverse);
  const std::int64_t count = transform.length / 4 + 1;
  for (std::int64_t k = 0; k < count; k += untangling_run) append(coarse_, roots(k));
  for (std::int64_t k = 0; k < std::min(count, untangling_run); k += active_kernels<T>().lanes) {
    append_slot(fine_, [&](int i) { return untangling_factor(roots, transform.form, k + i); });
  }
}

template <class T>
std::int64_t LinePlan<T>::bytes() const {
  return core_.bytes() + bytes_of(coarse_) + bytes_of(fine_);
}

/// Whether the source's memory is already the contiguous complex line that the next stage reads.
template <class T>
bool LinePlan<T>::reads_directly(const Lines<const T>& source) const {
  if (transform_.form == FftForm::complex) return source.step == 2;
  if (transform_.form == FftForm::to_real) return transform_.is_halved() && source.step == 2;
  return transform_.is_halved() && source.step == 1 && transform_.odd_origin() == 0;
}

template <class T>
bool LinePlan<T>::writes_directly(const Lines<T>& target) const {
  if (transform_.form == FftForm::complex) return target.step == 2;
  if (transform_.form == FftForm::from_real) return transform_.is_halved() && target.step == 2;
  return transform_.is_halved() && target.step == 1 && transform_.odd_origin() == 0;
}

template <class T>
std::int64_t LinePlan<T>::staging_size() const {
  return round_up(2 * transform_.complex_length() + 2, Buffer::alignment / sizeof(T));
}

template <class T>
std::int64_t LinePlan<T>::work_size(const Lines<const T>& source, const Lines<T>& target) const {
  const bool stages_input = !reads_directly(source) || transform_.form == FftForm::to_real;
  const bool stages_output = !writes_directly(target);
  const bool in_place = !stages_input && !stages_output && source.data == target.data;
  return (int{stages_input} + int{stages_output}) * staging_size() + core_.work_size(in_place);
}

template <class T>
void LinePlan<T>::stage(const Lines<const T>& source, T* line, Threads threads) const {
  const std::int64_t n = transform_.length;
  const std::int64_t origin = transform_.odd_origin();
  const auto set = [line](std::int64_t i, T real, T imaginary) {
    line[2 * i] = real;
    line[2 * i + 1] = imaginary;
  };
  const auto at = [source](std::int64_t i) { return source.data + i * source.step; };
  if (transform_.form == FftForm::from_real && transform_.is_halved()) {
    for_each_index(threads, n, [=](std::int64_t i) { line[wrap(i - origin, n)] = *at(i); });
  } else if (transform_.form == FftForm::from_real) {
    for_each_index(threads, n, [=](std::int64_t i) { set(i, *at(i), 0); });
  } else {
    const std::int64_t count = transform_.form == FftForm::complex ? n : n / 2 + 1;
    for_each_index(threads, count, [=](std::int64_t i) { set(i, at(i)[0], at(i)[1]); });
  }
  if (transform_.form == FftForm::to_real && !transform_.is_halved()) {
    line[1] = 0;
    for_each_index(threads, n / 2,
                   [=](std::int64_t i) { set(n - 1 - i, line[2 * i + 2], -line[2 * i + 3]); });
  }
}

template <class T>
void LinePlan<T>::unstage(const T* line, const Lines<T>& target, Threads threads) const {
  const std::int64_t n = transform_.length;
  const std::int64_t origin = transform_.odd_origin();
  const auto at = [target](std::int64_t i) { return target.data + i * target.step; };
  if (transform_.form == FftForm::to_real) {
    const int step = transform_.is_halved() ? 1 : 2;
    for_each_index(threads, n, [=](std::int64_t i) { *at(i) = line[step * wrap(i - origin, n)]; });
    return;
  }
  const std::int64_t count = transform_.form == FftForm::complex ? n : n / 2 + 1;
  for_each_index(threads, count, [=](std::int64_t i) {
    at(i)[0] = line[2 * i];
    at(i)[1] = line[2 * i + 1];
  });
  if (transform_.form == FftForm::from_real) at(0)[1] = 0;
}

/// Frequency 0 and its partner come from the real parts or from one number, so they go apart.
template <class T>
void LinePlan<T>::untangle(const T* source, T* target, T scale, Threads threads) const {
  const std::int64_t half = transform_.length / 2;
  const T first = scale * source[0];
  const T last = scale * source[transform_.form == FftForm::from_real ? 1 : 2 * half];
  if (transform_.form == FftForm::from_real) std::copy_n(target, 2, target + 2 * half);
  const auto untangle_runs = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t run = begin; run < end; ++run) {
      const std::int64_t start = run * untangling_run;
      active_kernels<T>().untangle({source, target, half, start,
                                    std::min(start + untangling_run, half / 2 + 1),
                                    &coarse_[2 * run], fine_.data(), scale});
    }
  };
  for_ranges(threads, std::ssize(coarse_) / 2, 0.5 * sizeof(T) * untangling_run, untangle_runs);
  if (transform_.form == FftForm::from_real) {
    target[0] = 2 * (first + last);
    target[2 * half] = 2 * (first - last);
    target[1] = target[2 * half + 1] = 0;
  } else {
    target[0] = first + last;
    target[1] = first - last;
  }
}

template <class T>
void LinePlan<T>::run(const LaneJob<T>& line, T* work, Threads threads) const {
  const Lines<const T>& source = line.source;
  const Lines<T>& target = line.target;
  const T* input = source.data;
  T scale = line.scale;
  if (!reads_directly(source)) {
    stage(source, work, threads);
    input = work;
  }
  if (transform_.is_halved() && transform_.form == FftForm::to_real) {
    untangle(input, work, std::exchange(scale, 1), threads);
    input = work;
  }
  if (input == work) work += staging_size();
  T* output = writes_directly(target) ? target.data : std::exchange(work, work + staging_size());
  core_.run({input, output, source.data + source.pitch, scale, line.factors}, work, threads);
  if (transform_.is_halved() && transform_.form == FftForm::from_real) {
    untangle(output, output, 1, threads);
  }
  if (output != target.data) unstage(output, target, threads);
}

template class LinePlan<float>;
template class LinePlan<double>;

}  // namespace argand::cpu::fft
