#pragma once

#include "cuda/kernels/number.hpp"
#include "math/arithmetic.hpp"

// A running sum is a tree. Each level holds the totals of the groups of the level below, summed in
// turn within its own groups. A result adds what came before it at each level, from the lowest up.
// So a group's last result is exactly what the next group starts from, and none falls at a
// boundary.

namespace argand::gpu::items {

inline constexpr Index scan_group = 16;

/// A sum with twice the precision of `T`, or a wrapping one of integers.
template <class T>
struct Total {
  ARGAND_INLINE static Total of(T x) { return {x}; }
  ARGAND_INLINE Total plus(Total other) const { return {sum + other.sum}; }
  ARGAND_INLINE T value() const { return sum; }

  T sum;
};

template <>
struct Total<float> {
  ARGAND_INLINE static Total of(float x) { return {x}; }
  ARGAND_INLINE Total plus(Total other) const { return {sum + other.sum}; }
  ARGAND_INLINE float value() const { return static_cast<float>(sum); }

  double sum;
};

template <>
struct Total<double> {
  ARGAND_INLINE static Total of(double x) { return {x, 0}; }
  ARGAND_INLINE Total plus(Total other) const {
    const double sum = head + other.head;
    const double taken = sum - head;
    const double error = ((head - (sum - taken)) + (other.head - taken)) + (tail + other.tail);
    // An infinite sum has a NaN error, and adding 0 would lose the sign of -0.
    if (!(error > 0 || error < 0)) return {sum, 0};
    const double rounded = sum + error;
    return {rounded, (sum - rounded) + error};
  }
  ARGAND_INLINE double value() const { return head; }

  double head, tail;
};

/// An array of shape (outer, length, inner).
struct ScanLevel {
  ARGAND_INLINE Index groups() const { return (length + scan_group - 1) / scan_group; }

  template <class T>
  ARGAND_INLINE T& element(const Place& line, Index k, Index inner) const {
    return elements.as<T>()[(line.outer * length + k) * inner + line.inner];
  }

  Elements elements;
  Index length;
};

/// An item sums a group of one level, and gives its total to the next, if there is one.
struct SumGroups {
  static constexpr Name name{"scan", "SumGroups"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, level.groups(), inner);
    const Index first = place.middle * scan_group;
    Total<T> total{};
    for (Index k = first; k < least(first + scan_group, level.length); ++k) {
      const Total<T> term = is_input ? Total<T>::of(level.element<T>(place, k, inner))
                                     : level.element<Total<T>>(place, k, inner);
      total = k == first ? term : total.plus(term);
      if (!is_input) level.element<Total<T>>(place, k, inner) = total;
    }
    if (next.data != nullptr) next.as<Total<T>>()[i] = total;
  }

  ScanLevel level;
  bool is_input;
  Index inner;
  Elements next;
};

/// An item writes the results of a group of the input.
struct FinishSums {
  static constexpr Name name{"scan", "FinishSums"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, x.groups(), inner);
    const Index first = place.middle * scan_group;
    Total<T> local{};
    for (Index k = first; k < least(first + scan_group, x.length); ++k) {
      const Total<T> term = Total<T>::of(x.element<T>(place, k, inner));
      local = k == first ? term : local.plus(term);
      Total<T> total = local;
      const ScanLevel* level = levels;
      for (Index group = place.middle; group > 0; group /= scan_group, ++level) {
        if (group % scan_group == 0) continue;
        total = level->element<Total<T>>(place, group - 1, inner).plus(total);
      }
      out.element<T>(place, k, inner) = total.value();
    }
  }

  ScanLevel x, out;
  Index inner;
  ScanLevel levels[16]{};
};

/// An item is a whole line, since a product in another order could overflow where this one does
/// not.
struct RunningProduct {
  static constexpr Name name{"scan", "RunningProduct"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place line(i, 1, inner);
    auto total = widened(x.element<T>(line, 0, inner));
    for (Index k = 0; k < x.length; ++k) {
      const auto factor = widened(x.element<T>(line, k, inner));
      if constexpr (Traits<T>::is_complex) {
        if (k > 0) total = math::careful::multiply(total, factor);
        out.element<T>(line, k, inner) = from_number<T>(total);
      } else {
        if (k > 0) total *= factor;
        out.element<T>(line, k, inner) = static_cast<T>(total);
      }
    }
  }

  ARGAND_INLINE static Word widened(Word x) { return x; }
  ARGAND_INLINE static double widened(float x) { return x; }
  ARGAND_INLINE static double widened(double x) { return x; }
  template <class R>
  ARGAND_INLINE static math::careful::Number widened(Complex<R> z) {
    return to_number(z);
  }

  ScanLevel x, out;
  Index inner;
};

}  // namespace argand::gpu::items
