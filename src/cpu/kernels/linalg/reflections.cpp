#include <limits>

#include "cpu/kernels/linalg/product_vector.hpp"
#include "cpu/linalg/reflection_kernels.hpp"

// The zeros around each reflection's vector let every loop run over whole SIMD vectors.

namespace argand::cpu::ARGAND_TARGET {
namespace {

template <class T, int Parts>
struct Householder : ProductVector<T, Parts> {
  using Base = ProductVector<T, Parts>;
  using Base::broadcast, Base::multiply_add, Base::size, Base::swap_parts, Base::width;
  using typename Base::Vector;
  static constexpr std::int64_t step = generic::register_bytes;

  struct Number {
    ARGAND_INLINE Number conj() const { return {re, -im}; }
    ARGAND_INLINE Number operator-() const { return {-re, -im}; }
    ARGAND_INLINE Number operator+(Number z) const { return {re + z.re, im + z.im}; }
    ARGAND_INLINE Number operator*(Number z) const {
      if constexpr (Parts == 1) return {re * z.re};
      return {re * z.re - im * z.im, re * z.im + im * z.re};
    }
    T re = 0, im = 0;
  };

  ARGAND_INLINE static Number get(const std::byte* column, std::int64_t i) {
    const T* parts = reinterpret_cast<const T*>(column) + i * Parts;
    return {parts[0], Parts == 2 ? parts[Parts - 1] : 0};
  }
  ARGAND_INLINE static void set(std::byte* column, std::int64_t i, Number z) {
    T* parts = reinterpret_cast<T*>(column) + i * Parts;
    parts[0] = z.re;
    if constexpr (Parts == 2) parts[1] = z.im;
  }
  ARGAND_INLINE static Vector load(const std::byte* from) {
    return generic::load_unaligned<Vector>(from);
  }
  /// Times a vector with its parts swapped, it multiplies by i.
  ARGAND_INLINE static Vector turn() {
    return Base::tabulate([](int i) { return T(i % 2 == 0 ? -1 : 1); });
  }

  /// A number in every lane.
  struct Weight {
    ARGAND_INLINE Weight(Number z) : re(z.re - Vector{}), im(z.im * turn()) {}
    ARGAND_INLINE Vector add_to(Vector sum, Vector x) const {
      sum = multiply_add(x, re, sum);
      return Parts == 1 ? sum : multiply_add(swap_parts(x), im, sum);
    }
    Vector re, im;
  };

  /// v^H x, a vector at a time.
  struct Dot {
    ARGAND_INLINE void add(Vector v, Vector x) {
      if constexpr (Parts == 1) {
        // The sums take turns, since a lone one would wait on itself.
        const Vector older = second;
        second = first;
        first = multiply_add(v, x, older);
      } else {
        first = multiply_add(v, x, first);
        second = multiply_add(swap_parts(v), x, second);
      }
    }
    ARGAND_INLINE Number total() const {
      const auto same = Base::template fold<width>(Parts == 1 ? first + second : first);
      const auto crossed = Base::template fold<width>(second);
      return {same[0] + same[1], Parts == 1 ? 0 : crossed[1] - crossed[0]};
    }
    Vector first{}, second{};
  };

  /// The byte offsets of the vectors that hold some rows of a column.
  struct Span {
    std::int64_t begin, end;
  };
  ARGAND_INLINE static Span span(std::int64_t first, std::int64_t end) {
    return {first * size / step * step, end * size};
  }

  struct Term {
    const std::byte* column;
    Weight weight;
  };

  /// Adds two terms to `column`, and shows each new vector of it to `visit`.
  template <class Visit>
  ARGAND_INLINE static void update(std::byte* column, Span rows, Term p, Term q, Visit visit) {
    for (std::int64_t at = rows.begin; at < rows.end; at += step) {
      const Vector x = q.weight.add_to(p.weight.add_to(load(column + at), load(p.column + at)),
                                       load(q.column + at));
      generic::store_unaligned(column + at, x);
      visit(at, x);
    }
  }
  ARGAND_INLINE static void update(std::byte* column, Span rows, Term p, Term q) {
    update(column, rows, p, q, [](std::int64_t, Vector) {});
  }

