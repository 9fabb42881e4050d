#include <limits>

#include "cpu/kernels/linalg/product_vector.hpp"
#include "cpu/linalg/schur_kernels.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

/// Shifts and rotations are found in double precision.
struct Entry {
  ARGAND_INLINE Entry operator+(Entry z) const { return {re + z.re, im + z.im}; }
  ARGAND_INLINE Entry operator-(Entry z) const { return {re - z.re, im - z.im}; }
  ARGAND_INLINE Entry operator*(double x) const { return {re * x, im * x}; }
  ARGAND_INLINE Entry operator/(double x) const { return {re / x, im / x}; }
  ARGAND_INLINE Entry operator*(Entry z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  ARGAND_INLINE Entry conj() const { return {re, -im}; }
  ARGAND_INLINE double abs2() const { return re * re + im * im; }
  /// Within a factor of 2 of the modulus.
  ARGAND_INLINE double size() const { return __builtin_fabs(re) + __builtin_fabs(im); }

  /// Either root, of a number no larger than about 1.
  Entry root() const {
    const double larger = __builtin_sqrt((__builtin_sqrt(abs2()) + __builtin_fabs(re)) / 2);
    if (larger == 0) return {};
    return re >= 0 ? Entry{larger, im / (2 * larger)} : Entry{im / (2 * larger), larger};
  }

  double re = 0, im = 0;
};

/// The unitary matrix with the columns (c, s) and (-conj(s), conj(c)), whose adjoint takes (f, g)
/// to (length, 0).
struct PlaneRotation {
  ARGAND_INLINE PlaneRotation(Entry f, Entry g) {
    double unit = 1, squares = f.abs2() + g.abs2();
    if (squares < 0x1p-900) [[unlikely]] {
      unit = f.size() + g.size();
      f = unit == 0 ? Entry{1} : f / unit;
      g = unit == 0 ? g : g / unit;
      squares = f.abs2() + g.abs2();
    }
    const double root = __builtin_sqrt(squares);
    c = f / root;
    s = g / root;
    length = root * unit;
  }

  Entry c, s;
  double length;
};

template <class T>
class Schur : ProductVector<T, 2> {
 public:
  Schur(const Stack& h, const Stack& z) : h_(h), z_(z) {}

  bool run() const {
    std::int64_t sweeps_left = 30 * (h_.rows + 10);
    for (std::int64_t last = h_.rows - 1; last > 0; --last) {
      for (int sweeps = 1;; ++sweeps) {
        std::int64_t first = last;
        while (first > 0 && !is_negligible(first)) --first;
        if (first > 0) set(first, first - 1, {});
        if (first == last) break;
        if (--sweeps_left < 0) return false;
        // Now and then, an arbitrary shift from either end breaks a cycle.
        const bool from_top = sweeps % 20 == 10;
        const std::int64_t corner = from_top ? first : last, row = from_top ? first + 1 : last;
        sweep(first, last,
              sweeps % 10 == 0 ? get(corner, corner) + Entry{0.75 * get(row, row - 1).size()}
                               : nearest_eigenvalue(last));
      }
    }
    return true;
  }

 private:
  using Base = ProductVector<T, 2>;
  using Base::multiply_add, Base::size, Base::swap_parts;
  using typename Base::Vector;

  Entry get(std::int64_t i, std::int64_t j) const {
    const T* parts = reinterpret_cast<const T*>(h_.at(i, j));
    return {parts[0], parts[1]};
  }
  void set(std::int64_t i, std::int64_t j, Entry z) const {
    T* parts = reinterpret_cast<T*>(h_.at(i, j));
    parts[0] = static_cast<T>(z.re);
    parts[1] = static_cast<T>(z.im);
  }

  /// Whether the element left of the diagonal in row k can be dropped, by the test of Ahues and
  /// Tisseur, which keeps the small eigenvalues of a graded matrix.
  bool is_negligible(std::int64_t k) const {
    constexpr double epsilon = std::numeric_limits<T>::epsilon();
    constexpr double tiny = std::numeric_limits<T>::min() / epsilon;
    const double below = get(k, k - 1).size();
    if (below <= tiny) return true;
    const Entry upper = get(k - 1, k - 1), lower = get(k, k);
    double near = upper.size() + lower.size();
    if (near == 0) {
      near = (k > 1 ? get(k - 1, k - 2).size() : 0) + (k + 1 < h_.rows ? get(k + 1, k).size() : 0);
    }
    if (below > epsilon * near) return false;
    const double above = get(k - 1, k).size(), gap = (upper - lower).size();
    const double unit = below + above + gap + lower.size();
    return below * (above / unit) <= tiny + epsilon * gap * (lower.size() / unit);
  }

