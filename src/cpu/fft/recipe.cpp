#include "cpu/fft/recipe.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/layout.hpp"

namespace argand::cpu::fft {
namespace {

/// Offsets into a work area must fit 32 bits.
constexpr std::int64_t longest_in_lanes = 1 << 20;
/// In bytes. A larger line overflows the cache.
constexpr std::int64_t largest_register_fold = 512 << 10;
/// A larger one is worth sharing among threads, unless each can have lines of its own.
constexpr std::int64_t largest_lone_register_fold = 256 << 10;
/// Below this, Rader's method saves little over a looped radix, which is more accurate.
constexpr std::int64_t smallest_rader_prime = 67;

/// Cycles for a slot to pass through one step, which has twiddles only if its radix shares a prime
/// with an earlier one.
struct RadixCost {
  int radix;
  double plain;
  double twiddled;
};
constexpr auto unrolled_costs = std::to_array<RadixCost>({{2, 2.1, 2.7},
                                                          {3, 2.5, 3.3},
                                                          {4, 2.4, 3.2},
                                                          {5, 3.1, 4.5},
                                                          {6, 2.9, 4.5},
                                                          {7, 4.4, 5.6},
                                                          {8, 2.9, 5.3},
                                                          {9, 5.0, 6.3},
                                                          {10, 3.9, 5.5},
                                                          {11, 7.4, 8.2},
                                                          {12, 3.9, 5.3},
                                                          {13, 8.4, 9.1},
                                                          {15, 4.9, 6.4},
                                                          {16, 4.1, 5.3},
                                                          {20, 4.6, 5.8}});

/// What any step costs on top, for its call and for the misses among its loads.
constexpr double step_cycles = 0.4;

constexpr double looped_cycles(int radix) { return 5.5 + 0.52 * radix; }

/// Cycles for a slot to enter and leave the work area, and to be twiddled and transposed on top.
constexpr double transfer_cycles = 5;
constexpr double twist_cycles = 5;
/// For a slot to pass through a `FoldJob`'s first half, and the part of a transfer that this
/// spares.
constexpr double fold_cycles = 9;
constexpr double entry_cycles = 3.5;
constexpr double call_cycles = 130;

/// The lengths with no prime factor above 7 that can hold Bluestein's convolution for `length`, up
/// to the first power of two.
std::vector<std::int64_t> padded_lengths(std::int64_t length) {
  const std::int64_t least = 2 * length - 1;
  std::vector<std::int64_t> lengths;
  for (const std::int64_t odd : {1, 3, 5, 7, 9, 15, 21, 25, 27, 35, 45, 63, 75, 81, 125, 135}) {
    std::int64_t padded = odd;
    while (padded < least) padded *= 2;
    if (lengths.empty() || padded < lengths.front()) lengths.push_back(padded);
  }
  return lengths;
}

std::int64_t largest_prime_factor(std::int64_t n) {
  for (std::int64_t divisor = 2; divisor * divisor <= n; ++divisor) {
    while (n > divisor && n % divisor == 0) n /= divisor;
  }
  return n;
}

}  // namespace

Planner::Factoring Planner::factoring(std::int64_t length) {
  if (length == 1) return {1, 0, 0};
  if (const auto known = factorings_.find(length); known != factorings_.end()) return known->second;
  Factoring best{0, 0, impossible};
  const auto consider = [&](std::int64_t radix, double cycles) {
    const Factoring rest = factoring(length / radix);
    if (cycles + rest.cycles < best.cycles) {
      best = {static_cast<int>(radix), rest.steps + 1, cycles + rest.cycles};
    }
  };
  const std::int64_t prime = largest_prime_factor(length);
  if (prime <= largest_unrolled_prime) {
    for (const auto [radix, plain, twiddled] : unrolled_costs) {
      if (length % radix != 0) continue;
      consider(radix, step_cycles + (std::gcd(length / radix, radix) > 1 ? twiddled : plain));
    }
  } else if (prime <= largest_radix) {
    consider(prime, looped_cycles(static_cast<int>(prime)));
  }
  return factorings_[length] = best;
}

std::vector<int> Planner::radices(std::int64_t length) {
  std::vector<int> radices;
  for (; length > 1; length /= radices.back()) radices.push_back(factoring(length).radix);
  std::ranges::reverse(radices);
  return radices;
}

/// What a slot costs on top, in each sweep over a work area that overflows a cache.
double Planner::sweep_cycles(std::int64_t slots) const {
  const std::int64_t bytes = slots * slot_bytes_;
  if (bytes > 256 << 10) return 3;
  return bytes > 24 << 10 ? 1 : 0;
}

/// One transform of `length`, in a work area of `slots`.
double Planner::butterfly_cycles(std::int64_t length, std::int64_t slots) {
  const Factoring best = factoring(length);
  return static_cast<double>(length) * (best.cycles + (best.steps + 1) * sweep_cycles(slots));
}

LaneRecipe Planner::lane_recipe(std::int64_t length) {
  using Method = LaneRecipe::Method;
  LaneRecipe best;
  if (length > longest_in_lanes) return best;
  const auto consider = [&](Method method, std::int64_t inner_length, double cycles) {
    cycles += transfer_cycles * static_cast<double>(length);
    if (cycles < best.cycles) best = {method, inner_length, cycles};
  };
  consider(Method::cooley_tukey, length, butterfly_cycles(length, length));
  const std::int64_t prime = largest_prime_factor(length);
  if (prime <= largest_unrolled_prime) return best;

  const auto convolution_cycles = [&](std::int64_t inner, double pointwise) {
    return 2 * butterfly_cycles(inner, 2 * inner) + pointwise * static_cast<double>(inner);
  };
  if (prime == length && prime >= smallest_rader_prime) {
    consider(Method::rader, length - 1, convolution_cycles(length - 1, 3));
  }
  for (const std::int64_t padded : padded_lengths(length)) {
    consider(Method::bluestein, padded, convolution_cycles(padded, 7));
  }
  return best;
}

bool Planner::folds_in_registers(const Transform& transform, std::int64_t rows) const {
  return rows == fold_rows(lanes_) && transform.length % rows == 0 &&
         transform.output_origin % rows == 0 && transform.length >= rows * lanes_ &&
         transform.length / lanes_ * slot_bytes_ <=
             (transform.is_one_of_many ? largest_register_fold : largest_lone_register_fold);
}

LineRecipe Planner::folding(const Transform& transform) {
  const std::int64_t length = transform.length;
  const auto groups = [&](std::int64_t lines) {
    return static_cast<double>(ceil_div(lines, lanes_));
  };
  LineRecipe best{.inner_length = length};
  for (std::int64_t columns = lanes_; columns * columns <= length; ++columns) {
    if (length % columns != 0) continue;
    const std::int64_t rows = length / columns;
    const double cycles =
        groups(columns) * (lane_recipe(rows).cycles + twist_cycles * static_cast<double>(rows)) +
        groups(rows) * lane_recipe(columns).cycles + 3 * call_cycles;
    if (cycles <= best.cycles) best = {length, rows, cycles};
  }
  if (const int rows = fold_rows(lanes_); folds_in_registers(transform, rows)) {
    const std::int64_t columns = length / rows;
    const double cycles =
        groups(columns) * rows * fold_cycles +
        groups(rows) * (lane_recipe(columns).cycles - entry_cycles * static_cast<double>(columns)) +
        call_cycles;
    if (cycles <= best.cycles) best = {length, rows, cycles};
  }
  return best;
}

LineRecipe Planner::line_recipe(const Transform& transform) {
  const std::int64_t length = transform.length;
  LineRecipe best = folding(transform);
  const bool smooth = largest_prime_factor(length) <= largest_unrolled_prime;
  if (smooth && best.cycles != impossible) return best;
  for (const std::int64_t padded : padded_lengths(length)) {
    LineRecipe convolution = folding({padded});
    convolution.cycles = 2 * convolution.cycles + 10 * static_cast<double>(padded) / lanes_;
    if (convolution.cycles < best.cycles) best = convolution;
  }
  return best;
}

}  // namespace argand::cpu::fft