  static Number dot(const std::byte* v, const std::byte* x, Span rows) {
    if (rows.end - rows.begin > 128 * step) {
      // One running total would gather too much rounding error.
      const std::int64_t middle = (rows.begin + rows.end) / 2 / step * step;
      return dot(v, x, {rows.begin, middle}) + dot(v, x, {middle, rows.end});
    }
    Dot sum;
    for (std::int64_t at = rows.begin; at < rows.end; at += step)
      sum.add(load(v + at), load(x + at));
    return sum.total();
  }

  [[gnu::noinline]] static void scale(std::byte* x, Span rows, Number factor) {
    const Weight weight(factor);
    for (std::int64_t at = rows.begin; at < rows.end; at += step) {
      generic::store_unaligned(x + at, weight.add_to(Vector{}, load(x + at)));
    }
  }

  /// The greatest magnitude of any part.
  static T largest(const std::byte* x, Span rows) {
    Vector most{};
    for (std::int64_t at = rows.begin; at < rows.end; at += step) {
      const Vector v = load(x + at), magnitude = v > -v ? v : -v;
      most = magnitude > most ? magnitude : most;
    }
    T result = 0;
    for (int i = 0; i < width; ++i) result = most[i] > result ? most[i] : result;
    return result;
  }

  /// Turns column k into a reflection whose adjoint leaves of it only the real number returned.
  [[gnu::noinline]] static T make_reflection(const Reflections& q, std::int64_t k) {
    std::byte* const v = q.vectors.at(0, k);
    const std::int64_t head = k + q.shift;
    const Span rows = span(head, q.vectors.rows);
    const Number top = get(v, head);
    __builtin_memset(v, 0, (head + 1) * size);
    const auto greater = [](T a, T b) { return a > b ? a : b; };
    const T to_clear = greater(largest(v, rows), greater(top.im, -top.im));
    constexpr T tiny = std::numeric_limits<T>::min();
    T beta = top.re;
    Number tau;
    if (to_clear > 0) {
      // A power of two near the largest part keeps the squares in range, and rounds nothing.
      constexpr T infinity = std::numeric_limits<T>::infinity();
      using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      const T most = greater(greater(to_clear, tiny), greater(top.re, -top.re));
      const T unit = __builtin_bit_cast(
          T, __builtin_bit_cast(Word, most) & __builtin_bit_cast(Word, infinity));
      const Number alpha{top.re / unit, top.im / unit};
      scale(v, rows, {1 / unit});
      const T norm = __builtin_sqrt((alpha.conj() * alpha).re + dot(v, v, rows).re);
      beta = alpha.re < 0 ? norm : -norm;
      const Number gap{alpha.re - beta, alpha.im};
      const T square = (gap.conj() * gap).re;
      scale(v, rows, Parts == 1 ? Number{1 / gap.re} : Number{gap.re / square, -gap.im / square});
      tau = {-gap.re / beta, -gap.im / beta};
      beta *= unit;
    }
    set(v, head, {1});
    set(q.taus, k, tau);
    return beta;
  }

  /// Adds v times its weight to each of some columns, and leaves as the weight `factor` times the
  /// column's dot product with `next`.
  template <int Columns>
  ARGAND_INLINE static void update_columns(std::byte* first, std::int64_t column_step, Span rows,
                                           const std::byte* v, const std::byte* next,
                                           std::byte* weights, Number factor) {
    [&]<int... J>(std::integer_sequence<int, J...>) __attribute__((always_inline)) {
      const Weight by[] = {get(weights, J)...};
      Dot totals[Columns];
      for (std::int64_t at = rows.begin; at < rows.end;) {
        // Summing by blocks bounds the rounding error.
        const std::int64_t end = at + 128 * step < rows.end ? at + 128 * step : rows.end;
        Dot sums[Columns];
        for (; at < end; at += step) {
          const Vector old = load(v + at), measured = load(next + at);
          const Vector x[] = {by[J].add_to(load(first + J * column_step + at), old)...};
          (generic::store_unaligned(first + J * column_step + at, x[J]), ...);
          (sums[J].add(measured, x[J]), ...);
        }
        ((totals[J].first += sums[J].first, totals[J].second += sums[J].second), ...);
      }
      (set(weights, J, factor * totals[J].total()), ...);
    }(std::make_integer_sequence<int, Columns>{});
  }