  /// Wilkinson's shift: of the 2x2 block that ends at k, the eigenvalue nearest its last element.
  Entry nearest_eigenvalue(std::int64_t k) const {
    const Entry corner = get(k, k), above = get(k - 1, k), below = get(k, k - 1);
    const Entry half_gap = (get(k - 1, k - 1) - corner) * 0.5;
    if (above.size() == 0) return corner;
    const double mean = __builtin_sqrt(above.size()) * __builtin_sqrt(below.size());
    const double unit = half_gap.size() + mean, share = mean / unit;
    const Entry x = half_gap / unit;
    const Entry product = above / above.size() * (below / below.size()) * (share * share);
    const Entry root = (x * x + product).root();
    const Entry far = (x * root.conj()).re < 0 ? x - root : x + root;
    return corner - product * far.conj() * (unit / far.abs2());
  }

  void sweep(std::int64_t first, std::int64_t last, Entry shift) const {
    const bool is_whole = z_.data != nullptr;
    for (std::int64_t k = first; k < last; ++k) {
      const PlaneRotation turn(k == first ? get(k, k) - shift : get(k, k - 1),
                               get(k + 1, k == first ? k : k - 1));
      if (k > first) {
        set(k, k - 1, {turn.length});
        set(k + 1, k - 1, {});
      }
      turn_rows(turn, k, is_whole ? h_.columns : last + 1);
      turn_columns(turn, h_, k, is_whole ? 0 : first, k + 2 < last ? k + 3 : last + 1);
      if (is_whole) turn_columns(turn, z_, k, 0, z_.rows);
    }
  }

  /// Rows k and k + 1, from column k up to `end`. A column's two elements share a vector.
  ARGAND_INLINE void turn_rows(const PlaneRotation& turn, std::int64_t k, std::int64_t end) const {
    using Pair = generic::Vector<T, 2 * size>;
    const auto cr = static_cast<T>(turn.c.re), ci = static_cast<T>(turn.c.im);
    const auto sr = static_cast<T>(turn.s.re), si = static_cast<T>(turn.s.im);
    const Pair same{cr, cr, cr, cr}, swapped{ci, -ci, -ci, ci};
    const Pair other{sr, sr, -sr, -sr}, reversed{si, -si, si, -si};
    const std::int64_t step = h_.column_step;
    for (std::byte *at = h_.at(k, k), *stop = h_.at(k, end); at < stop; at += step) {
      Pair x;  // Some targets cannot pass so wide a vector to a function.
      __builtin_memcpy(&x, at, sizeof x);
      x = (same * x + swapped * __builtin_shufflevector(x, x, 1, 0, 3, 2)) +
          (other * __builtin_shufflevector(x, x, 2, 3, 0, 1) +
           reversed * __builtin_shufflevector(x, x, 3, 2, 1, 0));
      __builtin_memcpy(at, &x, sizeof x);
    }
  }

  /// Columns k and k + 1, over the whole vectors that hold the rows from `begin` up to `end`.
  ARGAND_INLINE static void turn_columns(const PlaneRotation& turn, const Stack& a, std::int64_t k,
                                         std::int64_t begin, std::int64_t end) {
    constexpr std::int64_t step = generic::register_bytes;
    const Vector signs = Base::tabulate([](int i) { return T(i % 2 == 0 ? -1 : 1); });
    const Vector cr = static_cast<T>(turn.c.re) - Vector{}, ci = static_cast<T>(turn.c.im) * signs;
    const Vector sr = static_cast<T>(turn.s.re) - Vector{}, si = static_cast<T>(turn.s.im) * signs;
    std::byte* const left = a.at(0, k);
    std::byte* const right = a.at(0, k + 1);
    for (std::int64_t at = begin * size / step * step; at < end * size; at += step) {
      const auto x = generic::load_unaligned<Vector>(left + at);
      const auto y = generic::load_unaligned<Vector>(right + at);
      const Vector xs = swap_parts(x), ys = swap_parts(y);
      generic::store_unaligned(left + at,
                               multiply_add(cr, x, ci * xs) + multiply_add(sr, y, si * ys));
      generic::store_unaligned(right + at,
                               multiply_add(cr, y, -ci * ys) + multiply_add(si, xs, -sr * x));
    }
  }

  Stack h_, z_;
};

}  // namespace

bool schur_complex64(const Stack& h, const Stack& z) { return Schur<float>(h, z).run(); }
bool schur_complex128(const Stack& h, const Stack& z) { return Schur<double>(h, z).run(); }

}  // namespace argand::cpu::ARGAND_TARGET
