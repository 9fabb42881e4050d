#include "cpu/fft/roots.hpp"

#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace argand::cpu::fft {

// Symmetry brings every angle into the first eighth of a turn, where it is a whole number of steps
// of a quarter turn over n.
Roots::Roots(std::int64_t n, bool inverse)
    : n_(n),
      inverse_(inverse),
      fine_bits_(n < 128 ? 0 : static_cast<int>(std::bit_width(std::uint64_t(n))) / 2 - 1) {
  const long double step = std::numbers::pi_v<long double> / 2 / static_cast<long double>(n);
  for (std::int64_t steps = 0; 2 * steps <= n; steps += std::int64_t{1} << fine_bits_) {
    const std::complex<long double> exact = std::polar(1.0L, step * steps);
    const std::complex<double> rounded(exact);
    coarse_.push_back({rounded, std::complex<double>(exact - std::complex<long double>(rounded))});
  }
  for (std::int64_t steps = 0; steps < std::int64_t{1} << fine_bits_; ++steps) {
    const auto angle = static_cast<double>(step * steps);
    const double half_sine = std::sin(angle / 2);
    fine_.emplace_back(-2 * half_sine * half_sine, std::sin(angle));
  }
}

std::complex<double> Roots::operator()(std::int64_t power) const {
  if (power >= n_ || power <= -n_) power %= n_;
  std::int64_t steps = 4 * wrap(inverse_ ? power : -power, n_);
  const bool lower_half = steps > 2 * n_;
  if (lower_half) steps = 4 * n_ - steps;
  const bool left_half = steps > n_;
  if (left_half) steps = 2 * n_ - steps;
  const bool steep = 2 * steps > n_;
  if (steep) steps = n_ - steps;

  const auto& [value, error] = coarse_[steps >> fine_bits_];
  const std::complex<double> fine = fine_[steps & ((std::int64_t{1} << fine_bits_) - 1)];
  double cosine =
      value.real() + (error.real() + (value.real() * fine.real() - value.imag() * fine.imag()));
  double sine =
      value.imag() + (error.imag() + (value.real() * fine.imag() + value.imag() * fine.real()));
  if (steep) std::swap(cosine, sine);
  return {left_half ? -cosine : cosine, lower_half ? -sine : sine};
}

template <class T>
std::vector<std::complex<T>> chirp(std::int64_t n, bool inverse, std::int64_t count) {
  constexpr double cycles_per_root = 30;
  const Roots roots(2 * n, inverse);
  std::vector<std::complex<T>> values(count);
  for_ranges(Threads::all, count, cycles_per_root, [&](std::int64_t begin, std::int64_t end) {
    auto square = static_cast<std::int64_t>(__int128_t{begin} * begin % (__int128_t{n} * 2));
    for (std::int64_t j = begin; j < end; ++j) {
      values[j] = std::complex<T>(roots(square));
      square = (square + 2 * j + 1) % (2 * n);
    }
  });
  return values;
}

template std::vector<std::complex<float>> chirp(std::int64_t, bool, std::int64_t);
template std::vector<std::complex<double>> chirp(std::int64_t, bool, std::int64_t);

}  // namespace argand::cpu::fft