  static void triangularise(const Reflections& q, const Stack& work, std::byte* t) {
    constexpr int together = 4 / Parts;
    const Stack a = q.vectors;
    const std::int64_t n = a.columns, rank = a.rows < n ? a.rows : n;
    // The matrix is still to gain v t^T. The columns of r wait in `work`.
    __builtin_memset(t, 0, n * size);
    const std::byte* v = a.data;
    for (std::int64_t k = 0; k < n; ++k) {
      const Span rows = span(k == 0 ? 0 : (k < rank ? k : rank) - 1, a.rows);
      std::byte* const next = a.at(0, k);
      update(next, rows, {v, get(t, k)}, {v, Number{}});
      if (k >= rank) continue;
      __builtin_memcpy(work.at(0, k), next, k * size);
      set(work.at(0, k), k, {make_reflection(q, k)});
      const Number factor = -get(q.taus, k).conj();
      std::int64_t j = k + 1;
      for (; j + together <= n; j += together) {
        update_columns<together>(a.at(0, j), a.column_step, rows, v, next, t + j * size, factor);
      }
      for (; j < n; ++j) update_columns<1>(a.at(0, j), 0, rows, v, next, t + j * size, factor);
      v = next;
    }
    for (std::int64_t k = 0; k < rank; ++k)
      __builtin_memcpy(a.at(0, k), work.at(0, k), (k + 1) * size);
  }

  /// The square of one vector's height around the diagonal is kept whole, so that a column's first
  /// vector needs no mask.
  static void mirror_near_diagonal(const Stack& a) {
    for (std::int64_t j = 0; j < a.columns; ++j) {
      set(a.at(0, j), j, {get(a.at(0, j), j).re});
      for (std::int64_t i = span(j, j).begin / size; i < j; ++i) {
        set(a.at(0, j), i, get(a.at(0, i), j).conj());
      }
    }
  }

  static void tridiagonalise(const Reflections& q, const Stack& work, std::byte* diagonal,
                             std::byte* beside) {
    const Stack a = q.vectors;
    const std::int64_t n = a.rows;
    mirror_near_diagonal(a);
    // The matrix is still to lose v w^H + w v^H.
    const std::byte* v = work.at(0, 2);
    for (std::int64_t k = 0; k < n; ++k) {
      const std::byte* const w = work.at(0, k % 2);
      const auto by_v = [&](std::int64_t j) { return Term{v, -get(w, j).conj()}; };
      const auto by_w = [&](std::int64_t j) { return Term{w, -get(v, j).conj()}; };
      std::byte* const next = a.at(0, k);
      update(next, span(k, n), by_v(k), by_w(k));
      reinterpret_cast<T*>(diagonal)[k] = get(next, k).re;
      if (k + 1 == n) break;
      reinterpret_cast<T*>(beside)[k] = make_reflection(q, k);

      std::byte* const product = work.at(0, (k + 1) % 2);
      __builtin_memset(product, 0, n * size);
      for (std::int64_t j = k + 1; j < n; ++j) {
        const Span rows = span(j, n);
        const Term first = by_v(j), second = by_w(j);
        const Weight weight(get(next, j));
        Dot sum;
        update(a.at(0, j), {rows.begin, rows.begin + step}, first, second,
               [&](std::int64_t at, Vector x) { sum.add(load(next + at), x); });
        update(a.at(0, j), {rows.begin + step, rows.end}, first, second,
               [&](std::int64_t at, Vector x) {
                 sum.add(load(next + at), x);
                 generic::store_unaligned(product + at, weight.add_to(load(product + at), x));
               });
        set(product, j, get(product, j) + sum.total().conj());
      }
      const Span rows = span(k + 1, n);
      const Number tau = get(q.taus, k);
      scale(product, rows, tau);
      const Number overlap = Number{-0.5} * tau * dot(product, next, rows);
      update(product, rows, {next, overlap}, {next, Number{}});
      v = next;
    }
  }

