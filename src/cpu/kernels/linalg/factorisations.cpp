#include "cpu/kernels/linalg/lane_eigh.hpp"
#include "cpu/kernels/linalg/lane_elimination.hpp"
#include "cpu/kernels/linalg/lane_svd.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

/// Magnitudes order as their bits do, with NaN above infinity.
template <class T, int Parts>
double largest_part(const std::byte* elements, std::int64_t count) {
  using Word = std::make_signed_t<typename Real<T>::Word>;
  using Words = generic::Vector<Word>;
  constexpr Word all_but_sign = std::numeric_limits<Word>::max();
  const std::byte* const end = elements + count * Parts * sizeof(T);
  Words most{};
  for (; end - elements >= generic::register_bytes; elements += generic::register_bytes) {
    const Words bits = generic::load_unaligned<Words>(elements) & all_but_sign;
    most = bits > most ? bits : most;
  }
  Word largest = 0;
  const auto take = [&](Word bits) { largest = bits > largest ? bits : largest; };
  for (std::size_t i = 0; i < Real<T>::size; ++i) take(most[i]);
  for (; elements < end; elements += sizeof(T)) {
    take(generic::load_unaligned<Word>(elements) & all_but_sign);
  }
  return __builtin_bit_cast(T, largest);
}

/// Every lane holds the same matrix, and so turns its own columns of the eigenvectors.
template <class T>
bool tridiagonal(std::byte* diagonal, const std::byte* beside, const Stack& rows) {
  using R = Real<T>;
  const std::int64_t n = rows.rows;
  LaneMatrix<R, tridiagonal_limit> d(1), e(1);
  for (std::int64_t i = 0; i < n; ++i) {
    *d[i] = reinterpret_cast<const T*>(diagonal)[i];
    *e[i] = i + 1 < n ? reinterpret_cast<const T*>(beside)[i] : 0;
  }
  const LaneTridiagonal<T> matrix{n, d[0], e[0], reinterpret_cast<R*>(rows.data),
                                  rows.row_step / std::int64_t{sizeof(R)}};
  const bool converged = !any(matrix.diagonalise());
  for (std::int64_t i = 0; i < n; ++i) __builtin_memcpy(diagonal + i * sizeof(T), d[i], sizeof(T));
  return converged;
}

template <class T, bool IsComplex>
FactorKernels kernels() {
  using Elimination = LaneElimination<T, IsComplex>;
  return {Elimination::solve,
          Elimination::solve_triangular,
          Elimination::pivots,
          Elimination::cholesky,
          LaneEigh<T, IsComplex>::run,
          LaneQr<T, IsComplex>::run,
          LaneSvd<T, IsComplex>::run,
          tridiagonal<T>,
          largest_part<T, Elimination::parts>};
}

}  // namespace

FactorKernels find_factor_kernels(DType dtype) {
  switch (dtype) {
    case DType::float32:
      return kernels<float, false>();
    case DType::float64:
      return kernels<double, false>();
    case DType::complex64:
      return kernels<float, true>();
    default:
      return kernels<double, true>();
  }
}

}  // namespace argand::cpu::ARGAND_TARGET
