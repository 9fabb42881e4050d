#pragma once

#include "cuda/kernels/number.hpp"

// Sorting and searching.

namespace argand::gpu::items {

/// NaN comes last in either direction.
template <class T>
ARGAND_INLINE bool precedes(T a, T b, bool descending = false) {
  return is_nan(b) ? !is_nan(a) : (descending ? a > b : a < b);
}

/// A pass of a stable merge sort along rows, which leaves sorted runs of length `run`. An item is
/// an element, and finds its new place by counting those that go before it.
struct SortPass {
  static constexpr Name name{"order", "SortPass"};
  /// The first pass compares all pairs in a run. The others merge two halves.
  static constexpr Index first_run = 32;

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Index own = i % length % run;
    const Index size = least(run, length - (i % length - own));
    const T* values = from.as<T>() + (i - own);
    const T value = values[own];
    const auto goes_before = [&](Index other) {
      return other < own ? !precedes(value, values[other], descending)
                         : precedes(values[other], value, descending);
    };
    const Index half = run / 2;
    Index place = 0;
    if (run == first_run) {
      for (Index other = 0; other < size; ++other) place += goes_before(other) ? 1 : 0;
    } else if (own < half) {
      place = own + partition_point(size - half, [&](Index k) { return goes_before(half + k); });
    } else {
      place = own - half + partition_point(half, goes_before);
    }
    to.as<T>()[i - own + place] = value;
    if (to_order != nullptr) to_order[i - own + place] = run == first_run ? i % length : order[i];
  }

  Elements from, to;
  const Index* order;
  Index* to_order;  ///< Null if positions are not wanted.
  Index length, run;
  bool descending;
};

struct SearchSorted {
  static constexpr Name name{"order", "SearchSorted"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const T value = values.as<T>()[i];
    out[i] = partition_point(length, [&](Index k) {
      return right ? !precedes(value, sorted.as<T>()[k]) : precedes(sorted.as<T>()[k], value);
    });
  }

  Elements sorted, values;
  Index length;
  bool right;
  Index* out;
};

/// A round of a tournament along lines: each of a line's `winners` is the best of every `winners`th
/// of its `count` candidates.
struct ExtremeRound {
  static constexpr Name name{"order", "ExtremeRound"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, winners, inner);
    const T* line = x.as<T>() + place.outer * length * inner + place.inner;
    const auto beats = [&](T a, T b) {
      return is_nan(a) ? !is_nan(b) : (greatest ? a > b : a < b);
    };
    Index best = -1;
    T best_value{};
    for (Index k = place.middle; k < count; k += winners) {
      const Index position =
          candidates == nullptr ? k : candidates[(place.outer * count + k) * inner + place.inner];
      const T value = line[position * inner];
      if (best < 0 || (position < best ? !beats(best_value, value) : beats(value, best_value))) {
        best = position;
        best_value = value;
      }
    }
    out[i] = best;
  }

  Elements x;
  Index length, inner;
  bool greatest;
  const Index* candidates;  ///< Null for every position.
  Index count, winners;
  Index* out;
};

}  // namespace argand::gpu::items