  static void bidiagonalise(const Reflections& q, const Reflections& p, const Stack& work,
                            std::byte* diagonal, std::byte* beside) {
    const Stack a = q.vectors;
    const std::int64_t n = a.columns;
    // The matrix is still to gain v t^T + w u^T.
    std::byte* const t = work.at(0, 0);
    std::byte* const w = work.at(0, 1);
    const std::byte* v = work.at(0, 2);
    const std::byte* u = v;
    for (std::int64_t k = 0; k < n; ++k) {
      const Span rows = span(k, a.rows);
      std::byte* const next = a.at(0, k);
      update(next, rows, {v, get(t, k)}, {w, get(u, k)});
      reinterpret_cast<T*>(diagonal)[k] = make_reflection(q, k);
      if (k + 1 == n) break;

      const Number left = -get(q.taus, k).conj();
      std::byte* const row = p.vectors.at(0, k);
      for (std::int64_t j = k + 1; j < n; ++j) {
        Dot sum;
        update(a.at(0, j), rows, {v, get(t, j)}, {w, get(u, j)},
               [&](std::int64_t at, Vector x) { sum.add(load(next + at), x); });
        set(t, j, left * sum.total());
        set(row, j, get(a.at(0, j), k) + get(t, j));
      }
      reinterpret_cast<T*>(beside)[k] = make_reflection(p, k);
      v = next;
      u = row;

      __builtin_memcpy(w + rows.begin, v + rows.begin, rows.end - rows.begin);
      scale(w, rows, dot(u, t, span(k + 1, n)));
      // Backwards, since the last columns are still in the cache. Column k has no weight.
      for (std::int64_t j = n - 1; j > k; j -= 2) {
        update(w, rows, {a.at(0, j), get(u, j).conj()}, {a.at(0, j - 1), get(u, j - 1).conj()});
      }
      scale(w, rows, -get(p.taus, k).conj());
    }
  }

  static constexpr int strip_vectors = 4 / Parts;

  /// Each pass down the strip applies one reflection, and takes the next one's dot products.
  static void apply(const Reflections& q, std::byte* strip) {
    const Stack vectors = q.vectors;
    const std::int64_t last = vectors.columns - 1 - q.shift;
    if (last < 0) return;
    Vector moves[strip_vectors][Parts]{};
    for (std::int64_t k = last; k >= -1; --k) {
      const std::int64_t measured = k < 0 ? 0 : k;
      const std::byte* const applied = vectors.at(0, k < last ? k + 1 : k);
      const std::byte* const next = vectors.at(0, measured);
      Vector sums[strip_vectors][Parts]{};
      for (std::int64_t i = measured + q.shift; i < vectors.rows; ++i) {
        // Read once, since for all the compiler knows the stores below might change them.
        const std::int64_t re = i * size, im = re + size - sizeof(T);
        const Vector applied_re = broadcast(applied + re), applied_im = broadcast(applied + im);
        const Vector next_re = broadcast(next + re), next_im = broadcast(next + im);
#pragma GCC unroll 4
        for (int j = 0; j < strip_vectors; ++j) {
          std::byte* const place = strip + (i * strip_vectors + j) * step;
          Vector x = multiply_add(applied_re, moves[j][0], load(place));
          if constexpr (Parts == 2) x = multiply_add(applied_im, moves[j][1], x);
          generic::store_unaligned(place, x);
          sums[j][0] = multiply_add(next_re, x, sums[j][0]);
          if constexpr (Parts == 2) sums[j][1] = multiply_add(next_im, x, sums[j][1]);
        }
      }
      const Weight weight(-get(q.taus, measured));
#pragma GCC unroll 4
      for (int j = 0; j < strip_vectors; ++j) {
        if constexpr (Parts == 2) sums[j][0] -= swap_parts(sums[j][1]) * turn();
        moves[j][0] = weight.add_to(Vector{}, sums[j][0]);
        if constexpr (Parts == 2) moves[j][1] = swap_parts(moves[j][0]) * turn();
      }
    }
  }

  static ReflectionKernels table() {
    return {triangularise, tridiagonalise, bidiagonalise, apply, strip_vectors * step};
  }
};

}  // namespace

ReflectionKernels find_reflection_kernels(DType dtype) {
  switch (dtype) {
    case DType::float32:
      return Householder<float, 1>::table();
    case DType::float64:
      return Householder<double, 1>::table();
    case DType::complex64:
      return Householder<float, 2>::table();
    default:
      return Householder<double, 2>::table();
  }
}

}  // namespace argand::cpu::ARGAND_TARGET
