#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "cpu/fft/transform.hpp"

namespace argand::cpu::fft {

/// The powers of exp(-2 pi i / n), or of its conjugate, to about half a unit in the last place of a
/// double. It holds about 2 sqrt(n) of them, and makes each of the others with one product.
class Roots {
 public:
  explicit Roots(std::int64_t n, bool inverse = false);

  /// The power may have either sign and any size.
  std::complex<double> operator()(std::int64_t power) const;

 private:
  struct Coarse {
    std::complex<double> value;
    std::complex<double> rounding_error;
  };

  std::int64_t n_;
  bool inverse_;
  int fine_bits_;
  std::vector<Coarse> coarse_;
  /// Small rotations, less 1, so that they keep their low digits.
  std::vector<std::complex<double>> fine_;
};

template <class T>
void append(Table<T>& table, std::complex<double> value) {
  table.push_back(static_cast<T>(value.real()));
  table.push_back(static_cast<T>(value.imag()));
}

/// Appends a slot that holds `value(i)` for line i of a group.
template <class T, class Value>
void append_slot(Table<T>& table, const Value& value) {
  const int lanes = active_kernels<T>().lanes;
  table.resize(table.size() + 2 * lanes);
  T* slot = &table[table.size() - 2 * lanes];
  for (int lane = 0; lane < lanes; ++lane) {
    const std::complex<double> number = value(line_in_lane<T>(lane, lanes));
    slot[lane] = static_cast<T>(number.real());
    slot[lanes + lane] = static_cast<T>(number.imag());
  }
}

/// What `StepKind::untangle` multiplies by at frequency k. `roots` are those of the real length, in
/// the transform's direction.
inline std::complex<double> untangling_factor(const Roots& roots, FftForm form, std::int64_t k) {
  const std::complex<double> root = roots(k);
  const std::complex<double> turned(-root.imag(), root.real());
  return form == FftForm::to_real ? turned : -turned;
}

/// Bluestein's chirp for a transform of length n: w^(j * j / 2), for j from 0 to below `count`.
template <class T>
std::vector<std::complex<T>> chirp(std::int64_t n, bool inverse, std::int64_t count);

}  // namespace argand::cpu::fft
