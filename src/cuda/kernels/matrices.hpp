#pragma once

#include "cuda/kernels/number.hpp"
#include "math/pivots.hpp"

// The work on either side of a library's factorisation.

namespace argand::gpu::items {

/// A batch of column-major matrices with no gaps.
struct Matrices {
  template <class T>
  ARGAND_INLINE T& element(Index matrix, Index row, Index column) const {
    return elements.as<T>()[(matrix * columns + column) * rows + row];
  }

  Elements elements;
  Index rows, columns;
};

/// The entries of a matrix that count.
enum class Region : char { whole, lower, upper };

/// What is taken for granted of the diagonal.
enum class Diagonal : char { any, real, unit };

ARGAND_INLINE bool contains(Region region, Index row, Index column) {
  return region == Region::whole || (region == Region::lower ? row >= column : row <= column);
}

/// An item is an element. The libraries promise nothing for a matrix that is not finite.
struct MarkNotFinite {
  static constexpr Name name{"matrices", "MarkNotFinite"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, a.columns, a.rows);
    if (!contains(region, place.inner, place.middle)) return;
    if (diagonal == Diagonal::unit && place.inner == place.middle) return;
    if (!math::careful::is_finite(to_number(a.elements.as<T>()[i]))) marks[place.outer] = 1;
  }

  Matrices a;
  Region region;
  Diagonal diagonal;
  int* marks;
};

/// Makes each marked matrix the identity, and clears what does not count of the others.
struct CleanMatrices {
  static constexpr Name name{"matrices", "CleanMatrices"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, a.columns, a.rows);
    const bool on_diagonal = place.inner == place.middle;
    T& element = a.elements.as<T>()[i];
    if (marks[place.outer] != 0 || !contains(region, place.inner, place.middle)) {
      element = converted<T>(on_diagonal ? 1 : 0);
    } else if (on_diagonal && diagonal != Diagonal::any) {
      element = converted<T>(diagonal == Diagonal::unit ? 1 : to_number(element).re);
    }
  }

  Matrices a;
  Region region;
  Diagonal diagonal;
  const int* marks;
};

/// Makes a result NaN where its matrix was marked, and 0 outside its region. An item is an element.
struct FinishResult {
  static constexpr Name name{"matrices", "FinishResult"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, rows, columns);
    T& element = out.as<T>()[place.outer * rows * columns + place.middle * row_step +
                             place.inner * column_step];
    if (marks[sources.offsets(place.outer).of[0]] != 0) {
      element = converted<T>(math::careful::not_a_number());
    } else if (!contains(region, place.middle, place.inner)) {
      element = T{};
    }
  }

  Elements out;
  Index rows, columns, row_step, column_step;
  Region region;
  const int* marks;
  Walk<1> sources;  ///< Each result's matrix.
};

/// The arrays of pointers that batched routines take.
struct ListPointers {
  static constexpr Name name{"matrices", "ListPointers"};

  ARGAND_INLINE void at(Index i) const { pointers[i] = first + walk.offsets(i).of[0] * bytes; }

  char* first;
  Index bytes;
  char** pointers;
  Walk<1> walk;
};

/// LAPACK's row exchanges, as 32- or 64-bit integers.
struct Exchanges {
  /// The row that was exchanged with `row`. A library's search among NaNs may name one that is not
  /// there.
  ARGAND_INLINE Index partner(Index matrix, Index n, Index row) const {
    const Index at = matrix * n + row;
    const Index named = is_wide ? rows.as<Index>()[at] : rows.as<int>()[at];
    return named >= 1 && named <= n ? named - 1 : row;
  }

  Elements rows;
  bool is_wide;
};

/// For each row of P a, the row of `a` that it is. `exponents` are exchanged as the rows were. An
/// item is a matrix.
struct TraceRows {
  static constexpr Name name{"matrices", "TraceRows"};

  ARGAND_INLINE void at(Index matrix) const {
    Index* rows = origins + matrix * n;
    for (Index k = 0; k < n; ++k) rows[k] = k;
    for (Index k = 0; k < n; ++k) {
      const Index other = exchanges.partner(matrix, n, k);
      exchange(rows[k], rows[other]);
      exchange(exponents[matrix * n + k], exponents[matrix * n + other]);
    }
  }

  template <class T>
  ARGAND_INLINE static void exchange(T& a, T& b) {
    const T held = a;
    a = b;
    b = held;
  }

  Exchanges exchanges;
  Index n;
  Index* origins;
  int* exponents;
};

/// Writes P b, or P if there is no `b`, to the row-major `x`. An item is an element.
struct PermuteRows {
  static constexpr Name name{"matrices", "PermuteRows"};

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, n, columns);
    const auto walked = batch.offsets(place.outer);
    const Index row = origins[walked.of[0] * n + place.middle];
    x.as<T>()[i] = b.data == nullptr
                       ? converted<T>(row == place.inner ? 1 : 0)
                       : b.as<T>()[walked.of[1] + row * row_step + place.inner * column_step];
  }

  Elements x, b;
  Index n, columns, row_step, column_step;
  const Index* origins;
  Walk<2> batch;  ///< The number of the matrix, and `b`.
};

/// An item is a pivot, and sets its matrix's status if it is 0 or no more than rounding error.
struct CheckPivots {
  static constexpr Name name{"matrices", "CheckPivots"};

  enum class Factors : char { triangle, lu, cholesky };

  template <class T>
  ARGAND_INLINE void at(Index i) const {
    const Index matrix = i / a.rows;
    const Index k = i % a.rows;
    const auto size = [&](Index row, Index column) {
      const math::careful::Number z = to_number(a.element<T>(matrix, row, column));
      if (factors == Factors::cholesky) return z.re * z.re + z.im * z.im;
      return math::careful::fabs(z.re) + math::careful::fabs(z.im);
    };
    const double noise = math::pivot_noise * (sizeof(RealOf<T>) == 4 ? 0x1p-23 : 0x1p-52);
    double terms = 0;
    for (Index j = 0; factors != Factors::triangle && j < k; ++j) {
      terms += noise * size(k, j) * (factors == Factors::lu ? size(j, k) : 1);
    }
    const double pivot = size(k, k);
    // Only overflow makes a NaN here, which a definite matrix cannot cause.
    if (factors == Factors::cholesky ? !(pivot > terms) : pivot == 0 || pivot <= terms) {
      statuses[matrix] = 1;
    }
  }

  Matrices a;
  Factors factors;
  int* statuses;
};

/// An item is a matrix of the results' batch.
struct FindFailure {
  static constexpr Name name{"matrices", "FindFailure"};

  ARGAND_INLINE void at(Index i) const {
    if (statuses[sources.offsets(i).of[0]] != 0) atomicMin(first, static_cast<Word>(i));
  }

  const int* statuses;
  Word* first;
  Walk<1> sources;
};

/// An item is a matrix, as its LU factors.
struct MultiplyPivots {
  static constexpr Name name{"matrices", "MultiplyPivots"};

  template <class T>
  ARGAND_INLINE void at(Index matrix) const {
    int exponent = 0;
    for (Index k = matrix * lu.rows; k < (matrix + 1) * lu.rows; ++k)
      exponent += row_exponents[k] + column_exponents[k];
    math::careful::ScaledProduct product(exponent);
    for (Index k = 0; k < lu.rows; ++k) {
      const math::careful::Number pivot = to_number(lu.element<T>(matrix, k, k));
      product.multiply(
          math::careful::scale(pivot, exchanges.partner(matrix, lu.rows, k) == k ? 1 : -1));
      // A library may have divided by it.
      if (math::careful::is_zero(pivot)) break;
    }
    const bool is_log = log_moduli.data != nullptr;
    const math::careful::Number result = is_log ? product.sign() : product.value();
    // Adding 0 clears the sign that row exchanges gave to a zero.
    values.as<T>()[matrix] = from_number<T>({result.re + 0.0, result.im + 0.0});
    if (is_log) log_moduli.as<RealOf<T>>()[matrix] = static_cast<RealOf<T>>(product.log_modulus());
  }

  Matrices lu;
  Exchanges exchanges;
  const int* row_exponents;
  const int* column_exponents;
  Elements values, log_moduli;
};

/// A real matrix's complex pair of eigenvectors comes as two real columns. An item is an element of
/// the row-major complex `vectors`.
struct UnpackPairs {
  static constexpr Name name{"matrices", "UnpackPairs"};

  template <class R>
  ARGAND_INLINE void at(Index i) const {
    const Place place(i, columns.rows, columns.rows);
    const auto part = [&](Index j) { return columns.element<R>(place.outer, place.middle, j); };
    const Index j = place.inner;
    const R imaginary = values.as<Complex<R>>()[place.outer * columns.rows + j].im;
    Complex<R> element{part(j), 0};
    if (imaginary > 0 && j + 1 < columns.rows) element.im = part(j + 1);
    if (imaginary < 0 && j > 0) element = {part(j - 1), -part(j)};
    vectors.as<Complex<R>>()[i] = element;
  }

  Matrices columns;
  Elements values, vectors;
};

}  // namespace argand::gpu::items
